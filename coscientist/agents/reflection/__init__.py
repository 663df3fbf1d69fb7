"""Reflection: a first review of every hypothesis, and a second look at the leaders.

Where there is anything to search, the first review is a full one: it searches for itself and judges novelty.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from langgraph.graph import START, StateGraph
from pydantic import BaseModel, create_model

from coscientist.agents.evidence.gather import lab_data, shown
from coscientist.agents.evidence.sources import Cited, Citing, Evidence, Source, cited_in, pointer_form
from coscientist.agents.evidence.support import cautious_support
from coscientist.agents.evidence.tools import consult_tools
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
from coscientist.agents.reflection import novelty
from coscientist.domain.contract import REFLECTION, Context, Job, Result, StudyState
from coscientist.domain.errors import NoAnswer
from coscientist.domain.evidence import Novelty, Search
from coscientist.domain.quotes import is_quoted
from coscientist.domain.records import Hypothesis, Review
from coscientist.domain.text import clean
from coscientist.domain.words import coverage, excerpt, words_missing

FIRST_REVIEW = "initial"
FULL_REVIEW = "full"
SECOND_REVIEW = "recurrent"
# When papers arrive later, this many of the leaders are reviewed again with them.
LEADERS_REVIEWED_AGAIN = 10
# A small model takes any new use of a published method for known, so the paper must have most of the idea's words.
KNOWN_COVERAGE = 0.75


class Assessment(BaseModel):
    strength: Words
    weakness: Words
    verdict: Literal["pass", "revise", "reject"]


class Comparison(BaseModel):
    closest_source: str
    closest_quote: str
    differs: str
    novelty: Literal["new", "known"]


class Objection(BaseModel):
    weakness: Words = opening("The main difficulty is that ")


@dataclass(frozen=True)
class Dossier:
    evidence: Evidence
    searches: tuple[Search, ...]

    @property
    def papers(self) -> list[Source]:
        return [source for source in self.evidence.sources if source.passage.paper.kind != "data"]


class Reflection(GraphAgent):
    name = REFLECTION

    def schedule(self, state: StudyState) -> Iterable[Job]:
        yield from (Job(kind=FIRST_REVIEW, hypotheses=[id]) for id in state.awaiting_review)
        for h in state.leaders(LEADERS_REVIEWED_AGAIN * state.has_literature):
            if h.reviews and not any(review.kind == FULL_REVIEW and review.novelty for review in h.reviews):
                yield Job(kind=FULL_REVIEW, hypotheses=[h.id])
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
    dossier = await _look_into(hypothesis, job, context, context.profile.sources)
    evidence, earlier = dossier.evidence, reviews_of(hypothesis) if job.kind == SECOND_REVIEW else ""
    reviews = headed("It now leads the tournament. Look for what this earlier review missed:", earlier)
    prompt = context.prompt(
        "reflection", hypothesis=in_full(hypothesis), reviews=reviews, **evidence.placeholders(context)
    )
    form = _form(Assessment, *[Comparison] * bool(dossier.papers), *[Citing] * bool(evidence.sources))
    reply = await context.ask("review", prompt, form)
    judgement = {name: evidence.named(getattr(reply, name)) for name in Assessment.model_fields}
    return _reviewed(job, dossier, reply, judgement, _compared(dossier, reply))


async def object_to(state: Work, runtime: Tools) -> Work:
    """A small model can name a weakness, but its word is no ground for rejecting an idea."""
    job, context = unpack(runtime)
    hypothesis = context.hypothesis(job.hypotheses[0])
    dossier = await _look_into(hypothesis, job, context, 1)
    # It cannot compare a paper with an idea, so that is left to code and one yes-or-no question.
    data = replace(dossier.evidence, sources=[s for s in dossier.evidence.sources if s not in dossier.papers])
    prompt = context.prompt("reflection", hypothesis=hypothesis.statement, reviews="", **data.placeholders(context))
    reply = await context.ask("review", prompt, _form(Objection, *[pointer_form(data.labels)] * bool(data.sources)))
    found = await _cautiously_compared(dossier, hypothesis, context) if dossier.papers else _compared(dossier, reply)
    return _reviewed(job, dossier, reply, {"weakness": data.named(reply.model_dump()["weakness"])}, found)


async def _look_into(hypothesis: Hypothesis, job: Job, context: Context, most_papers: int) -> Dossier:
    if job.kind == SECOND_REVIEW:
        return Dossier(Evidence(), ())
    claim = hypothesis.statement
    # A small model's title is only its key factor. Services get a few keywords, and never the whole idea.
    keywords = hypothesis.title if context.profile.reasons_well else f"{hypothesis.title} {claim}"
    wide = await context.search("search-title", keywords, among="online", limit=most_papers)
    close = await context.search("search-statement", claim, limit=most_papers)
    best = [*close.passages[: most_papers - most_papers // 3], *wide.passages, *close.passages]
    sources = [*await lab_data(context, claim), *shown(best, claim, context)[:most_papers]]
    if wide.is_online:
        # The second search ranks what the first one fetched, and reaches no further.
        close = close.model_copy(update={"reach": tuple(name for name in close.reach if name in wide.reach)})
    return Dossier(Evidence(sources, await consult_tools(context, f"Review this hypothesis: {claim}")), (wide, close))


def _compared(dossier: Dossier, reply: BaseModel) -> Novelty | None:
    if not any(search.reach for search in dossier.searches):
        return None
    if not isinstance(reply, Comparison):
        return novelty.verdict(dossier.searches, None, "", "", is_known=False)
    named = dossier.evidence.source(reply.closest_source)
    if named in dossier.papers and named and is_quoted(reply.closest_quote, named.passage.text):
        differs = dossier.evidence.named(reply.differs)
        return novelty.verdict(
            dossier.searches, named.passage, clean(reply.closest_quote), differs, reply.novelty == "known"
        )
    remark = "The reviewer's own choice of paper and quote was unverified, so the top search result is shown."
    doubt = " It thought the idea known, but could not show where." * (reply.novelty == "known")
    nearest = dossier.papers[0]
    return novelty.verdict(dossier.searches, nearest.passage, nearest.text, "", is_known=False, remark=remark + doubt)


async def _cautiously_compared(dossier: Dossier, hypothesis: Hypothesis, context: Context) -> Novelty:
    nearest = dossier.papers[0]
    quote = excerpt(nearest.text, hypothesis.statement, context.profile.source_words)
    is_known = False
    if coverage(hypothesis.statement, quote) >= KNOWN_COVERAGE:
        with suppress(NoAnswer):
            is_known = await cautious_support(context, "known", hypothesis.statement, quote) == "supported"
    remark = "A small model misses much that is known, so read the closest passage."
    missing = words_missing(hypothesis.statement, f"{nearest.passage.paper.title} {nearest.passage.text}")
    differs = f"Words of the hypothesis that the passage lacks: {', '.join(missing[:12]) or 'none'}."
    return novelty.verdict(dossier.searches, nearest.passage, quote, differs, is_known, remark)


def _reviewed(job: Job, dossier: Dossier, reply: BaseModel, judgement: dict[str, str], found: Novelty | None) -> Work:
    id, kind = job.hypotheses[0], FULL_REVIEW if dossier.evidence.sources or found else job.kind
    review = Review.model_validate({"hypothesis": id, "kind": kind, "novelty": found, **judgement})
    citations = cited_in(reply, dossier.evidence)
    if (
        isinstance(reply, Comparison)
        and found
        and reply.closest_quote.strip()
        and found.passage != clean(reply.closest_quote)
    ):
        # It failed the check, and is listed as any invented quote is.
        failed = Cited(claim="Named as the closest paper.", source=reply.closest_source, quote=reply.closest_quote)
        citations += dossier.evidence.citations([failed])
    return {"result": Result(reviews=[review], citations={id: citations})}


@cache
def _form(*parts: type[BaseModel]) -> type[BaseModel]:
    """The last part's fields come first."""
    return create_model("Review", __base__=parts) if len(parts) > 1 else parts[0]
