"""One study's jobs and what they found."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from coscientist.domain.contract import Job, Result
from coscientist.domain.evidence import Citation
from coscientist.domain.records import Hypothesis, Match, Note, RatingPoint, Review
from coscientist.memory.database import StudyFile
from coscientist.memory.studies import now

GOAL_SUBJECT = "goal"


@dataclass(frozen=True)
class StoredJob:
    id: int
    agent: str
    job: Job
    # The id of the newest note when it was scheduled. Later ones would change its prompts on a resume.
    notes_seen: int
    status: Literal["pending", "done", "failed"] = "pending"
    error: str | None = None


class Findings:
    def __init__(self, file: StudyFile, study: str) -> None:
        self._file = file
        self._study = study
        self._version_seen: int | None = None

    def changed_elsewhere(self) -> bool:
        """Whether another connection has written to the file since this was last asked."""
        before, self._version_seen = self._version_seen, self._file.rows("PRAGMA data_version")[0][0]
        return bool(before != self._version_seen)

    def add_job(self, agent: str, job: Job, notes_seen: int) -> StoredJob:
        """A job that an earlier run left unfinished keeps its row, and with it its journalled calls."""
        sql = """INSERT INTO jobs (study, agent, identity, input, notes_seen) VALUES (?, ?, ?, ?, ?)
                 ON CONFLICT (study, agent, identity) DO UPDATE SET status = 'pending' RETURNING id, notes_seen"""
        ((id, notes_seen),) = self._file.rows(sql, self._study, agent, job.identity, job.model_dump_json(), notes_seen)
        return StoredJob(id, agent, job, notes_seen)

    def finish_job(self, job: int, hypotheses: Sequence[Hypothesis], result: Result) -> dict[int, Note]:
        """Stores the result and the done mark together. Returns the result's notes by id."""
        with self._file.transaction():
            for hypothesis in hypotheses:
                body = hypothesis.model_dump_json(exclude_defaults=True)
                self._insert("hypotheses", {"id": hypothesis.id, "job": job, "body": body})
            for review in result.reviews:
                self._insert("reviews", {"hypothesis": review.hypothesis, "job": job, "body": review.model_dump_json()})
            for id, citations in result.citations.items():
                for citation in citations:
                    self._insert("citations", {"hypothesis": id, "job": job, "body": citation.model_dump_json()})
            for match in result.matches:
                self.add_match(match, job)
            for id, reason in result.set_aside.items():
                self._file.write(
                    "UPDATE hypotheses SET set_aside = ? WHERE study = ? AND id = ?", reason, self._study, id
                )
            notes = {self.add_note(note, job): note for note in result.notes}
            self._file.write("UPDATE jobs SET status = 'done' WHERE id = ?", job)
        return notes

    def fail_job(self, job: int, error: str) -> None:
        self._file.write("UPDATE jobs SET status = 'failed', error = ? WHERE id = ?", error, job)

    def add_match(self, match: Match, job: int | None = None) -> None:
        self._insert(
            "matches", {**match.model_dump(), "debate": json.dumps(match.debate), "job": job, "created": now()}
        )

    def add_note(self, note: Note, job: int | None = None) -> int:
        return self._insert("notes", {"job": job, "kind": note.kind, "text": note.text})

    def add_vectors(self, vectors: Mapping[str, NDArray[np.float32]]) -> None:
        for subject, vector in vectors.items():
            self._insert("vectors", {"subject": subject, "vector": vector.astype("<f4").tobytes()})

    def add_rating_point(self, point: RatingPoint) -> None:
        self._file.insert("rating_history", {"study": self._study, **point.model_dump()}, replace=True)

    def jobs(self) -> list[StoredJob]:
        return [
            StoredJob(
                r["id"], r["agent"], Job.model_validate_json(r["input"]), r["notes_seen"], r["status"], r["error"]
            )
            for r in self._select("jobs")
        ]

    def hypotheses(self) -> dict[str, Hypothesis]:
        """By id, oldest first, with their reviews and citations."""
        found = {row["id"]: Hypothesis.model_validate_json(row["body"]) for row in self._select("hypotheses")}
        for row in self._select("reviews"):
            found[row["hypothesis"]] = found[row["hypothesis"]].reviewed(Review.model_validate_json(row["body"]))
        for row in self._select("citations"):
            found[row["hypothesis"]] = found[row["hypothesis"]].citing(Citation.model_validate_json(row["body"]))
        return found

    def set_aside(self) -> dict[str, str]:
        return {row["id"]: row["set_aside"] for row in self._select("hypotheses", "set_aside IS NOT NULL")}

    def matches(self) -> list[Match]:
        return [_match(row) for row in self._select("matches")]

    def votes(self, after: int = 0) -> dict[int, Match]:
        """Verdicts that people have added, by id."""
        return {row["id"]: _match(row) for row in self._select("matches", "job IS NULL AND id > ?", after)}

    def notes(self, after: int = 0) -> dict[int, Note]:
        return {row["id"]: Note(kind=row["kind"], text=row["text"]) for row in self._select("notes", "id > ?", after)}

    def vectors(self) -> dict[str, NDArray[np.float32]]:
        return {row["subject"]: np.frombuffer(row["vector"], "<f4") for row in self._select("vectors")}

    def rating_history(self) -> list[RatingPoint]:
        return [RatingPoint(**{k: row[k] for k in RatingPoint.model_fields}) for row in self._select("rating_history")]

    def _insert(self, table: str, row: Mapping[str, object]) -> int:
        return self._file.insert(table, {"study": self._study, **row})

    def _select(self, table: str, condition: str = "1", *parameters: object) -> list[Any]:
        sql = f"SELECT * FROM {table} WHERE study = ? AND {condition} ORDER BY rowid"
        return self._file.rows(sql, self._study, *parameters)


def _match(row: Any) -> Match:
    return Match(**{name: row[name] for name in Match.model_fields} | {"debate": json.loads(row["debate"])})
