"""Evolution: a child of one or two leading hypotheses. The parents stay as they are."""

from collections import Counter
from collections.abc import Iterable

from langgraph.graph import START, StateGraph

from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Work, in_full, reviews_of, unpack
from coscientist.agents.proposal import evidence_for, existing, latest_ids, proposal_form
from coscientist.domain.contract import EVOLUTION, Context, Job, Result, StudyState
from coscientist.domain.records import Hypothesis

FEWEST_CANDIDATE_PARENTS = 8
# Each strategy's task, and the word that a small model must begin with.
STRATEGIES = {
    "refine": ("Name one specific method, material or factor that overcomes this weakness.", "using "),
    "combine": ("Predict one effect that the two have together and neither has alone.", "combining "),
    "diverge": ("Reach the same goal by a different route, which does not have this weakness.", "using "),
}
_ROTATION = ("refine", "combine", "refine", "diverge")


class Evolution(GraphAgent):
    name = EVOLUTION

    def schedule(self, state: StudyState) -> Iterable[Job]:
        earlier = state.jobs(self.name)
        children = Counter(parent for job in earlier for parent in job.hypotheses)
        leaders = state.leaders(max(FEWEST_CANDIDATE_PARENTS, len(state.hypotheses) // 4))
        # First place gets the most children, but never all of them.
        parents = [h.id for h in sorted(leaders, key=lambda h: (children[h.id] + 0.4) * h.rank)]
        strategy = _ROTATION[len(earlier) % len(_ROTATION)] if len(parents) > 1 else "refine"
        if strategy == "combine":
            parents = _unrelated_pair(parents, state)
        if parents:
            chosen = parents[: 2 if strategy == "combine" else 1]
            yield Job(kind=strategy, hypotheses=chosen, key=str(len(earlier)), inputs={"existing": latest_ids(state)})

    def build(self) -> Graph:
        return StateGraph(Work, Scope).add_node(evolve).add_edge(START, "evolve")


async def evolve(state: Work, runtime: Tools) -> Work:
    job, context = unpack(runtime)
    parents = "\n\n".join(_describe(context.hypothesis(id), job, context) for id in job.hypotheses)
    task, first_words = STRATEGIES[job.kind]
    evidence = await evidence_for(job, context, " ".join(context.hypothesis(id).statement for id in job.hypotheses))
    values = {"parents": parents, "task": task, "existing": existing(job, context), **evidence.placeholders(context)}
    form = proposal_form(context.profile.reasons_well, evidence.labels, first_words)
    proposal = await context.ask("evolve", context.prompt("evolution", **values), form)
    if job.kind == "combine" and not context.profile.reasons_well:
        # It would name only one of the two.
        proposal.title = " + ".join(context.hypothesis(id).title for id in job.hypotheses)
    return {"result": Result(hypotheses=[proposal.draft(job, evidence)])}


def _unrelated_pair(ids: list[str], state: StudyState) -> list[str]:
    """A parent combined with its own child, or a child with its sibling, gives nothing new."""

    def family(id: str) -> set[str]:
        return {id, *state.hypotheses[id].parents}

    return [ids[0], next((other for other in ids[1:] if not family(ids[0]) & family(other)), ids[1])]


def _describe(parent: Hypothesis, job: Job, context: Context) -> str:
    if context.profile.reasons_well:
        return f"Earlier hypothesis: {in_full(parent)}\nIts reviews: {reviews_of(parent)}"
    if job.kind == "combine":
        return f"Earlier idea: {parent.statement}"
    # Shown one statement alone, a small model copies it.
    return f"Earlier idea: {parent.title}\n{reviews_of(parent)}"
