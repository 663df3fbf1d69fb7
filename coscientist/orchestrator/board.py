"""The job table in memory: what has been given out, what is running, and what waits for room in the budget."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from coscientist.agents.meta_review import OVERVIEW_JOB
from coscientist.agents.ranking import pairing_of
from coscientist.agents.reflection import FIRST_REVIEW
from coscientist.domain.contract import CITATION, META_REVIEW, RANKING, REFLECTION, SUPERVISOR, Job
from coscientist.memory.findings import StoredJob


def carried_over(jobs: Sequence[StoredJob]) -> list[StoredJob]:
    """Earlier runs' jobs as this run takes them up.

    A failed plan, first review or citation check gets another try. An unfinished overview waits for this run's end.
    """

    def deserves_another_try(stored: StoredJob) -> bool:
        is_needed = stored.agent in (SUPERVISOR, CITATION) or (stored.agent, stored.job.kind) == (
            REFLECTION,
            FIRST_REVIEW,
        )
        return is_needed and stored.status == "failed"

    return [
        replace(stored, status="pending") if deserves_another_try(stored) else stored
        for stored in jobs
        if stored.status == "done" or (stored.agent, stored.job.kind) != (META_REVIEW, OVERVIEW_JOB)
    ]


def judge_of(stored: StoredJob) -> str | None:
    pairing = pairing_of(stored.job) if stored.agent == RANKING else None
    return pairing.judge if pairing else None


class Board:
    def __init__(self, jobs: Sequence[StoredJob]) -> None:
        self.given: defaultdict[str, list[Job]] = defaultdict(list)
        # By agent, and by agent and kind.
        self.started: Counter[str | tuple[str, str]] = Counter()
        self.ended: Counter[str | tuple[str, str]] = Counter()
        self.calls: Counter[str] = Counter()
        # By agent, and by judge.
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
        for name in {stored.agent, judge_of(stored) or stored.agent}:
            self.failures_in_a_row[name] = self.failures_in_a_row[name] + 1 if failed else 0

    def open_for(self, agent: str) -> int:
        return self.started[agent] - self.ended[agent]
