"""The public contract for an agent. The built-in agents use nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Protocol, TypeVar

from pydantic import AfterValidator, BaseModel, Field, JsonValue

from coscientist.domain.base import Frozen
from coscientist.domain.evidence import Among, Citation, Finding, Search
from coscientist.domain.goal import Goal
from coscientist.domain.profile import Profile
from coscientist.domain.prompt import Prompt
from coscientist.domain.records import Draft, Hypothesis, Match, Note, Review

ReplyT = TypeVar("ReplyT", bound=BaseModel)

SUPERVISOR = "supervisor"
GENERATION = "generation"
PROXIMITY = "proximity"
REFLECTION = "reflection"
RANKING = "ranking"
EVOLUTION = "evolution"
META_REVIEW = "meta-review"
RESEARCH = "research"
CITATION = "citation"
BUILT_IN_AGENTS = (SUPERVISOR, RESEARCH, GENERATION, PROXIMITY, REFLECTION, CITATION, RANKING, EVOLUTION, META_REVIEW)
WRITERS = (GENERATION, EVOLUTION)
JUDGE = "judge"


class Job(Frozen):
    """A frozen input. An agent's job runs once per study for each `kind`, `hypotheses` and `key`."""

    kind: str = "default"
    hypotheses: Annotated[Sequence[str], AfterValidator(tuple)] = ()
    key: str = ""
    inputs: Mapping[str, JsonValue] = Field(default_factory=dict)
    calls: int = Field(1, ge=0, description="Model calls expected, for the supervisor's planning.")

    @property
    def identity(self) -> str:
        return "/".join((self.kind, ",".join(self.hypotheses), self.key))


class Result(Frozen):
    """What a job found. It is stored whole or not at all."""

    hypotheses: Sequence[Draft] = ()
    reviews: Sequence[Review] = ()
    matches: Sequence[Match] = ()
    notes: Sequence[Note] = ()
    set_aside: Mapping[str, str] = Field(default_factory=dict, description="Hypothesis id to the reason.")
    citations: Mapping[str, Sequence[Citation]] = Field(
        default_factory=dict, description="By hypothesis id: new citations, or its own with their `support` judged."
    )


class ToolInfo(Frozen):
    name: str
    description: str
    # The type of its arguments, for use in a reply model.
    arguments: Any


class StudyState(Protocol):
    """A read-only view of a running study, for `Agent.schedule`."""

    @property
    def goal(self) -> Goal: ...

    @property
    def hypotheses(self) -> Mapping[str, Hypothesis]:
        """All of them by id, oldest first, including those set aside."""

    @property
    def awaiting_screen(self) -> Iterable[str]:
        """Ids that wait for proximity. Each moves on when a proximity job that names it ends."""

    @property
    def awaiting_review(self) -> Iterable[str]:
        """Ids that wait for reflection. Each enters the tournament when a reflection job that names it ends."""

    @property
    def awaiting_citations(self) -> Iterable[str]:
        """Ids in the tournament with citations whose support has not been judged."""

    @property
    def has_literature(self) -> bool:
        """Whether there are papers or services to search."""

    @property
    def research_room(self) -> int:
        """How many research subagents the budget affords."""

    @property
    def closing(self) -> bool:
        """Whether the run is ending, and wants its overview."""

    @property
    def review_depth(self) -> int:
        """How many of the leaders are worth a second review."""

    def leaders(self, count: int) -> Sequence[Hypothesis]:
        """The best hypotheses in the tournament so far. Those yet to play come last."""

    def notes(self, kind: str) -> Sequence[str]: ...

    def jobs(self, agent: str) -> Sequence[Job]:
        """Every job that the agent has been given, oldest first."""

    def next_match(self) -> Job | None:
        """The ranking job that would tell the most, within the budget."""


class Context(Protocol):
    """How a running job reaches the world. Every call through it is traced, journalled and budgeted."""

    @property
    def goal(self) -> Goal: ...

    @property
    def profile(self) -> Profile:
        """How much this job's model can do."""

    def hypothesis(self, id: str) -> Hypothesis: ...

    def notes(self, kind: str) -> Sequence[str]:
        """Notes that existed when the job was scheduled, oldest first."""

    def prompt(self, name: str, **values: str) -> Prompt:
        """Fills in one of the study's named prompts."""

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
        """Asks the agent's model, or `role`'s, and raises `NoAnswer` if no valid reply comes.

        `step` names the call within the job, so that a resumed job gets its reply without paying again.
        A `spare` call is one that the job can do without: it never draws on the budget's closing reserve.
        """

    async def ask_with_odds(self, step: str, prompt: str | Prompt, reply: type[ReplyT]) -> tuple[ReplyT, float | None]:
        """A spare call that also gives the model's odds, if it has any, for the first choice in the last field."""

    async def compare(self, step: str, prompt: str | Prompt, first: str, second: str) -> Match:
        """Asks the job's judge whether hypothesis a (`first`) or b (`second`) of the prompt wins."""

    async def nearest(self, id: str) -> tuple[Hypothesis, float] | None:
        """The most similar earlier hypothesis and the cosine similarity of the two statements."""

    async def search(self, step: str, query: str, *, among: Among = "papers", limit: int = 5) -> Search:
        """Searches the study's papers, those and its online services, or the lab's data.

        Only passages that a job got from here or from `briefing` can be cited.
        """

    def briefing(self) -> Sequence[Finding]:
        """What the research team had found when the job was scheduled."""

    async def is_retracted(self, step: str, paper_id: str) -> bool:
        """By its record and, if the study names it, by Crossref. The answer is kept with the paper."""

    @property
    def tools(self) -> Sequence[ToolInfo]:
        """The user's tools for this agent."""

    async def call_tool(self, step: str, name: str, arguments: Mapping[str, JsonValue]) -> str:
        """Its result as text. Raises `NoAnswer` if it fails or passes its time limit."""


class Agent(ABC):
    """Subclass it to add an agent, or to replace the built-in one that has the same `name`."""

    name: str

    def schedule(self, state: StudyState) -> Iterable[Job]:
        """The jobs that this agent wants now, most useful first. Those it was already given are skipped.

        It is called whenever a slot is free, so keep it quick. A replacement may leave it out, and then gets
        the jobs of the agent that it replaces.
        """
        return ()

    @abstractmethod
    async def run(self, job: Job, context: Context) -> Result: ...


class Embeddings(Protocol):
    """LangChain's `Embeddings` fits this."""

    def embed_documents(self, texts: list[str]) -> Any: ...
