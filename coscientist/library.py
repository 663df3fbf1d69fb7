"""The papers in a study file, apart from any study."""

import os
from functools import cached_property

from coscientist.domain.contract import Embeddings
from coscientist.domain.errors import InputError
from coscientist.domain.evidence import Paper, Passage
from coscientist.domain.text import one_line
from coscientist.literature.readers.walk import Paths
from coscientist.memory.database import StudyFile, study_file_path
from coscientist.memory.search import Index, Scope
from coscientist.memory.studies import find_study
from coscientist.models.embeddings import MiniLM, name_of, query_vector
from coscientist.orchestrator.importing import Imported, Intake, embed_missing
from coscientist.orchestrator.sources import scope_of

LONGEST_QUERY = 2000


class Library:
    """With `study` it holds what that study sees, and what is added is given to that study too."""

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        study: str | None = None,
        embeddings: Embeddings | None = None,
    ) -> None:
        self.path = study_file_path(db)
        self._given_embeddings = embeddings
        self._scope = Scope()
        self._index: Index | None = None
        if study is not None:
            with StudyFile(self.path) as file:
                record = find_study(file, study)
            self._scope = scope_of(record.id, record.settings)

    def add(self, papers: Paths) -> Imported:
        """Imports files and folders. What cannot be read is named in `problems`, and the rest is imported."""
        intake = Intake.read(papers)
        with StudyFile(self.path, create=True) as file:
            imported = intake.store(file, self._scope.study)
            embed_missing(self._index_in(file), self._embeddings)
        return imported

    def papers(self) -> list[Paper]:
        """In the order that they were added."""
        with StudyFile(self.path) as file:
            return self._index_in(file).papers()

    def search(self, query: str, limit: int = 10) -> list[Passage]:
        """The best passage of each of the best papers. Any text is a valid query."""
        if limit < 1:
            raise InputError(f"A search cannot be limited to {limit} papers; ask for 1 or more.")
        query = one_line(query)[:LONGEST_QUERY]
        with StudyFile(self.path) as file:
            index = self._index_in(file)
            if index.is_stale:
                if index.unembedded():
                    embed_missing(index, self._embeddings)
                index.refresh()
            return (
                index.search(query, query_vector(self._embeddings, query), limit)
                if query and not index.is_empty
                else []
            )

    @cached_property
    def _embeddings(self) -> Embeddings:
        return self._given_embeddings or MiniLM()

    def _index_in(self, file: StudyFile) -> Index:
        """The vectors stay in memory between calls, and the file stays closed."""
        self._index = self._index or Index(file, self._scope, name_of(self._given_embeddings))
        self._index.file = file
        return self._index
