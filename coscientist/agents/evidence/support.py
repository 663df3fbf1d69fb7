"""Whether a passage bears a claim out."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, create_model

from coscientist.agents.evidence.sources import as_data
from coscientist.domain.contract import Context
from coscientist.domain.evidence import Citation, Support
from coscientist.domain.words import coverage

Judgement = Literal["supported", "contradicted", "not_established"]
# A small model says "supported" far too readily. These were chosen on the tuning half of benchmarks/support.py.
LEAST_COVERAGE = 0.5
LEAST_ODDS = 0.7
_DIRECTIONS = tuple(
    re.compile(rf"\b({words})", re.IGNORECASE)
    for words in (
        r"increas|higher|greater|more\b|enhanc|promot|induc|activat|elevat|rais|up-?regulat|improv|stimulat|accelerat"
        r"|positive",
        r"decreas|lower|less\b|fewer|reduc|inhibit|suppress|prevent|impair|block|down-?regulat|attenuat|slow|loss"
        r"|negative",
        r"(no|not|never|cannot|neither|nor|without|unrelated|independent|\w+n't)\b",
    )
)


class Answer(BaseModel):
    answer: Literal["yes", "no"]


async def judge_support(context: Context, citations: Sequence[Citation]) -> list[Support]:
    if not context.profile.reasons_well:
        return [await cautious_support(context, f"support{n}", c.claim, c.quote) for n, c in enumerate(citations, 1)]
    claims = "\n\n".join(
        f"claim_{number}: {as_data(c.claim)}\nQuote: {as_data(c.quote)}\nPassage: {as_data(c.passage)}"
        for number, c in enumerate(citations, 1)
    )
    fields: dict[str, Any] = {f"claim_{number}": (Judgement, ...) for number in range(1, len(citations) + 1)}
    reply = await context.ask("support", context.prompt("support", claims=claims), create_model("Support", **fields))
    return list(reply.model_dump().values())


async def cautious_support(context: Context, step: str, claim: str, quote: str) -> Support:
    """A small model's word counts only with high odds, and for a quote that has the claim's words and direction."""
    points_elsewhere = any(words.search(claim) and not words.search(quote) for words in _DIRECTIONS)
    if points_elsewhere or coverage(claim, quote) < LEAST_COVERAGE:
        return "not_established"
    question = f"{as_data(quote)}\n\nAccording to this text, is it true that {as_data(claim)}?"
    _, odds = await context.ask_with_odds(step, context.prompt("support", claims=question), Answer)
    return "supported" if odds is not None and odds >= LEAST_ODDS else "not_established"
