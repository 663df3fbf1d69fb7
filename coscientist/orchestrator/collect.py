"""Commits finished jobs, takes in what people add from outside, and keeps the ratings fitted."""

import asyncio
from statistics import fmean

from coscientist.domain.contract import GENERATION, PROXIMITY, RANKING, REFLECTION, Result
from coscientist.domain.errors import BudgetSpent, NoAnswer, RunError
from coscientist.domain.records import RatingPoint
from coscientist.domain.text import one_line
from coscientist.memory.findings import Findings, StoredJob
from coscientist.orchestrator.board import Board, judge_of
from coscientist.orchestrator.crew import Crew
from coscientist.orchestrator.ledger import Ledger
from coscientist.orchestrator.pool import BadResult, Pool
from coscientist.orchestrator.reporter import Reporter
from coscientist.orchestrator.state import LiveState
from coscientist.tournament.fit import Ratings

FAILURES_IN_A_ROW = 6
JUDGE_FAILURES_IN_A_ROW = 3
# With these failing there can be no result, so the run stops. Any other agent is left out and the run goes on.
INDISPENSABLE = (GENERATION, REFLECTION, RANKING)
# A larger pool is refitted in a thread, so that calls in flight are never kept waiting.
LARGEST_INLINE_REFIT = 100


class Collector:
    def __init__(
        self,
        state: LiveState,
        pool: Pool,
        board: Board,
        crew: Crew,
        ledger: Ledger,
        findings: Findings,
        reporter: Reporter,
        benched: set[str],
    ) -> None:
        self._state = state
        self._pool = pool
        self._board = board
        self._crew = crew
        self._ledger = ledger
        self._findings = findings
        self._reporter = reporter
        self._benched = benched
        self._refit: asyncio.Future[tuple[Ratings, int]] | None = None
        self._last_vote = max(findings.votes(), default=0)
        self._last_note_read = pool.last_note

    def collect(self, task: "asyncio.Task[Result]") -> None:
        stored = self._crew.running.pop(task).stored
        new: list[str] = []
        try:
            if task.cancelled() or isinstance(error := task.exception(), BudgetSpent):
                self._board.parked[stored.id] = stored
            elif isinstance(error, RunError):
                raise error
            elif error:
                self._fail(stored, error)
            else:
                new = self._commit(stored, task.result())
        finally:
            self._crew.close_span(stored, new)

    def read_inbox(self) -> None:
        """Directives and votes, which another process may have added."""
        if not self._findings.changed_elsewhere():
            return
        notes = self._findings.notes(after=self._last_note_read)
        self._pool.add_notes(notes)
        self._last_note_read = max(notes, default=self._last_note_read)
        for id, vote in self._findings.votes(after=self._last_vote).items():
            self._last_vote = id
            self._pool.tournament.record(vote)

    def keep_fitted(self) -> None:
        tournament = self._pool.tournament
        if self._refit and self._refit.done():
            self._adopt(*self._refit.result())
            self._refit = None
        if not self._refit and tournament.refit_due:
            if len(tournament.players) <= LARGEST_INLINE_REFIT:
                self._adopt(*tournament.refit_task()())
            else:
                self._refit = asyncio.get_running_loop().run_in_executor(None, tournament.refit_task())

    def _adopt(self, ratings: Ratings, verdicts: int) -> None:
        self._pool.tournament.adopt(ratings, verdicts)
        self._state.take_stock()
        if elos := [leader.elo for leader in self._pool.leaders(10) if leader.matches]:
            spent, size = self._ledger.spent, self._pool.tournament.size
            self._findings.add_rating_point(
                RatingPoint(
                    calls=spent.calls, tokens=spent.tokens, hypotheses=size, best_elo=elos[0], top10_elo=fmean(elos)
                )
            )

    def _commit(self, stored: StoredJob, returned: object) -> list[str]:
        try:
            hypotheses, result = self._pool.prepare(stored, returned)
        except BadResult as error:
            self._fail(stored, error)
            return []
        self._pool.add_notes(self._findings.finish_job(stored.id, hypotheses, result))
        self._pool.apply(hypotheses, result)
        self._end(stored, failed=False)
        self._reporter.announce(hypotheses, result)
        return [hypothesis.id for hypothesis in hypotheses]

    def _fail(self, stored: StoredJob, error: BaseException) -> None:
        cause = one_line(
            str(error) if isinstance(error, NoAnswer | BadResult) else f"{type(error).__name__}: {error}", 400
        )
        self._findings.fail_job(stored.id, cause)
        self._end(stored, failed=True)
        self._reporter.notice(f"A {stored.agent} job failed: {cause}")
        judge, judges = judge_of(stored) or "", self._state.judges
        if judge in judges and len(judges) > 1 and self._board.failures_in_a_row[judge] >= JUDGE_FAILURES_IN_A_ROW:
            judges.remove(judge)
            self._board.failures_in_a_row[RANKING] = 0
            self._reporter.warn(f"The judge {judge} kept failing, so the run went on without it.")
        if stored.agent != PROXIMITY and self._board.failures_in_a_row[stored.agent] == FAILURES_IN_A_ROW:
            problem = f"{FAILURES_IN_A_ROW} {stored.agent} jobs failed in a row"
            if stored.agent in INDISPENSABLE:
                raise RunError(f"{problem}, the last because {cause}; fix that or choose another model, then resume.")
            self._benched.add(stored.agent)
            self._reporter.warn(f"{problem}, so the run went on without that agent.")

    def _end(self, stored: StoredJob, *, failed: bool) -> None:
        self._board.end(stored, failed=failed)
        self._pool.end(stored)
