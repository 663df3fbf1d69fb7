"""Tells the run's listener what is happening, and keeps the warnings."""

import time
from collections.abc import Callable, Mapping, Sequence

from coscientist.domain.contract import Result
from coscientist.domain.events import Event, EventKind
from coscientist.domain.records import WARNING, Hypothesis, Note
from coscientist.memory.findings import Findings
from coscientist.orchestrator.ledger import Ledger
from coscientist.orchestrator.pool import Pool

LEADERS_SHOWN = 10
LEADERS_EVERY_SECONDS = 0.25
Listener = Callable[[Event], None]


class Reporter:
    def __init__(self, listener: Listener | None, pool: Pool, ledger: Ledger, findings: Findings) -> None:
        self.in_flight: Callable[[], Mapping[str, int]] = dict
        self._listener = listener
        self._pool = pool
        self._ledger = ledger
        self._findings = findings
        self._next_leaders = 0.0
        self._warned = set(pool.notes(WARNING))
        self._leaders = tuple(pool.leaders(LEADERS_SHOWN))

    def emit(self, kind: EventKind, message: str, hypotheses: Sequence[str] = ()) -> None:
        if kind == "finished":
            self._leaders = tuple(self._pool.leaders(LEADERS_SHOWN))
        if self._listener:
            self._listener(Event(kind, message, tuple(hypotheses), self._ledger.spent, self.in_flight(), self._leaders))

    def notice(self, message: str) -> None:
        self.emit("notice", message)

    def warn(self, message: str) -> None:
        """Once for each study. It is stored, so that every export repeats it."""
        if message not in self._warned:
            self._warned.add(message)
            self._findings.add_note(Note(kind=WARNING, text=message))
            self.emit("warning", message)

    def announce(self, hypotheses: Sequence[Hypothesis], result: Result) -> None:
        if not self._listener:
            return
        changed = result.matches or result.reviews or result.set_aside
        if changed and (len(self._pool.hypotheses) <= 2 * LEADERS_SHOWN or time.monotonic() > self._next_leaders):
            self._next_leaders = time.monotonic() + LEADERS_EVERY_SECONDS
            self._leaders = tuple(self._pool.leaders(LEADERS_SHOWN))
        for new in hypotheses:
            source = f" from {' and '.join(new.parents)}" if new.parents else ""
            self.emit("hypothesis", f"{new.id} ({new.origin.agent}{source}): {new.title}", [new.id])
        for review in result.reviews:
            verdict = f": {review.verdict}" if review.verdict else ""
            self.emit("review", f"{review.hypothesis} reviewed{verdict}", [review.hypothesis])
        for match in result.matches:
            pair = (match.first, match.second)
            self.emit("match", f"{match.first} against {match.second}: {match.p_first:.0%} for {match.first}", pair)
        for id, reason in result.set_aside.items():
            self.emit("set_aside", f"{id} set aside. {reason}", [id])
        for note in result.notes:
            if note.kind == WARNING:
                self.emit("warning", note.text)
