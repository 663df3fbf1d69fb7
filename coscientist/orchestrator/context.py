"""The `Context` that a running job is handed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from coscientist.agents.prompts import PromptSet, shared_values
from coscientist.domain.contract import RANKING, ReplyT
from coscientist.domain.goal import Goal
from coscientist.domain.profile import Profile
from coscientist.domain.prompt import Prompt
from coscientist.domain.records import CRITIQUE, DIRECTIVE, Hypothesis, Match
from coscientist.domain.text import clean
from coscientist.memory.findings import StoredJob
from coscientist.models.roster import Roster
from coscientist.orchestrator.asker import Asker, Question
from coscientist.orchestrator.costs import Cost
from coscientist.orchestrator.neighbours import Neighbours
from coscientist.orchestrator.pool import Pool


class BareVerdict(BaseModel):
    winner: Literal["a", "b"]


class Verdict(BaseModel):
    # The reason comes first so that the winner follows from it.
    reason: str
    winner: Literal["a", "b"]


@dataclass(frozen=True)
class Services:
    goal: Goal
    roster: Roster
    prompts: PromptSet
    pool: Pool
    asker: Asker
    neighbours: Neighbours


class JobContext:
    def __init__(
        self,
        services: Services,
        stored: StoredJob,
        kept_back: Callable[[], Cost],
        kept_back_at_least: Callable[[], Cost] | None,
    ) -> None:
        self.answers = 0
        self.goal = services.goal
        self._services = services
        self._stored = stored
        self._reserves = (kept_back, kept_back_at_least)
        self._steps: set[str] = set()
        roster, named = services.roster, stored.job.inputs.get("judge")
        self._judge = str(named) if named in roster.judges else roster.judges[0]
        self._model = self._judge if stored.agent == RANKING else roster.name_for(stored.agent)

    @property
    def profile(self) -> Profile:
        return self._services.roster.models[self._model].profile

    def hypothesis(self, id: str) -> Hypothesis:
        return self._services.pool.hypotheses[id]

    def notes(self, kind: str) -> Sequence[str]:
        return self._services.pool.notes(kind, until=self._stored.notes_seen)

    def prompt(self, name: str, **values: str) -> Prompt:
        shared = shared_values(self.goal, self.notes(DIRECTIVE), self.notes(CRITIQUE))
        return Prompt(name, self._services.prompts.template(name, self.profile), shared | values)

    async def ask(
        self,
        step: str,
        prompt: str | Prompt,
        reply: type[ReplyT],
        *,
        role: str | None = None,
        max_tokens: int | None = None,
    ) -> ReplyT:
        model = self._services.roster.name_for(role) if role else self._model
        return (await self._ask(step, prompt, reply, model, max_tokens, is_verdict=False))[0]

    async def compare(self, step: str, prompt: str | Prompt, first: str, second: str) -> Match:
        profile = self._services.roster.models[self._judge].profile
        form: type[Verdict | BareVerdict] = Verdict if profile.reasons_well else BareVerdict
        verdict, odds = await self._ask(
            step, prompt, form, self._judge, profile.reply_tokens["ranking"], is_verdict=True
        )
        p_first = float(verdict.winner == "a") if odds is None else odds
        reason = verdict.reason if isinstance(verdict, Verdict) else "A small model is not asked for its reason."
        return Match(first=first, second=second, p_first=p_first, judge=self._judge, reason=reason)

    async def nearest(self, id: str) -> tuple[Hypothesis, float] | None:
        return await self._services.neighbours.nearest(id)

    async def _ask(
        self, step: str, prompt: str | Prompt, reply: type[ReplyT], model: str, max_tokens: int | None, is_verdict: bool
    ) -> tuple[ReplyT, float | None]:
        if step in self._steps:
            raise ValueError(f"The step {step!r} was already asked in this job; give each call its own name.")
        self._steps.add(step)
        if isinstance(prompt, str):
            prompt = self.prompt("default", text=clean(prompt))
        limits = self._services.roster.models[model].profile.reply_tokens
        max_tokens = max_tokens or limits.get(prompt.name, limits["default"])
        question = Question(self._stored.id, step, model, prompt, reply, max_tokens, is_verdict, *self._reserves)
        answer = await self._services.asker.ask(question)
        self.answers += 1
        return answer
