"""Generation: one new hypothesis in one focus area, written knowing what already exists."""

from collections.abc import Iterable

from langgraph.graph import START, StateGraph

from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Work, unpack
from coscientist.agents.proposal import evidence_for, existing, latest_ids, proposal_form
from coscientist.domain.contract import GENERATION, Job, Result, StudyState
from coscientist.domain.records import FOCUS_AREA

# Once every focus area has had its turn, each is approached again from another side.
ANGLES = (
    "a cause that is usually overlooked",
    "a principle borrowed from another field",
    "a common assumption that may be false",
    "timing, dose or order of events",
    "an interaction between two factors",
    "what the exceptions have in common",
)


class Generation(GraphAgent):
    name = GENERATION

    def schedule(self, state: StudyState) -> Iterable[Job]:
        number = len(state.jobs(self.name))
        inputs = {"focus": _focus(number, list(state.notes(FOCUS_AREA))), "existing": latest_ids(state)}
        yield Job(kind="explore", key=str(number), inputs=inputs)

    def build(self) -> Graph:
        return StateGraph(Work, Scope).add_node(propose).add_edge(START, "propose")


async def propose(state: Work, runtime: Tools) -> Work:
    job, context = unpack(runtime)
    focus = str(job.inputs["focus"])
    evidence = await evidence_for(job, context, focus)
    prompt = context.prompt(
        "generation", focus=focus, existing=existing(job, context), **evidence.placeholders(context)
    )
    proposal = await context.ask("propose", prompt, proposal_form(context.profile.reasons_well, evidence.labels))
    return {"result": Result(hypotheses=[proposal.draft(job, evidence)])}


def _focus(number: int, areas: list[str]) -> str:
    if not areas:
        return ANGLES[number % len(ANGLES)]
    visit, area = divmod(number, len(areas))
    return f"{areas[area].rstrip('.')}, through {ANGLES[(visit + area) % len(ANGLES)]}" if visit else areas[area]
