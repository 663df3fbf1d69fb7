"""The closing reserve: what the study still owes a usable result, and which jobs may start beside it."""

from collections.abc import Iterable

from coscientist.agents.meta_review import CRITIQUE_JOB, OVERVIEW_JOB
from coscientist.domain.contract import (
    CITATION,
    EVOLUTION,
    META_REVIEW,
    RANKING,
    REFLECTION,
    SUPERVISOR,
    WRITERS,
    Job,
)
from coscientist.orchestrator.board import Board
from coscientist.orchestrator.costs import Cost, Duty, Tariff
from coscientist.orchestrator.ledger import Ledger
from coscientist.orchestrator.pool import Pool

_PRICED_LIKE = {REFLECTION: Duty.REVIEW, RANKING: Duty.PLACE, META_REVIEW: Duty.CRITIQUE, CITATION: Duty.REVIEW}


class Reserve:
    def __init__(self, pool: Pool, board: Board, ledger: Ledger, tariff: Tariff) -> None:
        self._pool = pool
        self._board = board
        self._ledger = ledger
        self._tariff = tariff

    def duty_of(self, agent: str, job: Job) -> Duty | None:
        """The part of the reserve that is this job's to spend. Most jobs have none."""
        pool = self._pool
        if agent == SUPERVISOR:
            return Duty.PLAN
        if agent == META_REVIEW:
            first_critique = not self._board.ended[META_REVIEW, CRITIQUE_JOB]
            return Duty.OVERVIEW if job.kind == OVERVIEW_JOB else Duty.CRITIQUE if first_critique else None
        if agent == RANKING and any(id in pool.tournament.unplayed for id in job.hypotheses):
            return Duty.PLACE
        if agent == REFLECTION and any(id in pool.awaiting_review for id in job.hypotheses):
            return Duty.REVIEW
        if agent == EVOLUTION:
            return Duty.WRITE if self._writes_owed() and not self._board.open_for(agent) else None
        if agent in WRITERS:
            return Duty.WRITE if self._writes_owed() > self._child_owed() + self._writing() else None
        return None

    def kept_back(self, duty: Duty | None) -> Cost:
        """All of the reserve but the caller's own part."""
        owed = self._owed()
        return self._tariff.of_duties({each: max(0, count - (each is duty)) for each, count in owed.items()})

    def kept_back_at_least(self, duty: Duty) -> Cost:
        """Faults can overdraw the reserve. Then a call yields only to those that matter more."""
        # Until there is a ranking, all that matters more is to get one.
        vital = set(Duty) if self._pool.tournament.verdicts else {Duty.WRITE, Duty.PLACE}
        return self._tariff.of_duties({each: n for each, n in self._owed().items() if each > duty and each in vital})

    def committed(self, running: Iterable[tuple[str, int]]) -> Cost:
        """The reserve, and the worst case of the running jobs without a duty, given as agent and open calls."""
        return sum((self._worst(*work) for work in running), self.kept_back(None))

    def room_for_verdicts(self, committed: Cost) -> float:
        # A newcomer's first verdict is already in the reserve.
        own = bool(self._pool.tournament.unplayed)
        return self._ledger.times_that_fit(self._tariff.of_duty(Duty.PLACE), beside=committed) + own

    def admits(self, agent: str, job: Job, committed: Cost, calls_left: float) -> bool:
        """Whether the job fits the budget at its worst."""
        if duty := self.duty_of(agent, job):
            return self._ledger.has_room_for(self._tariff.of_duty(duty) + self.kept_back_at_least(duty))
        if not job.calls:
            return True
        if self._board.parked or calls_left < job.calls:
            return False
        needed = committed + self._worst(agent, job.calls)
        if agent in WRITERS:
            needed += self._tariff.of_duties({Duty.REVIEW: 1, Duty.PLACE: 1})
        return self._ledger.has_room_for(needed)

    def _worst(self, agent: str, calls: int) -> Cost:
        return self._tariff.of_duty(_PRICED_LIKE.get(agent, Duty.WRITE)) * calls

    def _writing(self) -> int:
        return sum(self._board.open_for(agent) for agent in WRITERS)

    def _child_owed(self) -> int:
        return int(not self._board.ended[EVOLUTION])

    def _writes_owed(self) -> int:
        return max(2 - len(self._pool.hypotheses) + len(self._pool.set_aside), self._child_owed())

    def _owed(self) -> dict[Duty, int]:
        pool, board = self._pool, self._board
        to_come = max(self._writes_owed(), self._writing() + (not board.started[EVOLUTION]))
        unreviewed = to_come + len(pool.awaiting_screen) + len(pool.awaiting_review)
        return {
            Duty.PLAN: not board.ended[SUPERVISOR],
            Duty.CRITIQUE: not board.ended[META_REVIEW, CRITIQUE_JOB],
            Duty.WRITE: self._writes_owed(),
            Duty.REVIEW: unreviewed,
            Duty.PLACE: unreviewed + len(pool.tournament.unplayed),
            Duty.OVERVIEW: 1,
        }
