"""Chooses the passages that a prompt shows."""

import asyncio
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain, zip_longest

from coscientist.agents.evidence.sources import Source
from coscientist.domain.contract import Context
from coscientist.domain.evidence import Passage
from coscientist.domain.words import coverage, excerpt, sentences

SPARE_PAPERS = 3
# After this a writer makes do with what other searches have fetched.
WRITERS_PATIENCE_SECONDS = 8.0
_OWN_RESULTS = re.compile(r"(here|herein|in this \w+|results?|findings)\b|we (show|report|demonstrate|find)", re.I)


def shown(passages: Iterable[Passage], about: str, context: Context) -> list[Source]:
    most = context.profile.source_words
    distinct = {(passage.paper.id, passage.text): passage for passage in passages}.values()
    return [Source(p, p.text if len(p.text) <= most * 7 else excerpt(p.text, about, most)) for p in distinct]


def results_of(passages: Iterable[Passage], about: str, context: Context) -> list[Source]:
    """Like `shown`, but an abstract is cut to its own results. Its background would match the question better."""
    sources, most = shown(passages, about, context), context.profile.source_words
    for index, source in enumerate(sources):
        parts = sentences(source.passage.text) if source.text != source.passage.text else []
        if start := next((i for i, part in enumerate(parts) if _OWN_RESULTS.match(part)), None):
            sources[index] = replace(source, text=excerpt(" ".join(parts[start:]), parts[start] + " " + about, most))
    return sources


async def lab_data(context: Context, about: str) -> list[Source]:
    found = await context.search("data", about, among="data", limit=max(1, context.profile.sources * 2 // 3))
    return shown(found.passages, about, context)


async def for_writing(context: Context, about: str, used: Collection[str]) -> list[Source]:
    """The lab's data, the briefing as far as it has got, and a search of the writer's own.

    Papers that earlier hypotheses have `used` come last, or every idea would grow from the same few.
    """
    most = context.profile.sources
    data, found = await lab_data(context, about), await context.search("search", about, limit=most + SPARE_PAPERS)
    if not found.passages:
        try:
            async with asyncio.timeout(WRITERS_PATIENCE_SECONDS):
                found = await context.search("search-online", about, among="online", limit=most + SPARE_PAPERS)
        except TimeoutError:
            found = await context.search("search-again", about, limit=most + SPARE_PAPERS)
    findings = sorted(context.briefing(), key=lambda finding: -coverage(about, f"{finding.objective} {finding.quote}"))
    briefed = [replace(shown([f.passage], f.quote, context)[0], remark=f.claim) for f in findings[: 2 * most]]
    chosen: dict[str, Source] = {}
    in_turn = filter(None, chain(*zip_longest(briefed, results_of(found.passages, about, context))))
    for source in sorted(in_turn, key=lambda source: source.passage.paper.id in used):
        chosen.setdefault(source.passage.paper.id, source)
    return [*data, *list(chosen.values())[:most]]
