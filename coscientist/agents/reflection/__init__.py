"""Reflection: a first review of every hypothesis, and a second look at the leaders."""

from collections.abc import Iterable
from typing import Literal

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

from coscientist.agents.graph import (
    Graph,
    GraphAgent,
    Scope,
    Tools,
    Words,
    Work,
    headed,
    in_full,
    opening,
    reviews_of,
    unpack,
)
from coscientist.domain.contract import REFLECTION, Job, Result, StudyState
from coscientist.domain.records import Review

FIRST_REVIEW = "initial"
SECOND_REVIEW = "recurrent"


class Assessment(BaseModel):
    strength: Words
    weakness: Words
    verdict: Literal["pass", "revise", "reject"]


class Objection(BaseModel):
    weakness: Words = opening("The main difficulty is that ")


class Reflection(GraphAgent):
    name = REFLECTION

    def schedule(self, state: StudyState) -> Iterable[Job]:
        yield from (Job(kind=FIRST_REVIEW, hypotheses=[id]) for id in state.awaiting_review)
        yield from (Job(kind=SECOND_REVIEW, hypotheses=[h.id]) for h in state.leaders(state.review_depth) if h.matches)

    def build(self) -> Graph:
        graph = StateGraph(Work, Scope).add_node(assess).add_node(object_to)
        return graph.add_conditional_edges(START, _can_pass_judgement, {True: "assess", False: "object_to"})


async def _can_pass_judgement(state: Work, runtime: Tools) -> bool:
    _, context = unpack(runtime)
    return context.profile.reasons_well


async def assess(state: Work, runtime: Tools) -> Work:
    job, context = unpack(runtime)
    hypothesis = context.hypothesis(job.hypotheses[0])
    earlier = reviews_of(hypothesis) if job.kind == SECOND_REVIEW else ""
    reviews = headed("It now leads the tournament. Look for what this earlier review missed:", earlier)
    reply = await context.ask(
        "review", context.prompt("reflection", hypothesis=in_full(hypothesis), reviews=reviews), Assessment
    )
    return {"result": Result(reviews=[Review(hypothesis=hypothesis.id, kind=job.kind, **reply.model_dump())])}


async def object_to(state: Work, runtime: Tools) -> Work:
    """A small model can name a weakness, but its word is no ground for rejecting an idea."""
    job, context = unpack(runtime)
    hypothesis = context.hypothesis(job.hypotheses[0])
    reply = await context.ask(
        "review", context.prompt("reflection", hypothesis=hypothesis.statement, reviews=""), Objection
    )
    return {"result": Result(reviews=[Review(hypothesis=hypothesis.id, kind=job.kind, weakness=reply.weakness)])}
