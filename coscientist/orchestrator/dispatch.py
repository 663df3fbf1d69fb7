"""Fills every free slot with the job that the policy wants most and the budget admits."""

from collections.abc import Iterable, Iterator, Mapping

from coscientist.agents.meta_review import CRITIQUE_JOB
from coscientist.agents.team import Schedule
from coscientist.domain.contract import BUILT_IN_AGENTS, META_REVIEW, PROXIMITY, RANKING, Job
from coscientist.domain.settings import StopReason
from coscientist.memory.findings import Findings, StoredJob
from coscientist.orchestrator.board import Board
from coscientist.orchestrator.costs import Duty
from coscientist.orchestrator.crew import Crew
from coscientist.orchestrator.ledger import Ledger
from coscientist.orchestrator.policy import decide
from coscientist.orchestrator.pool import Pool
from coscientist.orchestrator.reporter import Reporter
from coscientist.orchestrator.reserve import Reserve
from coscientist.orchestrator.state import LiveState

# Added agents go first while they have had less than this share of the jobs, and last after that.
ADDED_AGENTS_SHARE = 0.3


class Dispatcher:
    def __init__(
        self,
        schedules: Mapping[str, Schedule],
        state: LiveState,
        pool: Pool,
        board: Board,
        crew: Crew,
        reserve: Reserve,
        ledger: Ledger,
        findings: Findings,
        reporter: Reporter,
        slots: int,
    ) -> None:
        self.stop_reason: StopReason = "budget"
        # Agents that get no more jobs in this run.
        self.benched: set[str] = set()
        self._schedules = schedules
        self._state = state
        self._pool = pool
        self._board = board
        self._crew = crew
        self._reserve = reserve
        self._ledger = ledger
        self._findings = findings
        self._reporter = reporter
        self._slots = slots
        self._added = [name for name in schedules if name not in BUILT_IN_AGENTS]
        self._ended_at_last_retry = -1

    def resume_open_jobs(self) -> None:
        for stored in list(self._board.open.values()):
            self._start(stored, self._reserve.duty_of(stored.agent, stored.job))

    def fill(self) -> None:
        while self._start_next():
            pass
        if not self._crew.running and not self._state.closing and not self._retry_parked():
            self._begin_closing()
            self.fill()

    def _start_next(self) -> bool:
        running = self._crew.running.values()
        # A screen seldom calls a model, so it takes no slot. With one slot it does, which makes a run repeatable.
        free = self._slots - sum(job.stored.agent != PROXIMITY or self._slots == 1 for job in running)
        if free <= 0 and not (self._slots > 1 and len(self._pool.awaiting_screen) > self._board.open_for(PROXIMITY)):
            return False
        self._state.calls_left = self._ledger.calls_left(self._slots) - sum(job.open_calls for job in running)
        wanted = self._wanted() if free > 0 else [PROXIMITY]
        committed = self._reserve.committed((job.stored.agent, job.open_calls) for job in running if not job.duty)
        self._state.room_for_verdicts = self._reserve.room_for_verdicts(committed)
        held_back = False
        for agent, job in self._offers(wanted):
            duty = self._reserve.duty_of(agent, job)
            if self._state.closing and agent == RANKING and duty is not Duty.PLACE:
                continue
            if self._reserve.admits(agent, job, committed, self._state.calls_left):
                stored = self._findings.add_job(agent, job, self._pool.last_note)
                self._board.add(stored)
                self._start(stored, duty)
                return True
            held_back = True
        if held_back and not self._state.closing and self.stop_reason != "settled":
            self.stop_reason = "budget"
        return False

    def _wanted(self) -> list[str]:
        if self._state.closing:
            return self._wanted_to_close()
        stats = self._state.statistics(self._slots, len(self._crew.running), self.benched)
        decision = decide(stats)
        self._state.review_depth = decision.review_depth
        self.stop_reason = decision.stop_reason
        if not stats.has_plan:
            return list(decision.agents)
        added = sorted(self._added, key=self._board.started.__getitem__)
        jobs = sum(map(len, self._board.given.values()))
        within_share = sum(self._board.started[name] for name in added) <= ADDED_AGENTS_SHARE * jobs
        return [*added, *decision.agents] if within_share else [*decision.agents, *added]

    def _wanted_to_close(self) -> list[str]:
        tournament = self._pool.tournament
        unplaced = not all(map(tournament.has_match, tournament.unplayed))
        can_sum_up = tournament.verdicts and not self._crew.running and not self._overview_is_open()
        if can_sum_up:
            # The overview must see the table that the report will show.
            tournament.refit_in_full()
        return [RANKING] * (unplaced and not self._board.failures_in_a_row[RANKING] > 2) + [META_REVIEW] * bool(
            can_sum_up
        )

    def _overview_is_open(self) -> bool:
        parked = self._board.parked.values()
        return any(self._reserve.duty_of(stored.agent, stored.job) is Duty.OVERVIEW for stored in parked)

    def _offers(self, agents: Iterable[str]) -> Iterator[tuple[str, Job]]:
        """Each agent's first job that it has not had before."""
        for agent in agents:
            if agent in self.benched:
                continue
            try:
                job = next(
                    (j for j in self._schedules[agent](self._state) if not self._board.was_given(agent, j)), None
                )
            except Exception as error:
                if agent in BUILT_IN_AGENTS:
                    raise
                self.benched.add(agent)
                self._reporter.warn(f"The agent {agent!r} was left out, because its schedule raised {error!r}.")
                continue
            if job:
                yield agent, self._state.with_tool_choice(agent, job)

    def _start(self, stored: StoredJob, duty: Duty | None) -> None:
        self._pool.begin(stored)
        if (stored.agent, stored.job.kind) == (META_REVIEW, CRITIQUE_JOB):
            self._state.note_critique()
        self._crew.start(stored, duty)
        self._reporter.emit("job", f"{stored.agent}: {stored.job.kind}", stored.job.hypotheses)

    def _retry_parked(self) -> bool:
        """Jobs that ended since may have left room, by costing less than was kept for them."""
        ended = self._board.ended.total()
        if not self._board.parked or ended == self._ended_at_last_retry or self._ledger.seconds_left <= 0:
            return False
        self._ended_at_last_retry = ended
        self._board.parked.clear()
        self.resume_open_jobs()
        return True

    def _begin_closing(self) -> None:
        self._state.closing = True
        if self._board.parked:
            self.stop_reason = "budget"
        # What the budget could not review is still ranked, and the export says so.
        for id in [*self._pool.awaiting_screen, *self._pool.awaiting_review]:
            self._pool.admit(id)
