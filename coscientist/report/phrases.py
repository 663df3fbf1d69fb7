"""Wording that the terminal and the exports share."""

from collections.abc import Mapping

from coscientist.domain.budget import Budget
from coscientist.domain.evidence import Paper
from coscientist.domain.records import Hypothesis, Review
from coscientist.report.document import Report
from coscientist.report.evidence import citation_in_words, novelty_in_words

_STOPS = {
    "budget": "nothing more fitted the budget",
    "settled": "the ranking settled",
    "no_progress": "more calls brought no progress",
    "fault": "of a fault",
}


def interval(hypothesis: Hypothesis) -> str:
    return "" if hypothesis.elo_low is None else f"{hypothesis.elo_low:.0f} to {hypothesis.elo_high:.0f}"


def lineage(hypothesis: Hypothesis) -> str:
    parents = f" from {' and '.join(hypothesis.parents)}" if hypothesis.parents else ""
    return f"{hypothesis.origin.agent} ({hypothesis.origin.strategy}){parents}"


def review_in_words(review: Review) -> str:
    verdict = f"({review.verdict})" if review.verdict else ""
    return " ".join(filter(None, (verdict, review.strength, review.weakness)))


def details(hypothesis: Hypothesis, papers: Mapping[str, Paper]) -> list[tuple[str, str]]:
    """What follows its statement, as labels and texts."""
    labelled = [
        ("Mechanism", hypothesis.mechanism),
        ("Experiment", hypothesis.experiment),
        *(("Review", review_in_words(review)) for review in hypothesis.reviews),
        *(("Citation", citation_in_words(citation, papers)) for citation in hypothesis.citations),
        *novelty_in_words(hypothesis.novelty, papers),
        ("Origin", lineage(hypothesis)),
    ]
    return [(label, text) for label, text in labelled if text]


def papers_of(report: Report) -> dict[str, Paper]:
    return {paper.id: paper for paper in report.papers}


def standing_of_study(report: Report) -> str:
    study = report.study
    models = ", ".join(dict.fromkeys(name for names in study.models.values() for name in names))
    state = f"stopped because {_STOPS[study.stop_reason]}" if study.stop_reason in _STOPS else f"is {study.status}"
    if study.stop_reason == "budget":
        state += f" ({study.budget if study.budget != Budget() else 'the default'})"
    return f"Study {study.id} on {models} {state}. It used {report.usage}, and {study.minutes:.1f} minutes."
