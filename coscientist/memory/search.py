"""Hybrid search over the passages in one scope: FTS5's BM25 and embeddings, their scores fused."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from coscientist.domain.evidence import Paper, Passage
from coscientist.domain.words import content_words, searchable
from coscientist.memory.database import StudyFile
from coscientist.memory.papers import embedded_text

Vector = NDArray[np.float32]

MOST_QUERY_WORDS = 64
CANDIDATES = 1000
TITLE_WEIGHT = 2.0
WEIGHT_OF_WORDS = 0.5


@dataclass(frozen=True)
class Scope:
    """Which papers a search sees. Without a study it is the whole library."""

    study: str | None = None
    whole_library: bool = True
    before: str | None = None
    is_data: bool = False

    def condition(self, *, given_only: bool = False) -> tuple[str, list[object]]:
        own = f"number IN (SELECT paper FROM study_papers WHERE study = ? AND is_given >= {given_only:d})"
        if self.is_data:
            return f"shelf = 'data' AND {own}", [self.study]
        sql = f"shelf != 'data' AND ({own} OR (? AND shelf = 'library')) AND (? IS NULL OR latest_date < ?)"
        return sql, [self.study, self.whole_library, self.before, self.before]


class Index:
    """It holds the scope's vectors in memory. `refresh` takes in what has been stored since."""

    def __init__(self, file: StudyFile, scope: Scope, model: str) -> None:
        self.file = file
        self._scope = scope
        self._model = model
        self._refreshed_at: tuple[object, ...] = ()
        self._ids = self._papers = np.zeros(0, dtype=np.int64)
        self._vectors: Vector = np.zeros((0, 0), dtype=np.float32)

    def papers(self) -> list[Paper]:
        condition, values = self._scope.condition()
        rows = self.file.rows(f"SELECT body FROM papers WHERE {condition} ORDER BY number", *values)
        return [Paper.model_validate_json(row["body"]) for row in rows]

    def given(self) -> int:
        """How many papers in the scope are the user's own."""
        condition, values = self._scope.condition(given_only=True)
        return int(self.file.rows(f"SELECT count(*) FROM papers WHERE {condition}", *values)[0][0])

    def given_by_title(self) -> int:
        """How many of those have nothing but a title."""
        condition, values = self._scope.condition(given_only=True)
        sql = f"SELECT count(*) FROM papers WHERE {condition} AND json_extract(body, '$.depth') IS NULL"
        return int(self.file.rows(sql, *values)[0][0])

    def undated(self) -> int:
        """How many of the user's papers the date limit hides only because their date is unknown."""
        condition, values = replace(self._scope, before=None).condition(given_only=True)
        sql = f"SELECT count(*) FROM papers WHERE {condition} AND latest_date IS NULL"
        return int(self.file.rows(sql, *values)[0][0]) if self._scope.before else 0

    def unembedded(self) -> dict[bytes, str]:
        condition, values = self._scope.condition()
        sql = f"""SELECT digest, title, text FROM passages WHERE id IN (
                      SELECT passages.id FROM papers JOIN passages ON paper = number
                      WHERE {condition} AND digest NOT NULL AND NOT EXISTS
                      (SELECT 1 FROM embeddings e WHERE model = ? AND e.digest = passages.digest))"""
        rows = self.file.rows(sql, *values, self._model)
        return {row["digest"]: embedded_text(row["title"], row["text"]) for row in rows}

    def vector(self, digest: bytes) -> Vector | None:
        rows = self.file.rows("SELECT vector FROM embeddings WHERE model = ? AND digest = ?", self._model, digest)
        return np.frombuffer(rows[0][0], "<f2").astype(np.float32) if rows else None

    def add_vectors(self, vectors: Mapping[bytes, Vector]) -> None:
        with self.file.transaction():
            for digest, vector in vectors.items():
                row = {"model": self._model, "digest": digest, "vector": vector.astype("<f2").tobytes()}
                self.file.insert("embeddings", row, replace=True)

    @property
    def is_stale(self) -> bool:
        return self._state() != self._refreshed_at

    def _state(self) -> tuple[object, ...]:
        sql = """SELECT (SELECT max(id) FROM passages), (SELECT count(*) FROM study_papers WHERE study = ?),
                 (SELECT count(*) FROM papers WHERE shelf = 'online')"""
        return tuple(self.file.rows(sql, self._scope.study)[0])

    def refresh(self) -> None:
        self._refreshed_at = self._state()
        condition, values = self._scope.condition()
        sql = f"SELECT passages.id, paper, digest FROM papers JOIN passages ON paper = number WHERE {condition}"
        rows = self.file.rows(f"{sql} ORDER BY 1", *values)
        ids = np.array([row[0] for row in rows], dtype=np.int64)
        is_known = np.isin(ids, self._ids)
        new = {
            i: vector
            for i in np.flatnonzero(~is_known)
            if rows[i][2] and (vector := self.vector(rows[i][2])) is not None
        }
        vectors = np.zeros((len(ids), max([self._vectors.shape[1], *map(len, new.values())])), dtype=np.float32)
        vectors[is_known, : self._vectors.shape[1]] = self._vectors[np.searchsorted(self._ids, ids[is_known])]
        for position, vector in new.items():
            vectors[position] = vector
        self._ids, self._papers, self._vectors = ids, np.array([row[1] for row in rows], dtype=np.int64), vectors

    @property
    def is_empty(self) -> bool:
        return not len(self._ids)

    def search(self, query: str, vector: Vector, limit: int) -> list[Passage]:
        """The best passage of each paper, or any passages of the lab's data."""
        if self.is_empty:
            return []
        # Not a matrix product, which would wake BLAS threads that then spin.
        meaning = np.einsum("ij,j->i", self._vectors, vector) if self._vectors.size else np.zeros(len(self._ids))
        scores = WEIGHT_OF_WORDS * _scaled(self._word_scores(query)) + (1 - WEIGHT_OF_WORDS) * _scaled(meaning)
        found: dict[int, Passage] = {}
        for position in np.argsort(-scores, kind="stable"):
            key = int((self._ids if self._scope.is_data else self._papers)[position])
            if key not in found and (passage := self._passage(int(self._ids[position]))):
                found[key] = passage
                if len(found) == limit:
                    break
        return list(found.values())

    def _word_scores(self, query: str) -> NDArray[np.float64]:
        scores = np.zeros(len(self._ids))
        words = content_words(searchable(query))[:MOST_QUERY_WORDS] or re.findall(r"[^\W_]+", query)[:MOST_QUERY_WORDS]
        if words:
            # Quoted, so that nothing is read as syntax. "il-6" is sought as a phrase and in its parts.
            terms = dict.fromkeys([*words, *(part for word in words for part in word.split("-"))])
            sql = (
                f"SELECT rowid, -bm25(passage_words, {TITLE_WEIGHT}, 1) FROM passage_words WHERE passage_words MATCH ?"
            )
            rows = self.file.rows(sql, " OR ".join(f'"{term}"' for term in terms))
            ids = np.fromiter((row[0] for row in rows), np.int64, len(rows))
            in_scope = np.isin(ids, self._ids)
            scores[np.searchsorted(self._ids, ids[in_scope])] = np.fromiter((row[1] for row in rows), float)[in_scope]
        return scores

    def _passage(self, id: int) -> Passage | None:
        """None if another process has replaced it since the last refresh."""
        sql = "SELECT location, text, body FROM passages JOIN papers ON paper = number WHERE passages.id = ?"
        for row in self.file.rows(sql, id):
            return Passage(paper=Paper.model_validate_json(row["body"]), location=row["location"], text=row["text"])
        return None


def _scaled(scores: NDArray[np.floating]) -> NDArray[np.floating]:
    """The best is 1, and the last of the candidates 0."""
    last = max(0, len(scores) - CANDIDATES)
    floor = np.partition(scores, last)[last]
    scaled: NDArray[np.floating] = np.maximum(scores - floor, 0) / ((scores.max() - floor) or 1)
    return scaled
