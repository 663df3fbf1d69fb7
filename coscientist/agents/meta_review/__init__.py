"""Meta-review: the recurring criticisms, which reach later prompts, and the research overview."""

from collections.abc import Iterable

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Words, Work, in_full, opening, reviews_of, unpack
from coscientist.domain.contract import META_REVIEW, RANKING, Job, Result, StudyState
from coscientist.domain.records import CRITIQUE, OVERVIEW, Note
from coscientist.domain.text import bullets

CRITIQUE_JOB = "critique"
OVERVIEW_JOB = "overview"
MOST_REVIEWED = 30
LEADERS_IN_OVERVIEW = 6
LEADERS_IN_SHORT_OVERVIEW = 3


class Critique(BaseModel):
    advice: Words = opening("A new hypothesis should ")


class ShortOverview(BaseModel):
    summary: Words = opening("The leading hypotheses focus on ")
    open_questions: Words = opening("It is not yet known whether ")


class Overview(ShortOverview):
    next_step: Words = opening("The first experiment should compare ")


class MetaReview(GraphAgent):
    name = META_REVIEW

    def schedule(self, state: StudyState) -> Iterable[Job]:
        if state.closing:
            # The key stays the same while nothing new has happened, so an overview is not paid for twice.
            key = f"{len(state.hypotheses)}/{len(state.jobs(RANKING))}"
            yield Job(
                kind=OVERVIEW_JOB, hypotheses=[h.id for h in state.leaders(LEADERS_IN_OVERVIEW) if h.matches], key=key
            )
        else:
            reviewed = [id for id, hypothesis in state.hypotheses.items() if hypothesis.reviews]
            yield Job(kind=CRITIQUE_JOB, hypotheses=reviewed[-MOST_REVIEWED:], key=str(len(state.jobs(self.name))))

    def build(self) -> Graph:
        graph = StateGraph(Work, Scope).add_node(CRITIQUE_JOB, critique).add_node(OVERVIEW_JOB, overview)
        return graph.add_conditional_edges(START, _kind, [CRITIQUE_JOB, OVERVIEW_JOB])


async def _kind(state: Work, runtime: Tools) -> str:
    return runtime.context.job.kind


async def critique(state: Work, runtime: Tools) -> Work:
    job, context = unpack(runtime)
    hypotheses = map(context.hypothesis, job.hypotheses[-context.profile.listed :])
    weaknesses = [weakness for hypothesis in hypotheses if (weakness := hypothesis.reviews[0].weakness)]
    if not weaknesses:
        return {"result": Result()}
    reply = await context.ask("critique", context.prompt("critique", reviews=bullets(weaknesses)), Critique)
    return {"result": Result(notes=[Note(kind=CRITIQUE, text=reply.advice)])}


async def overview(state: Work, runtime: Tools) -> Work:
    job, context = unpack(runtime)
    leaders = [context.hypothesis(id) for id in job.hypotheses]
    if context.profile.reasons_well:
        shown = "\n\n".join(f"{h.id}: {in_full(h)}\nReviews: {reviews_of(h)}" for h in leaders)
        reply = await context.ask("overview", context.prompt("overview", leaders=shown), Overview)
        parts = list(reply.model_dump().values())
    else:
        shown = bullets([h.statement for h in leaders[:LEADERS_IN_SHORT_OVERVIEW]])
        short = await context.ask("overview", context.prompt("overview", leaders=shown), ShortOverview)
        # Asked for one experiment on several ideas, a small model lists their combinations without end.
        parts = [
            short.summary,
            short.open_questions,
            *(f"To test {h.id}: {h.experiment}" for h in leaders[:1] if h.experiment),
        ]
    return {"result": Result(notes=[Note(kind=OVERVIEW, text="\n\n".join(parts))])}
