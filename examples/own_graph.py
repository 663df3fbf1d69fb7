"""Adds one agent, replaces another, and runs the study as a node of its own LangGraph.

python examples/own_graph.py [MODEL]
"""

import sys
from collections.abc import Iterable
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

from coscientist import Agent, Budget, Context, Hypothesis, Job, Result, Review, Study, StudyState


class Costing(BaseModel):
    most_expensive_step: str


class Accountant(Agent):
    """A new agent: it comments on the cost of testing each hypothesis that reaches the top two."""

    name = "accountant"

    def schedule(self, state: StudyState) -> Iterable[Job]:
        return [Job(kind="cost", hypotheses=[leader.id]) for leader in state.leaders(2) if leader.matches >= 2]

    async def run(self, job: Job, context: Context) -> Result:
        hypothesis = context.hypothesis(job.hypotheses[0])
        question = f"Name the most expensive step of this experiment, in one sentence: {hypothesis.experiment}"
        costing = await context.ask("cost", question, Costing)
        return Result(reviews=[Review(hypothesis=hypothesis.id, kind="cost", weakness=costing.most_expensive_step)])


class HouseRules(Agent):
    """Replaces reflection with a rule that needs no model. It has no `schedule`, so it gets reflection's jobs."""

    name = "reflection"

    async def run(self, job: Job, context: Context) -> Result:
        hypothesis = context.hypothesis(job.hypotheses[0])
        if "primate" in hypothesis.experiment.lower():
            review = Review(hypothesis=hypothesis.id, kind="rules", verdict="reject", weakness="We use no primates.")
        else:
            review = Review(hypothesis=hypothesis.id, kind="rules", verdict="pass", strength="Within our rules.")
        return Result(reviews=[review])


class Lab(TypedDict, total=False):
    hypotheses: list[Hypothesis]
    memo: str


def write_memo(state: Lab) -> Lab:
    best = state["hypotheses"][0]
    return {"memo": f"Test {best.id} first: {best.statement}"}


def build(model: Any) -> Any:
    study = Study.create(
        "Why do some coral reefs recover from bleaching?", model=model, agents=[Accountant(), HouseRules()]
    )
    graph = StateGraph(Lab)
    graph.add_node("study", study.as_graph(Budget(calls=40)))
    graph.add_node(write_memo)
    graph.add_edge(START, "study")
    graph.add_edge("study", "write_memo")
    return graph.compile()


if __name__ == "__main__":
    print(build(sys.argv[1] if len(sys.argv) > 1 else "local").invoke({})["memo"])
