"""The job table in memory: what has been given out, what is running, and what waits for room in the budget."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from coscientist.domain.contract import Job
from coscientist.memory.findings import StoredJob


class Board:
    def __init__(self, jobs: Sequence[StoredJob]) -> None:
        self.given: defaultdict[str, list[Job]] = defaultdict(list)
        # By agent, and by agent and kind.
        self.started: Counter[str | tuple[str, str]] = Counter()
        self.ended: Counter[str | tuple[str, str]] = Counter()
        self.calls: Counter[str] = Counter()
        self.failures_in_a_row: Counter[str] = Counter()
        # Not ended: running, or parked until the budget has room.
        self.open: dict[int, StoredJob] = {}
        self.parked: dict[int, StoredJob] = {}
        self._identities: set[tuple[str, str]] = set()
        for stored in jobs:
            self.add(stored)
            if stored.status != "pending":
                self.end(stored, failed=stored.status == "failed")
        self.failures_in_a_row.clear()

    def was_given(self, agent: str, job: Job) -> bool:
        return (agent, job.identity) in self._identities

    def add(self, stored: StoredJob) -> None:
        self._identities.add((stored.agent, stored.job.identity))
        self.given[stored.agent].append(stored.job)
        self.started.update([stored.agent, (stored.agent, stored.job.kind)])
        self.calls[stored.agent] += stored.job.calls
        self.open[stored.id] = stored

    def end(self, stored: StoredJob, *, failed: bool) -> None:
        del self.open[stored.id]
        self.ended.update([stored.agent, (stored.agent, stored.job.kind)])
        self.failures_in_a_row[stored.agent] = self.failures_in_a_row[stored.agent] + 1 if failed else 0

    def open_for(self, agent: str) -> int:
        return self.started[agent] - self.ended[agent]
