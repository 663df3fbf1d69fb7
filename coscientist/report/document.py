"""Everything that a study found, as one typed document: the JSON export, and the source of every other format."""

from typing import Any, Literal

from pydantic import Field

from coscientist.domain.base import Frozen
from coscientist.domain.budget import Budget, Usage
from coscientist.domain.evidence import Finding, Paper, SentQuery
from coscientist.domain.records import Hypothesis, Match, RatingPoint
from coscientist.domain.settings import Status, StopReason
from coscientist.tournament.judges import JudgeReport


class StudySummary(Frozen):
    id: str
    goal: str
    constraints: tuple[str, ...]
    preferences: tuple[str, ...]
    criteria: tuple[str, ...]
    directives: tuple[str, ...]
    created: str
    status: Status
    stop_reason: StopReason | None
    models: dict[str, tuple[str, ...]]
    budget: Budget
    minutes: float
    trace_ids: tuple[str, ...]


class SetAside(Hypothesis):
    reason: str


class Confidence(Frozen):
    summary: str = Field(description="How far the ranking can be trusted, in plain sentences.")
    too_close_to_call: tuple[str, ...] = Field(description="Rivals for first place; empty where it is clear.")
    judges: tuple[JudgeReport, ...]


class Report(Frozen):
    """A study's results. Later versions may add fields."""

    format: Literal[1] = 1
    study: StudySummary
    usage: Usage
    warnings: tuple[str, ...]
    overview: str
    confidence: Confidence
    shortlist: tuple[str, ...] = Field(description="Ids of strong hypotheses on different themes.")
    hypotheses: tuple[Hypothesis, ...] = Field(description="Best first.")
    set_aside: tuple[SetAside, ...]
    matches: tuple[Match, ...]
    papers: tuple[Paper, ...] = Field(description="Every paper or data file that is cited, or named as the closest.")
    briefing: tuple[Finding, ...] = Field(description="What the research team found.")
    queries: tuple[SentQuery, ...] = Field(description="Every request that was sent to a literature service.")
    rating_history: tuple[RatingPoint, ...]


def json_schema() -> dict[str, Any]:
    schema = Report.model_json_schema(mode="serialization")
    for part in (schema, *schema["$defs"].values()):
        part.pop("additionalProperties", None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
