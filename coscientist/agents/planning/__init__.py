"""The supervisor's research plan: the focus areas that generation is spread over."""

from collections.abc import Iterable
from typing import Annotated

from langgraph.graph import START, StateGraph
from pydantic import BaseModel, Field

from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Work, opening, unpack
from coscientist.domain.contract import SUPERVISOR, Job, Result, StudyState
from coscientist.domain.records import FOCUS_AREA, Note
from coscientist.domain.text import one_line

MOST_AREAS = 16


class Plan(BaseModel):
    focus_areas: list[Annotated[str, opening()]] = Field(min_length=1)


class ShortPlan(BaseModel):
    mechanisms: list[Annotated[str, opening()]] = Field(min_length=1, json_schema_extra={"minItems": 7, "maxItems": 7})


class Planning(GraphAgent):
    name = SUPERVISOR

    def schedule(self, state: StudyState) -> Iterable[Job]:
        yield Job(kind="plan")

    def build(self) -> Graph:
        return StateGraph(Work, Scope).add_node(plan).add_edge(START, "plan")


async def plan(state: Work, runtime: Tools) -> Work:
    _, context = unpack(runtime)
    if context.profile.reasons_well:
        areas = (await context.ask("plan", context.prompt("plan", count="12"), Plan)).focus_areas
    else:
        areas = (await context.ask("plan", context.prompt("plan", count="7"), ShortPlan)).mechanisms
    distinct = {line.casefold(): line for area in areas if (line := one_line(area, 300))}
    return {"result": Result(notes=[Note(kind=FOCUS_AREA, text=area) for area in distinct.values()][:MOST_AREAS])}
