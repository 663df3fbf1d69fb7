"""The `Context` that a running job is handed."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from pydantic import BaseModel, JsonValue

from coscientist.agents.prompts import PromptSet, shared_values
from coscientist.domain.contract import RANKING, ReplyT, Result, ToolInfo
from coscientist.domain.evidence import Among, Finding, Passage, Search
from coscientist.domain.goal import Goal
from coscientist.domain.profile import Profile
from coscientist.domain.prompt import Prompt
from coscientist.domain.records import CRITIQUE, DIRECTIVE, FINDING, Hypothesis, Match
from coscientist.domain.text import clean, one_line
from coscientist.memory.findings import StoredJob
from coscientist.models.roster import Roster
from coscientist.orchestrator.asker import Asker, Question
from coscientist.orchestrator.costs import Duty
from coscientist.orchestrator.neighbours import Neighbours
from coscientist.orchestrator.pool import Pool
from coscientist.orchestrator.reserve import Reserve
from coscientist.orchestrator.sources import Sources
from coscientist.orchestrator.tool_runner import ToolRunner
from coscientist.orchestrator.toolbox import Toolbox
from coscientist.orchestrator.verify import verified

LONGEST_QUERY = 1000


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
    sources: Sources
    toolbox: Toolbox
    tool_runner: ToolRunner
    tool_seconds: float


class JobContext:
    def __init__(self, services: Services, stored: StoredJob, reserve: Reserve, duty: Duty | None) -> None:
        self.answers = 0
        self.goal = services.goal
        self._services = services
        self._stored = stored
        self._reserve = reserve
        self._duty = duty
        self._shown: list[Passage] = []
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
        spare: bool = False,
    ) -> ReplyT:
        model = self._services.roster.name_for(role) if role else self._model
        return (await self._ask(step, prompt, reply, model, max_tokens, is_verdict=False, spare=spare))[0]

    async def ask_with_odds(self, step: str, prompt: str | Prompt, reply: type[ReplyT]) -> tuple[ReplyT, float | None]:
        return await self._ask(step, prompt, reply, self._model, None, is_verdict=True, spare=True)

    async def compare(self, step: str, prompt: str | Prompt, first: str, second: str) -> Match:
        profile = self._services.roster.models[self._judge].profile
        form: type[Verdict | BareVerdict] = Verdict if profile.reasons_well else BareVerdict
        verdict, odds = await self._ask(
            step, prompt, form, self._judge, profile.reply_tokens["ranking"], is_verdict=True, spare=False
        )
        p_first = float(verdict.winner == "a") if odds is None else odds
        reason = verdict.reason if isinstance(verdict, Verdict) else "A small model is not asked for its reason."
        return Match(first=first, second=second, p_first=p_first, judge=self._judge, reason=reason)

    async def nearest(self, id: str) -> tuple[Hypothesis, float] | None:
        return await self._services.neighbours.nearest(id)

    async def search(self, step: str, query: str, *, among: Among = "papers", limit: int = 5) -> Search:
        sources, query = self._services.sources, one_line(query)[:LONGEST_QUERY]
        if not (query and limit > 0 and sources.can_search(among)):
            return Search(query=query)

        async def work() -> str:
            return (await sources.search(query, among, limit)).model_dump_json(exclude_defaults=True)

        asked = {"query": query, "among": among, "limit": limit}
        found = Search.model_validate_json(await self._run_tool(step, "search", asked, work))
        self._shown += found.passages
        return found

    def briefing(self) -> Sequence[Finding]:
        findings = list(map(Finding.model_validate_json, self.notes(FINDING)))
        self._shown += (finding.passage for finding in findings)
        return findings

    async def is_retracted(self, step: str, paper_id: str) -> bool:
        async def work() -> str:
            return str(await self._services.sources.is_retracted(paper_id))

        return await self._run_tool(step, "retraction", {"paper": paper_id}, work) == "True"

    @property
    def tools(self) -> Sequence[ToolInfo]:
        return self._services.toolbox.of(self._stored.agent)

    async def call_tool(self, step: str, name: str, arguments: Mapping[str, JsonValue]) -> str:
        work = partial(self._services.toolbox.call, self._stored.agent, name, arguments, self._services.tool_seconds)
        return await self._run_tool(step, name, arguments, work)

    def with_citations_checked(self, result: Result) -> Result:
        return verified(result, self._stored.agent, self._shown, self._services.pool.hypotheses)

    async def _run_tool(
        self, step: str, tool: str, arguments: Mapping[str, object], work: Callable[[], Awaitable[str]]
    ) -> str:
        self._take_step(step)
        return await self._services.tool_runner.run(self._stored.id, step, tool, arguments, work)

    async def _ask(
        self,
        step: str,
        prompt: str | Prompt,
        reply: type[ReplyT],
        model: str,
        max_tokens: int | None,
        is_verdict: bool,
        spare: bool,
    ) -> tuple[ReplyT, float | None]:
        self._take_step(step)
        if isinstance(prompt, str):
            prompt = self.prompt("default", text=clean(prompt))
        limits = self._services.roster.models[model].profile.reply_tokens
        max_tokens = max_tokens or limits.get(prompt.name, limits["default"])
        duty = None if spare else self._duty
        kept_back = partial(self._reserve.kept_back, duty)
        at_least = partial(self._reserve.kept_back_at_least, duty) if duty else None
        question = Question(self._stored.id, step, model, prompt, reply, max_tokens, is_verdict, kept_back, at_least)
        answer = await self._services.asker.ask(question)
        self.answers += 1
        return answer

    def _take_step(self, step: str) -> None:
        if step in self._steps:
            raise ValueError(f"The step {step!r} was already asked in this job; give each call its own name.")
        self._steps.add(step)
