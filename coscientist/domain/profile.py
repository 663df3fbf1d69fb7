"""Profiles fit the one pipeline to what a model can do."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    name: str
    # Reply limits by prompt name. Hosted models count their thinking towards them.
    reply_tokens: Mapping[str, int]
    # The least room that the variable part of a prompt keeps when the budget is nearly spent.
    prompt_allowance_bytes: int
    default_calls: int
    verdicts_per_hypothesis: float
    # How many earlier hypotheses or reviews a prompt lists.
    listed: int
    # Whether the model's word is enough to reject a hypothesis, confirm a duplicate or explain a verdict.
    reasons_well: bool
    debate_turns: int
    # How many passages from papers a prompt shows, and how many words of each.
    sources: int
    source_words: int


STANDARD = Profile(
    name="standard",
    reply_tokens={
        "plan": 1500, "generation": 2500, "proximity": 800, "reflection": 1500, "ranking": 1200, "debate": 1200,
        "evolution": 2500, "critique": 1200, "overview": 2500, "findings": 2500, "default": 1500,
    },
    prompt_allowance_bytes=2500,
    default_calls=150,
    verdicts_per_hypothesis=4,
    listed=30,
    reasons_well=True,
    debate_turns=4,
    sources=6,
    source_words=300,
)  # fmt: skip

SMALL = Profile(
    name="small",
    reply_tokens={
        "plan": 200, "generation": 380, "proximity": 24, "reflection": 220, "ranking": 24, "debate": 160,
        "evolution": 380, "critique": 160, "overview": 320, "support": 24, "default": 320,
    },
    prompt_allowance_bytes=1200,
    default_calls=54,
    verdicts_per_hypothesis=4,
    listed=4,
    reasons_well=False,
    debate_turns=0,
    sources=1,
    source_words=55,
)  # fmt: skip

PROFILES = {profile.name: profile for profile in (STANDARD, SMALL)}
