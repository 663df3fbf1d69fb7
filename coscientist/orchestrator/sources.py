"""What a running study can search: its papers, the services that it names, and the lab's data."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from coscientist.domain.contract import Embeddings
from coscientist.domain.document import Document
from coscientist.domain.evidence import Among, Paper, Search
from coscientist.domain.goal import Goal
from coscientist.domain.settings import Settings
from coscientist.domain.text import counted, listed
from coscientist.literature.services import SERVICES
from coscientist.literature.services.base import SearchService
from coscientist.literature.services.online import Online
from coscientist.memory.database import StudyFile
from coscientist.memory.papers import Papers, text_digest
from coscientist.memory.search import Index, Scope
from coscientist.memory.tool_journal import ToolJournal
from coscientist.models.embeddings import name_of, query_vector, unit_vectors
from coscientist.orchestrator.importing import embed_missing

EARLIER_RESULTS = "the results of earlier online searches"


def scope_of(study: str, settings: Settings) -> Scope:
    return Scope(study, settings.library, settings.before)


def embed_sources(path: Path, study: str, settings: Settings, embeddings: Embeddings) -> None:
    """Before the run, since a new library takes minutes."""
    scope = scope_of(study, settings)
    with StudyFile(path) as file:
        for each in (scope, replace(scope, is_data=True)):
            embed_missing(Index(file, each, name_of(embeddings)), embeddings)


class Sources:
    def __init__(
        self,
        file: StudyFile,
        study: str,
        goal: Goal,
        settings: Settings,
        embeddings: Embeddings,
        warn: Callable[[str], None],
    ) -> None:
        self._file = file
        self._study = study
        self._settings = settings
        self._embeddings = embeddings
        self._warn = warn
        self._papers = Papers(file)
        scope = scope_of(study, settings)
        self._literature = Index(file, scope, name_of(embeddings))
        self._data = Index(file, replace(scope, is_data=True), name_of(embeddings))
        self._online = Online(settings.search, (*goal.private, *settings.private), ToolJournal(file, study), warn)
        self._services = [SERVICES[name].label for name in settings.search if issubclass(SERVICES[name], SearchService)]
        self._lock = asyncio.Lock()
        self._dated = f" from before {settings.before}" if settings.before else ""
        self._own_reach = self._describe_own()
        self.has_literature = bool(self._own_reach or self._services)
        self.has_data = bool(self._data.given())

    async def aclose(self) -> None:
        await self._online.aclose()

    def announce(self, notice: Callable[[str], None]) -> None:
        if undated := self._literature.undated():
            self._warn(
                f"{counted(undated, 'paper')} without a date cannot be shown to be early enough, and went unread."
            )
        if self.has_literature:
            notice(f"It searches {listed([*self._own_reach, *self._services])}.")
        elif self._settings.before and (self._settings.library or self._papers.any_given(self._study)):
            self._warn(f"No paper is known to be from before {self._settings.before}, so none was read.")
        elif self._settings.library:
            self._warn("The library is empty, so no paper was read; `coscientist papers add` fills it.")
        elif size := self._papers.library_size():
            notice(f"It was given none of the library's {counted(size, 'paper')}; --library would give it all of them.")

    def can_search(self, among: Among) -> bool:
        return self.has_data if among == "data" else self.has_literature

    async def search(self, query: str, among: Among, limit: int) -> Search:
        """What a service returns joins the study's papers, and is ranked together with them."""
        found = await self._online.search(query, self._settings.before) if among == "online" else {}
        self._keep([paper for papers in found.values() for paper in papers])
        index = self._data if among == "data" else self._literature
        async with self._lock:
            await self._bring_up_to_date(index)
            key = text_digest(f"query\0{query}")
            if (vector := index.vector(key)) is None:
                vector = await asyncio.to_thread(query_vector, self._embeddings, query)
                index.add_vectors({key: vector})
            passages = index.search(query, vector, limit)
        reach = ["the lab's data"] if among == "data" else [*self._own_reach, *(name + self._dated for name in found)]
        return Search(
            query=query,
            # The journal would otherwise hold each abstract twice.
            passages=tuple(
                p.model_copy(update={"paper": p.paper.model_copy(update={"abstract": ""})}) for p in passages
            ),
            reach=tuple(reach or [EARLIER_RESULTS] * bool(passages)),
            is_online=bool(found),
            sent=" ".join(self._online.keywords(query)) if found else "",
        )

    async def is_retracted(self, paper_id: str) -> bool:
        paper = self._papers.by_id(paper_id)
        if paper and paper.doi and not paper.retracted and await self._online.is_retracted(paper.doi):
            self._papers.mark_retracted(paper_id)
            return True
        return bool(paper and paper.retracted)

    def _describe_own(self) -> list[str]:
        given, by_title = self._literature.given(), self._literature.given_by_title()
        depth = f" ({by_title:,} by title only)" if by_title else ""
        return [f"your {counted(given, 'paper')}{self._dated}{depth}"] if given else []

    def _keep(self, papers: list[Paper]) -> None:
        if papers:
            with self._file.transaction():
                numbers = [self._papers.add(Document(paper), "online").number for paper in papers]
                self._papers.give(self._study, numbers, found_by_search=True)

    async def _bring_up_to_date(self, index: Index) -> None:
        if index.is_stale:
            # Another search can store more papers while these are being embedded.
            while texts := index.unembedded():
                vectors = await asyncio.to_thread(unit_vectors, self._embeddings, list(texts.values()))
                index.add_vectors(dict(zip(texts, vectors, strict=True)))
            index.refresh()
            self._own_reach = self._describe_own()
