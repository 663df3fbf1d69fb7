"""Evolution: a child of one or two leading hypotheses. The parents stay as they are."""

from collections import Counter
from collections.abc import Iterable

from langgraph.graph import START, StateGraph

from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Words, Work, in_full, opening, reviews_of, unpack
from coscientist.agents.proposal import HYPOTHESIS_OPENING, Proposal, existing, latest_ids
from coscientist.domain.contract import EVOLUTION, Context, Job, Result, StudyState
from coscientist.domain.records import Hypothesis

FEWEST_CANDIDATE_PARENTS = 8


class Refinement(Proposal):
    statement: Words = opening(f"{HYPOTHESIS_OPENING}using ")


class Combination(Proposal):
    statement: Words = opening(f"{HYPOTHESIS_OPENING}combining ")


# Each strategy's task, and the reply that it is given in.
STRATEGIES = {
    "refine": ("Name one specific method, material or factor that overcomes this weakness.", Refinement),
    "combine": ("Predict one effect that the two have together and neither has alone.", Combination),
    "diverge": ("Reach the same goal by a different route, which does not have this weakness.", Refinement),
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
    task, form = STRATEGIES[job.kind]
    prompt = context.prompt("evolution", parents=parents, task=task, existing=existing(job, context))
    proposal = await context.ask("evolve", prompt, form)
    return {"result": Result(hypotheses=[proposal.draft(job.kind, job.hypotheses)])}


def _unrelated_pair(ids: list[str], state: StudyState) -> list[str]:
    """A parent combined with its own child, or a child with its sibling, gives nothing new."""

    def family(id: str) -> set[str]:
        return {id, *state.hypotheses[id].parents}

    return [ids[0], next((other for other in ids[1:] if not family(ids[0]) & family(other)), ids[1])]


def _describe(parent: Hypothesis, job: Job, context: Context) -> str:
    if context.profile.reasons_well:
        return f"Earlier hypothesis: {in_full(parent)}\nIts reviews: {reviews_of(parent)}"
    # Shown the statement, a small model copies it.
    return f"Earlier idea: {parent.title}" + ("" if job.kind == "combine" else f"\n{reviews_of(parent)}")
