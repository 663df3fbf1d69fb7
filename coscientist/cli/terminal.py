"""Results in the terminal. Users' and models' text is never read as markup."""

import sys
from collections.abc import Sequence

import click
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from coscientist.domain.records import Hypothesis
from coscientist.domain.text import one_line
from coscientist.report import export
from coscientist.report.document import Report, SetAside
from coscientist.report.phrases import details, interval, papers_of, standing_of_study

WIDTH = 110
MOST_ROWS = 20


def console(*, stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=WIDTH if piped else None)


def leaderboard(hypotheses: Sequence[Hypothesis], *, live: bool = False) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in ("#", "Id", "Elo", *(() if live else ("90% interval", "Best")), "Matches"):
        table.add_column(heading, justify="left" if heading == "Id" else "right", min_width=len(heading), no_wrap=True)
    table.add_column("Hypothesis", ratio=1, no_wrap=live)
    table.expand = live
    for h in hypotheses:
        certainty = () if live else (interval(h), f"{h.p_best:.0%}")
        rank, elo = (str(h.rank), f"{h.elo:.0f}") if h.matches else ("", "new")
        table.add_row(rank, h.id, elo, *certainty, str(h.matches), one_line(h.title))
    return table


def print_report(report: Report, as_json: bool) -> None:
    if as_json:
        click.echo(export.as_json(report), nl=False)
        return
    out = console()
    out.print(one_line(report.study.goal, 300), style="bold", end="\n\n")
    if report.hypotheses:
        out.print(leaderboard(report.hypotheses[:MOST_ROWS]))
        if len(report.hypotheses) > MOST_ROWS:
            out.print(f"and {len(report.hypotheses) - MOST_ROWS} more, which the export has.")
    _section(out, "How sure is this?", report.confidence.summary)
    by_id = {hypothesis.id: hypothesis for hypothesis in report.hypotheses}
    for id in report.shortlist:
        _section(out, f"Shortlist: {id}, {one_line(by_id[id].title)}", *_fields(by_id[id], report))
    _section(out, "Overview", *filter(None, report.overview.splitlines()))
    _section(out, "Set aside", *(f"{h.id} {one_line(h.title)}. {h.reason}" for h in report.set_aside[:MOST_ROWS]))
    _section(out, "Warnings", *(f"- {warning}" for warning in report.warnings), style="bold yellow")
    out.print(f"\n{standing_of_study(report)}")
    out.print(
        "Next: `coscientist show H1`, `coscientist export -o FILE.md`, or `coscientist resume` with a higher limit."
    )


def print_hypothesis(hypothesis: Hypothesis, report: Report) -> None:
    out = console()
    if isinstance(hypothesis, SetAside):
        standing = f"Set aside. {hypothesis.reason}"
    else:
        standing = f"Rank {hypothesis.rank}, Elo {hypothesis.elo:.0f} (90% interval {interval(hypothesis)})"
    _section(out, f"{hypothesis.id}, {one_line(hypothesis.title)}", standing, *_fields(hypothesis, report))
    _section(out, "Searches", *hypothesis.novelty.searches)
    lines = [
        f"{match.first} (a) against {match.second} (b): {match.p_first:.0%} for {match.first}. {match.reason}"
        for match in report.matches
        if hypothesis.id in (match.first, match.second)
    ]
    _section(out, "Matches", *lines)


def _fields(hypothesis: Hypothesis, report: Report) -> list[str]:
    return [hypothesis.statement, *(f"{label}: {text}" for label, text in details(hypothesis, papers_of(report)))]


def _section(out: Console, heading: str, *paragraphs: str, style: str = "bold") -> None:
    if paragraphs:
        out.print(f"\n{heading}", style=style)
        for paragraph in paragraphs:
            out.print(Padding(one_line(paragraph), (0, 0, 0, 2), expand=False))
