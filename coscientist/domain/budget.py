"""Limits on a study, and what it has used."""

from typing import Annotated

from pydantic import Field

from coscientist.domain.base import Frozen, UserInput


class Budget(UserInput):
    """Limits on a study's totals over all of its runs. A limit that is left out is remembered from the last run."""

    usd: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    tokens: Annotated[int, Field(gt=0)] | None = None
    calls: Annotated[int, Field(gt=0)] | None = None
    minutes: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None

    def updated(self, newer: "Budget | None") -> "Budget":
        return self.model_copy(update=newer.model_dump(exclude_none=True)) if newer else self

    def __str__(self) -> str:
        limits = [
            self.usd and dollars(self.usd),
            self.tokens and f"{self.tokens:,} tokens",
            self.calls and f"{self.calls:,} calls",
            self.minutes and f"{self.minutes:g} minutes",
        ]
        return ", ".join(limit for limit in limits if limit) or "no limit"


class Usage(Frozen):
    """Billed model calls. `cached_tokens` is part of `input_tokens`, and `usd` is None where a price is unknown."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    usd: float | None = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            usd=None if self.usd is None or other.usd is None else self.usd + other.usd,
        )

    def __str__(self) -> str:
        cached = f" ({self.cached_tokens / self.input_tokens:.0%} cached)" if self.cached_tokens else ""
        tokens = f"{self.input_tokens:,} tokens in{cached}, {self.output_tokens:,} out"
        return f"{self.calls:,} calls, {tokens}, {dollars(self.usd)}"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "cost unknown"
    return f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"
