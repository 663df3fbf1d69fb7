"""Citation: judges whether each real quote supports its claim, and looks for retractions.

That a source was shown and a quote is in it has been checked in code by then.
"""

import asyncio
from collections.abc import Iterable

from langgraph.graph import START, StateGraph

from coscientist.agents.evidence.support import judge_support
from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Work, unpack
from coscientist.domain.contract import CITATION, Job, Result, StudyState
from coscientist.domain.evidence import Citation
from coscientist.domain.records import Hypothesis


def unjudged(hypothesis: Hypothesis) -> list[Citation]:
    return [citation for citation in hypothesis.citations if citation.support == "unchecked"]


class CitationCheck(GraphAgent):
    name = CITATION

    def schedule(self, state: StudyState) -> Iterable[Job]:
        for id in state.awaiting_citations:
            yield Job(kind="check", hypotheses=[id], key=str(len(state.hypotheses[id].citations)))

    def build(self) -> Graph:
        return (
            StateGraph(Work, Scope).add_sequence([look_for_retractions, judge]).add_edge(START, "look_for_retractions")
        )


async def look_for_retractions(state: Work, runtime: Tools) -> Work:
    job, context = unpack(runtime)
    papers = dict.fromkeys(c.paper_id for c in context.hypothesis(job.hypotheses[0]).citations if c.depth)
    await asyncio.gather(*(context.is_retracted(f"retraction/{id}", id) for id in papers))
    return {}


async def judge(state: Work, runtime: Tools) -> Work:
    job, context = unpack(runtime)
    hypothesis = context.hypothesis(job.hypotheses[0])
    citations = unjudged(hypothesis)
    if not citations:
        return {"result": Result()}
    # A citation without a claim of its own is offered for the hypothesis as a whole.
    claimed = [citation.model_copy(update={"claim": citation.claim or hypothesis.statement}) for citation in citations]
    verdicts = await judge_support(context, claimed)
    judged = [c.model_copy(update={"support": verdict}) for c, verdict in zip(citations, verdicts, strict=True)]
    return {"result": Result(citations={hypothesis.id: judged})}
