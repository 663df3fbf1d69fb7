"""Progress on stderr: a live display in a terminal, and plain lines when piped."""

import time
from collections.abc import Iterable
from contextlib import closing, suppress

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from coscientist.cli.terminal import console, leaderboard, print_report
from coscientist.domain.budget import Budget
from coscientist.domain.errors import RunError
from coscientist.domain.events import Event
from coscientist.domain.text import one_line
from coscientist.study import Study


def run_and_show(study: Study, budget: Budget, as_json: bool) -> None:
    errors = console(stderr=True)
    if imported := str(study.imported):
        print(imported, file=errors.file, flush=True)
    try:
        with closing(study.stream(budget)) as events:
            (_live if errors.is_terminal else _plain)(events, errors)
    except RunError:
        with suppress(RunError):
            if as_json:
                print_report(study.report(), as_json)
        raise
    print_report(study.report(), as_json)


def _plain(events: Iterable[Event], errors: Console) -> None:
    for event in events:
        if event.kind != "job":
            # Not through rich, which takes longer over a line than the supervisor does over a job.
            print(f"[{event.usage.calls:>4} calls] {_line(event)}", file=errors.file, flush=True)


def _live(events: Iterable[Event], errors: Console) -> None:
    view = _View()
    live = Live(view, console=errors, refresh_per_second=2, transient=True)
    try:
        for event in events:
            view.event = event
            # Not before the first event, or it would draw over the download's progress bars.
            live.start()
            if event.kind not in ("job", "review", "match"):
                errors.print(_line(event), style="yellow" if event.kind == "warning" else "dim")
    finally:
        live.stop()


class _View:
    def __init__(self) -> None:
        self.event: Event | None = None
        self._started = time.monotonic()

    def __rich__(self) -> Group:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        if self.event is None:
            return Group()
        working = ", ".join(f"{agent} {count}" for agent, count in self.event.in_flight.items())
        board: list[RenderableType] = [leaderboard(self.event.leaders, live=True), ""] if self.event.leaders else []
        spend = Text(f"Spent:   {self.event.usage}, {minutes}:{seconds:02}")
        return Group("", *board, Text(f"Working: {working}"), spend)


def _line(event: Event) -> str:
    return ("Warning: " if event.kind == "warning" else "") + one_line(event.message, 400)
