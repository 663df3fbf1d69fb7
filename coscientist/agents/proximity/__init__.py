"""Proximity: places a new hypothesis among the others, and sets a duplicate aside before it costs a review."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Work, unpack
from coscientist.domain.contract import PROXIMITY, Job, Result, StudyState
from coscientist.domain.errors import BudgetSpent
from coscientist.domain.records import Hypothesis
from coscientist.domain.words import NEGATIONS

# Embeddings put a claim and its opposite this close too, so nearness alone never decides.
SUSPECT_SIMILARITY = 0.9
# Where the model cannot be asked, this share of the wording must also match.
SAME_WORDING = 0.75
_FILLER = frozenset(["a", "an", "the", "that", "which", "of", "to", "is", "are", "be", "can", "could", "may", "will"])


class Sameness(BaseModel):
    relation: Literal["different", "same"]


class Screening(Work, total=False):
    suspect: Hypothesis


class Proximity(GraphAgent):
    name = PROXIMITY

    def schedule(self, state: StudyState) -> Iterable[Job]:
        return (Job(kind="screen", hypotheses=[id], calls=0) for id in state.awaiting_screen)

    def build(self) -> Graph:
        graph = StateGraph(Screening, Scope).add_node(place).add_node(confirm).add_edge(START, "place")
        return graph.add_conditional_edges("place", _is_in_doubt, {True: "confirm", False: END})


async def place(state: Screening, runtime: Tools) -> Screening:
    job, context = unpack(runtime)
    new = context.hypothesis(job.hypotheses[0])
    nearest = await context.nearest(new.id)
    if nearest is None or nearest[1] < SUSPECT_SIMILARITY:
        return {"result": Result()}
    earlier = nearest[0]
    words, earlier_words = _words(new.statement), _words(earlier.statement)
    if words == earlier_words:
        return {"result": _duplicate(new.id, earlier.id)}
    if context.profile.reasons_well:
        return {"suspect": earlier}
    is_reworded = SequenceMatcher(None, words, earlier_words).ratio() >= SAME_WORDING
    is_denial = NEGATIONS & (set(words) ^ set(earlier_words))
    return {"result": _duplicate(new.id, earlier.id) if is_reworded and not is_denial else Result()}


async def confirm(state: Screening, runtime: Tools) -> Screening:
    job, context = unpack(runtime)
    earlier = state["suspect"]
    new = context.hypothesis(job.hypotheses[0])
    try:
        answer = await context.ask(
            "confirm", context.prompt("proximity", earlier=earlier.statement, new=new.statement), Sameness
        )
    except BudgetSpent:
        # The check is a saving, not a need: with no room for it, both stay.
        return {"result": Result()}
    return {"result": _duplicate(new.id, earlier.id) if answer.relation == "same" else Result()}


async def _is_in_doubt(state: Screening) -> bool:
    return "suspect" in state


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.casefold()) if word not in _FILLER]


def _duplicate(id: str, original: str) -> Result:
    return Result(set_aside={id: f"Duplicate of {original}."})
