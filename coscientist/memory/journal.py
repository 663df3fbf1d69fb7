"""Every attempt at a model call, written before it is sent. It is the record of spending, and what a resume replays."""

import time
from dataclasses import dataclass

from coscientist.domain.budget import Usage
from coscientist.domain.model import Outcome, Reply, Request
from coscientist.memory.database import StudyFile


@dataclass(frozen=True)
class StoredCall:
    id: int
    outcome: Outcome
    usage: Usage
    estimated: bool
    system: str
    user: str
    reply: str


@dataclass(frozen=True)
class CallTally:
    model: str
    outcome: Outcome
    detail: str
    count: int
    estimated: int


class Journal:
    def __init__(self, file: StudyFile, study: str) -> None:
        self._file = file
        self._study = study
        self.transaction = file.transaction

    def reserve(self, job: int, step: str, model: str, fingerprint: str, request: Request, worst: Usage) -> int:
        """The call counts at its worst case from now until it is settled, which after a crash is for good."""
        row = {"study": self._study, "job": job, "step": step, "model": model, "fingerprint": fingerprint}
        row |= {"started": time.time(), "outcome": Outcome.SENT, "estimated": True, **_columns(worst)}
        call = self._file.insert("calls", row)
        self._file.insert("prompts", {"call": call, "system": request.system, "user": request.user})
        return call

    def settle(self, call: int, reply: Reply, usage: Usage, estimated: bool) -> None:
        row: dict[str, object] = {
            "outcome": reply.outcome,
            "detail": reply.detail,
            "reply": reply.text,
            "p_first": reply.p_first,
        }
        row |= {"estimated": estimated, **_columns(usage)}
        assignments = ", ".join(f"{column} = ?" for column in row)
        sql = f"UPDATE calls SET {assignments}, seconds = ? - started WHERE id = ?"
        self._file.write(sql, *row.values(), time.time(), call)

    def mark_unsettled_lost(self) -> None:
        sql = "UPDATE calls SET outcome = ?, detail = 'the process ended' WHERE study = ? AND outcome = ?"
        self._file.write(sql, Outcome.LOST, self._study, Outcome.SENT)

    def replay(self, job: int, step: str, fingerprint: str) -> Reply | None:
        """This step's valid reply to the same request, or else a refusal of that request in any job."""
        sql = """SELECT reply, p_first, outcome FROM calls WHERE study = ? AND fingerprint = ?
                 AND (outcome = 'refused' OR (outcome = 'ok' AND job = ? AND step = ?)) ORDER BY outcome"""
        for row in self._file.rows(sql, self._study, fingerprint, job, step):
            return Reply(row["reply"], None, Outcome(row["outcome"]), p_first=row["p_first"])
        return None

    def usage(self) -> Usage:
        sql = """SELECT total(billed), total(input_tokens), total(output_tokens), total(cached_tokens), total(usd),
                 count(*) - count(usd) FROM calls WHERE study = ?"""
        calls, input, output, cached, usd, unpriced = self._file.rows(sql, self._study)[0]
        return Usage(
            calls=calls, input_tokens=input, output_tokens=output, cached_tokens=cached, usd=None if unpriced else usd
        )

    def unpriced_models(self) -> list[str]:
        sql = "SELECT DISTINCT model FROM calls WHERE study = ? AND usd IS NULL"
        return [row["model"] for row in self._file.rows(sql, self._study)]

    def price_unpriced(self, model: str, input_rate: float, output_rate: float) -> None:
        sql = """UPDATE calls SET usd = (input_tokens * ? + output_tokens * ?) / 1e6
                 WHERE study = ? AND model = ? AND usd IS NULL"""
        self._file.write(sql, input_rate, output_rate, self._study, model)

    def tallies(self) -> list[CallTally]:
        sql = """SELECT model, outcome, detail, count(*), sum(estimated) FROM calls WHERE study = ?
                 GROUP BY model, outcome, detail ORDER BY count(*) DESC"""
        return [CallTally(row[0], Outcome(row[1]), *row[2:]) for row in self._file.rows(sql, self._study)]

    def call(self, id: int) -> StoredCall:
        row = self._file.rows("SELECT * FROM calls JOIN prompts ON call = id WHERE id = ?", id)[0]
        usage = Usage(calls=row["billed"], **{name: row[name] for name in Usage.model_fields if name != "calls"})
        outcome = Outcome(row["outcome"])
        return StoredCall(id, outcome, usage, bool(row["estimated"]), row["system"], row["user"], row["reply"])


def _columns(usage: Usage) -> dict[str, object]:
    columns = usage.model_dump()
    return {"billed": columns.pop("calls"), **columns}
