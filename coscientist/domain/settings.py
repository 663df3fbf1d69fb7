"""A study's stored settings and its place in its life."""

from typing import Annotated, Literal

from pydantic import Field

from coscientist.domain.base import Frozen, UserInput
from coscientist.domain.budget import Budget
from coscientist.domain.goal import Goal

DEFAULT_ROLE = "default"
MAX_HYPOTHESES = 5000
MAX_CONCURRENCY = 256

Status = Literal["created", "running", "finished", "interrupted", "failed"]
StopReason = Literal["budget", "settled", "no_progress", "interrupted", "fault"]
Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Settings(UserInput):
    # Role to model names. Only the judge may have several.
    models: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    base_url: str | None = None
    # Model name, or "" for any, to dollars per million tokens in and out.
    prices: dict[str, tuple[Rate, Rate]] = Field(default_factory=dict)
    profile: Literal["standard", "small"] | None = None
    hypotheses: Annotated[int, Field(ge=2, le=MAX_HYPOTHESES)] | None = None
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    prompts: dict[str, str] = Field(default_factory=dict)
    # Whether it sees every paper in the library, beside those given to it.
    library: bool = False
    search: tuple[str, ...] = ()
    # Beside the goal's own private terms.
    private: tuple[str, ...] = ()
    # An ISO date.
    before: str | None = None
    tool_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 30.0
    # Python objects are not stored; their names are, so that a study does not run without them.
    agents: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    embeddings: str | None = None


class StudyRecord(Frozen):
    id: str
    created: str
    goal: Goal
    settings: Settings
    budget: Budget
    status: Status
    stop_reason: StopReason | None
    # The cause, where the last run stopped on a fault.
    fault: str | None
    seconds: float
