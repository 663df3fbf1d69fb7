"""A study's tool calls, which a resume replays, and its log of what was sent to literature services."""

import time
import zlib

from coscientist.domain.evidence import SentQuery
from coscientist.memory.database import StudyFile
from coscientist.memory.studies import now

CACHE_SECONDS = 7 * 24 * 3600


class ToolJournal:
    def __init__(self, file: StudyFile, study: str) -> None:
        self._file = file
        self._study = study

    def replay(self, job: int, step: str, tool: str, arguments: str) -> tuple[str, bool] | None:
        """The result, and whether it is a failure. The next prompt has it either way, and must not change."""
        sql = "SELECT result, failed FROM tool_calls WHERE job = ? AND step = ? AND tool = ? AND arguments = ?"
        return next(((row[0], bool(row[1])) for row in self._file.rows(sql, job, step, tool, arguments)), None)

    def record(self, job: int, step: str, tool: str, arguments: str, result: str, *, failed: bool) -> int:
        row = {"study": self._study, "job": job, "step": step, "tool": tool, "arguments": arguments, "result": result}
        return self._file.insert("tool_calls", row | {"failed": failed})

    def failures(self) -> list[tuple[str, int, str]]:
        """Each tool that has failed, how often, and its latest cause."""
        sql = "SELECT tool, count(*), result, max(id) FROM tool_calls WHERE study = ? AND failed GROUP BY tool"
        return [(row[0], row[1], row[2]) for row in self._file.rows(sql, self._study)]

    def log_query(self, service: str, query: str) -> int:
        row = {"study": self._study, "sent": now(), "service": service, "query": query, "outcome": "sent"}
        return self._file.insert("queries", row)

    def log_outcome(self, query: int, outcome: str) -> None:
        self._file.write("UPDATE queries SET outcome = ? WHERE id = ?", outcome, query)

    def queries(self) -> list[SentQuery]:
        sql = "SELECT sent, service, query, outcome FROM queries WHERE study = ? ORDER BY id"
        return [SentQuery(**row) for row in self._file.rows(sql, self._study)]

    def cached_reply(self, address: str) -> str | None:
        sql = "SELECT body FROM replies WHERE address = ? AND fetched > ?"
        rows = self._file.rows(sql, address, time.time() - CACHE_SECONDS)
        return zlib.decompress(rows[0][0]).decode() if rows else None

    def cache_reply(self, address: str, body: str) -> None:
        row = {"address": address, "fetched": time.time(), "body": zlib.compress(body.encode())}
        self._file.insert("replies", row, replace=True)
