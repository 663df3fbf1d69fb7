"""Chooses the passages that a prompt shows."""

from collections.abc import Iterable
from dataclasses import replace

from coscientist.agents.evidence.sources import Source
from coscientist.domain.contract import Context
from coscientist.domain.evidence import Passage
from coscientist.domain.words import coverage, excerpt


def shown(passages: Iterable[Passage], about: str, context: Context) -> list[Source]:
    most = context.profile.source_words
    distinct = {(passage.paper.id, passage.text): passage for passage in passages}.values()
    return [Source(p, p.text if len(p.text) <= most * 7 else excerpt(p.text, about, most)) for p in distinct]


async def lab_data(context: Context, about: str) -> list[Source]:
    found = await context.search("data", about, among="data", limit=max(1, context.profile.sources * 2 // 3))
    return shown(found.passages, about, context)


async def for_writing(context: Context, about: str) -> list[Source]:
    """The lab's data, the briefing as far as it has got, and a search of the writer's own."""
    most = context.profile.sources
    data, found = await lab_data(context, about), await context.search("search", about, limit=most)
    if not found.passages:
        found = await context.search("search-online", about, among="online", limit=most)
    findings = sorted(context.briefing(), key=lambda finding: -coverage(about, f"{finding.objective} {finding.quote}"))
    briefed = [replace(shown([f.passage], f.quote, context)[0], remark=f.claim) for f in findings[: most // 2]]
    briefed = list({source.passage.paper.id: source for source in briefed}.values())
    own = [p for p in found.passages if p.paper.id not in {source.passage.paper.id for source in briefed}]
    return [*data, *shown(own[: most - len(briefed)], about, context), *briefed]
