"""Ranking: one match, in one order or both, after a debate where it is between leaders.

The judge sees the goal's criteria, the two hypotheses and their reviews: never an id, a rating or an origin.
"""

import asyncio
from collections.abc import Iterable, Mapping
from functools import reduce

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Words, Work, headed, in_full, reviews_of, unpack
from coscientist.domain.contract import RANKING, Context, Job, Result, StudyState
from coscientist.domain.errors import NoAnswer
from coscientist.domain.evidence import Novelty
from coscientist.domain.records import Hypothesis, Match
from coscientist.tournament.tournament import Pairing

COMPARE_JOB = "compare"
DEBATE_JOB = "debate"


class Turn(BaseModel):
    argument: Words


class Contest(Work, total=False):
    debate: tuple[str, ...]


def match_job(pairing: Pairing, debate_turns: int, reviews: Mapping[str, int]) -> Job:
    """`reviews` counts each one's so far. A later one would change the questions of a resumed match."""
    return Job(
        kind=DEBATE_JOB if debate_turns else COMPARE_JOB,
        hypotheses=[pairing.first, pairing.second],
        key=pairing.judge,
        inputs={
            "judge": pairing.judge,
            "both_orders": pairing.both_orders,
            "debate_turns": debate_turns,
            **{f"reviews of {id}": count for id, count in reviews.items()},
        },
        calls=len(pairing.orders) + debate_turns,
    )


def pairing_of(job: Job) -> Pairing | None:
    """None for a job that did not come from `StudyState.next_match`."""
    if "both_orders" not in job.inputs:
        return None
    return Pairing(job.hypotheses[0], job.hypotheses[1], str(job.inputs["judge"]), bool(job.inputs["both_orders"]))


class Ranking(GraphAgent):
    name = RANKING

    def schedule(self, state: StudyState) -> Iterable[Job]:
        return [job] if (job := state.next_match()) else []

    def build(self) -> Graph:
        graph = StateGraph(Contest, Scope).add_node(argue).add_node(judge)
        for step in (START, "argue"):
            graph.add_conditional_edges(step, _has_turns_left, {True: "argue", False: "judge"})
        return graph


async def _has_turns_left(state: Contest, runtime: Tools) -> bool:
    return len(state.get("debate", ())) != runtime.context.job.inputs["debate_turns"]


async def argue(state: Contest, runtime: Tools) -> Contest:
    job, context = unpack(runtime)
    (first, second), debate = job.hypotheses, state.get("debate", ())
    # a, b, b, a: each side gets to speak first once and last once.
    side = "abba"[len(debate) % 4]
    prompt = context.prompt("debate", side=side, **_shown(job, context, first, second, debate))
    turn = await context.ask(f"turn{len(debate) + 1}", prompt, Turn)
    return {"debate": (*debate, f"For {side}: {turn.argument}")}


async def judge(state: Contest, runtime: Tools) -> Contest:
    job, context = unpack(runtime)
    debate = state.get("debate", ())
    first, second = job.hypotheses
    orders = [(first, second), (second, first)][: 2 if job.inputs["both_orders"] else 1]
    outcomes = await asyncio.gather(
        *(
            context.compare(f"{a}-{b}", context.prompt("ranking", **_shown(job, context, a, b, debate)), a, b)
            for a, b in orders
        ),
        return_exceptions=True,
    )
    matches = [outcome.model_copy(update={"debate": debate}) for outcome in outcomes if isinstance(outcome, Match)]
    # A verdict that was paid for is kept even if the other order got none.
    for outcome in outcomes:
        if isinstance(outcome, BaseException) and not (matches and isinstance(outcome, NoAnswer)):
            raise outcome
    return {"result": Result(matches=matches)}


def _shown(job: Job, context: Context, first: str, second: str, debate: tuple[str, ...]) -> dict[str, str]:
    a, b = context.hypothesis(first), context.hypothesis(second)
    in_detail = context.profile.reasons_well
    return {
        "a": in_full(a) if in_detail else a.statement,
        "b": in_full(b) if in_detail else b.statement,
        "reviews_a": _reviews_when_scheduled(job, a),
        "reviews_b": _reviews_when_scheduled(job, b),
        "debate": headed("The debate so far:", "\n".join(debate)),
    }


def _reviews_when_scheduled(job: Job, hypothesis: Hypothesis) -> str:
    count = job.inputs.get(f"reviews of {hypothesis.id}")
    if isinstance(count, int) and count < len(hypothesis.reviews):
        unreviewed = hypothesis.model_copy(update={"reviews": (), "novelty": Novelty()})
        hypothesis = reduce(Hypothesis.reviewed, hypothesis.reviews[:count], unreviewed)
    return reviews_of(hypothesis)
