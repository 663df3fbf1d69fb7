"""The Markdown export."""

import re
from collections.abc import Iterator, Mapping

from coscientist.domain.evidence import Paper
from coscientist.domain.records import Hypothesis
from coscientist.domain.text import bullets, one_line
from coscientist.report.document import Report
from coscientist.report.evidence import reference
from coscientist.report.phrases import details, interval, papers_of, standing_of_study


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def escape(text: str) -> str:
    """One line that shows as written: no link, image, HTML, table cell, heading, list or formula."""
    line = re.sub(r"([\\`*_\[\]|$~#])", r"\\\1", one_line(text)).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+>=]))", r"\1\\", line)


def _paragraphs(text: str) -> list[str]:
    return [escape(line) for line in text.splitlines() if line.strip()]


def _blocks(report: Report) -> Iterator[str]:
    study = report.study
    title = one_line(study.goal.splitlines()[0].lstrip("# "), 200)
    yield f"# {escape(title)}"
    if title != study.goal:
        yield from _paragraphs(study.goal)
    for heading, items in (
        ("Constraints", study.constraints),
        ("Preferences", study.preferences),
        ("Directions", study.directives),
    ):
        if items:
            yield f"**{heading}:** {escape('; '.join(items))}"
    yield escape(standing_of_study(report))
    if report.warnings:
        yield from ("## Warnings", bullets([escape(warning) for warning in report.warnings]))
    if report.overview:
        yield from ("## Overview", *_paragraphs(report.overview))
    yield from ("## Ranking", escape(report.confidence.summary))
    if report.hypotheses:
        yield f"Shortlist, strong and varied: {', '.join(report.shortlist)}."
        header = ["| Rank | Id | Hypothesis | Elo | 90% interval | Best | Matches |", "|--:|---|---|--:|---|--:|--:|"]
        yield "\n".join([*header, *map(_row, report.hypotheses)])
        yield "## Hypotheses"
    papers = papers_of(report)
    for hypothesis in report.hypotheses:
        yield from _details(hypothesis, papers)
    if report.set_aside:
        yield from (
            "## Set aside",
            bullets([f"**{h.id}** {escape(h.title)}. {escape(h.reason)}" for h in report.set_aside]),
        )
    yield from _evidence(report)


def _row(h: Hypothesis) -> str:
    return f"| {h.rank} | {h.id} | {escape(h.title)} | {h.elo:.0f} | {interval(h)} | {h.p_best:.0%} | {h.matches} |"


def _details(hypothesis: Hypothesis, papers: Mapping[str, Paper]) -> Iterator[str]:
    yield f"### {hypothesis.rank}. {escape(hypothesis.title)} ({hypothesis.id})"
    yield escape(hypothesis.statement)
    fields = details(hypothesis, papers)
    if hypothesis.novelty.searches:
        fields.insert(-1, ("Searches", "; ".join(hypothesis.novelty.searches)))
    yield bullets([f"**{label}:** {escape(text)}" for label, text in fields])


def _evidence(report: Report) -> Iterator[str]:
    sections = {
        "Briefing: quotes checked, readings not": [
            f"{f.claim} “{f.quote}” [{f.passage.paper.id}]" for f in report.briefing
        ],
        "References": [f"[{paper.id}] {reference(paper)}" for paper in report.papers],
        "Queries sent": [f"{query.service}: {query.query} ({query.outcome})" for query in report.queries],
    }
    for heading, lines in sections.items():
        if lines:
            yield from (f"## {heading}", bullets(map(escape, lines)))
