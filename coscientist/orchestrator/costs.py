"""What calls cost at worst, and what a study must keep back to end with a usable result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from coscientist.agents.prompts import PromptSet, describe_goal
from coscientist.domain import contract
from coscientist.domain.budget import Budget, Usage, dollars
from coscientist.domain.errors import InputError
from coscientist.domain.goal import Goal
from coscientist.domain.model import ModelInfo, Request, Tokens
from coscientist.models.names import LOCAL
from coscientist.models.roster import Roster
from coscientist.models.schema import schema_text

# Chat templates and the instructions that providers add for structured output.
HIDDEN_PROMPT_TOKENS = 300
SCHEMA_ALLOWANCE_BYTES = 500


@dataclass(frozen=True, slots=True)
class Cost:
    calls: float = 0
    tokens: float = 0
    usd: float = 0

    @classmethod
    def of(cls, usage: Usage) -> "Cost":
        return cls(usage.calls, usage.tokens, usage.usd or 0)

    @classmethod
    def limit(cls, budget: Budget) -> "Cost":
        return cls(budget.calls or math.inf, budget.tokens or math.inf, budget.usd or math.inf)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.calls + other.calls, self.tokens + other.tokens, self.usd + other.usd)

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.calls * times, self.tokens * times, self.usd * times)

    def within(self, limit: "Cost") -> bool:
        return self.calls <= limit.calls and self.tokens <= limit.tokens and self.usd <= limit.usd


class Duty(IntEnum):
    """The calls that a usable result depends on, in rising order of protection."""

    PLAN = 1
    CRITIQUE = 2
    WRITE = 3
    REVIEW = 4
    PLACE = 5
    OVERVIEW = 6


# The smallest run: two hypotheses, one of them evolved, judged in both orders.
SMALLEST_RUN = {Duty.PLAN: 1, Duty.CRITIQUE: 1, Duty.WRITE: 2, Duty.REVIEW: 2, Duty.PLACE: 2, Duty.OVERVIEW: 1}
ROLE_OF_PROMPT = {
    "plan": contract.SUPERVISOR,
    "generation": contract.GENERATION,
    "proximity": contract.PROXIMITY,
    "reflection": contract.REFLECTION,
    "ranking": contract.JUDGE,
    "evolution": contract.EVOLUTION,
    "critique": contract.META_REVIEW,
    "overview": contract.META_REVIEW,
}
_PROMPTS_OF_DUTY = {
    Duty.PLAN: ["plan"],
    Duty.CRITIQUE: ["critique"],
    Duty.WRITE: ["generation", "evolution"],
    Duty.REVIEW: ["reflection"],
    Duty.PLACE: ["ranking"],
    Duty.OVERVIEW: ["overview"],
}


def worst_case(info: ModelInfo, request: Request) -> Usage:
    """No tokenizer makes more tokens than bytes, so this bounds the bill whatever the language."""
    size = sum(len(text.encode()) for text in (request.system, request.user, schema_text(request.schema)))
    return _at_most(info, size, request.max_tokens)


def _at_most(info: ModelInfo, prompt_bytes: int, max_tokens: int) -> Usage:
    input = prompt_bytes + HIDDEN_PROMPT_TOKENS
    writing_costs_more = info.price and info.price.cache_written > info.price.input
    return info.usage(Tokens(input, max_tokens, cache_written=input if writing_costs_more else 0))


class Tariff:
    """The worst case of each kind of call, before its prompt exists."""

    def __init__(self, roster: Roster, prompts: PromptSet, goal: Goal) -> None:
        self._roster = roster
        self._prompts = prompts
        self._goal_bytes = len(describe_goal(goal).encode())
        self._of_duty = {duty: self._dearest(names) for duty, names in _PROMPTS_OF_DUTY.items()}

    def prompt_bytes(self, name: str, info: ModelInfo) -> int:
        """The size that a prompt is cut to when the budget has no room for all of it."""
        template = self._prompts.template(name, info.profile)
        return len(template.encode()) + self._goal_bytes + info.profile.prompt_allowance_bytes

    def of_duty(self, duty: Duty) -> Cost:
        return self._of_duty[duty]

    def of_duties(self, counts: Mapping[Duty, int]) -> Cost:
        return sum((self._of_duty[duty] * count for duty, count in counts.items()), Cost())

    def check_prices(self, budget: Budget) -> None:
        unpriced = [name for name, info in self._roster.models.items() if info.price is None]
        if budget.usd and unpriced:
            raise InputError(
                f"A dollar limit needs the price of {unpriced[0]}; give it in dollars per million tokens with "
                "--price IN,OUT (price=(IN, OUT) in Python), or limit tokens or calls instead."
            )

    def check_size(self, budget: Budget) -> None:
        """Refuses a budget that could not pay for the smallest run."""
        least = self.of_duties(SMALLEST_RUN)
        # Only an embedded model's pace can be foreseen. It is taken at its usual, and the run may go into overtime.
        writer = self._roster.info_for(contract.GENERATION)
        minutes = math.ceil(least.calls * writer.seconds_per_call / 6) / 10 if writer.provider == LOCAL else 0
        cents = math.ceil(least.usd * 100 + 1e-6) / 100
        for limit, needed, stated, minimum in (
            (budget.calls, least.calls, f"{budget.calls} calls", f"{least.calls:.0f} calls"),
            (budget.tokens, least.tokens, f"{budget.tokens} tokens", f"{least.tokens:.0f} tokens"),
            (budget.minutes, minutes, f"{budget.minutes} minutes", f"{minutes} minutes"),
            (budget.usd, least.usd + 1e-9, dollars(budget.usd), f"${cents:.2f}"),
        ):
            if limit and limit < needed:
                raise InputError(
                    f"A budget of {stated} is too small to be sure of a ranking; the minimum is {minimum}."
                )

    def _dearest(self, prompts: list[str]) -> Cost:
        costs = []
        for name in prompts:
            role = ROLE_OF_PROMPT[name]
            for model in self._roster.judges if role == contract.JUDGE else [self._roster.name_for(role)]:
                info = self._roster.models[model]
                size = self.prompt_bytes(name, info) + SCHEMA_ALLOWANCE_BYTES
                costs.append(Cost.of(_at_most(info, size, info.profile.reply_tokens[name])))
        return Cost(1, max(cost.tokens for cost in costs), max(cost.usd for cost in costs))
