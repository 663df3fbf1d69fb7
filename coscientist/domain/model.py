"""The one interface to a chat model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol, runtime_checkable

from coscientist.domain.budget import Usage
from coscientist.domain.profile import STANDARD, Profile

# A schema keyword of our own: the words that a text field must begin with, where the model can be held to that.
OPENING = "x-opening"


class Outcome(StrEnum):
    """How one attempt at a call ended. The values are stored in the study file."""

    SENT = "sent"
    OK = "ok"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    INVALID = "invalid"
    # No reply came, and the provider may have billed it: a timeout, a dropped connection, a crash.
    LOST = "lost"
    RATE_LIMITED = "rate_limited"
    UNAVAILABLE = "unavailable"
    UNREACHABLE = "unreachable"
    TOO_LONG = "too_long"
    BAD_REQUEST = "bad_request"
    BAD_KEY = "bad_key"
    UNKNOWN_MODEL = "unknown_model"
    QUOTA_SPENT = "quota_spent"


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    schema: Mapping[str, Any]
    max_tokens: int
    seed: int = 0
    # A verdict wants the model's likeliest answer and, where the provider gives them, its odds
    # for the first choice in the reply's last field.
    is_verdict: bool = False


@dataclass(frozen=True)
class Tokens:
    """`input` includes the cached and cache-writing tokens, and `output` includes thinking."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_written: int = 0


@dataclass(frozen=True)
class Reply:
    """A billed reply. `tokens` is None where the server reported no usage."""

    text: str
    tokens: Tokens | None
    outcome: Outcome = Outcome.OK
    detail: str = ""
    p_first: float | None = None


class ProviderError(Exception):
    """A call that brought no reply."""

    def __init__(self, outcome: Outcome, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.retry_after = retry_after


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    cached: float
    cache_written: float

    def of(self, tokens: Tokens) -> float:
        plain = tokens.input - tokens.cached - tokens.cache_written
        cache = tokens.cached * self.cached + tokens.cache_written * self.cache_written
        return (plain * self.input + cache + tokens.output * self.output) / 1e6


FREE = Price(0, 0, 0, 0)


@dataclass(frozen=True)
class ModelInfo:
    """What is known of a model without loading or calling it."""

    provider: str
    id: str
    price: Price | None = None
    profile: Profile = field(default=STANDARD)
    context_tokens: int | None = None
    concurrency: int = 8
    # Hosts that using it would contact.
    hosts: tuple[str, ...] = ()
    # Assumed for estimates, until a run has timed its own calls.
    seconds_per_call: float = 10.0

    @property
    def label(self) -> str:
        return f"{self.provider}:{self.id}"

    def usage(self, tokens: Tokens) -> Usage:
        return Usage(
            calls=1,
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cached_tokens=tokens.cached,
            usd=self.price.of(tokens) if self.price else None,
        )


@runtime_checkable
class Model(Protocol):
    info: ModelInfo

    async def complete(self, request: Request) -> Reply:
        """One attempt, with no retries. Raises `ProviderError` where no reply came."""

    async def aclose(self) -> None: ...


@runtime_checkable
class HostedModel(Model, Protocol):
    async def look_up(self) -> None:
        """Asks the provider about the model, which checks the address, the key and the id, and is free."""
