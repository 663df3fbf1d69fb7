"""Reads a study into a report. It needs no model, and the study may be running."""

from collections import Counter, defaultdict

from coscientist.domain.records import DIRECTIVE, OVERVIEW, WARNING, Hypothesis, Review
from coscientist.memory.database import StudyFile
from coscientist.memory.findings import GOAL_SUBJECT, Findings
from coscientist.memory.journal import Journal
from coscientist.memory.spans import Spans
from coscientist.memory.studies import find_study
from coscientist.report import warnings
from coscientist.report.confidence import confidence
from coscientist.report.document import Report, SetAside, StudySummary
from coscientist.tournament.clusters import cluster, shortlist
from coscientist.tournament.fit import fit
from coscientist.tournament.judges import assess_judges
from coscientist.tournament.standings import standings

UNRANKED = "Not ranked: it has not played a match yet."


def build_report(file: StudyFile, study: str) -> Report:
    findings, journal = Findings(file, study), Journal(file, study)
    with file.transaction(writing=False):
        record = find_study(file, study)
        hypotheses = _with_reviews(findings.hypotheses(), findings.reviews())
        matches, reasons, vectors = findings.matches(), findings.set_aside(), findings.vectors()
        notes, jobs, history = list(findings.notes().values()), findings.jobs(), findings.rating_history()
        usage, tallies, trace_ids = journal.usage(), journal.tallies(), Spans(file, study).trace_ids()

    def noted(kind: str) -> list[str]:
        return [note.text for note in notes if note.kind == kind]

    played = Counter(id for match in matches for id in (match.first, match.second))
    ratings = fit([id for id in hypotheses if played[id]], matches)
    table = standings(ratings, [id for id in ratings.players if id not in reasons])
    order = [row.player for row in table]
    clusters = cluster(order, vectors, vectors.get(GOAL_SUBJECT))
    ranked = [
        hypotheses[row.player].model_copy(
            update={"rank": rank, "matches": played[row.player], "cluster": clusters[row.player], **row.figures()}
        )
        for rank, row in enumerate(table, 1)
    ]
    set_aside = [
        SetAside(**dict(hypothesis) | {"matches": played[id]}, reason=reasons.get(id, UNRANKED))
        for id, hypothesis in hypotheses.items()
        if id not in clusters
    ]
    judges = assess_judges(matches, ratings)
    overview = (noted(OVERVIEW) or [""])[-1]
    return Report(
        study=StudySummary(
            **record.model_dump(include={"id", "created", "status", "stop_reason"}),
            **record.goal.model_dump(exclude={"text"}),
            goal=record.goal.text,
            directives=tuple(noted(DIRECTIVE)),
            models=record.settings.models,
            budget=record.budget,
            minutes=round(record.seconds / 60, 2),
            trace_ids=tuple(trace_ids),
        ),
        usage=usage,
        warnings=(
            *warnings.about_study(record),
            *dict.fromkeys(noted(WARNING)),
            *warnings.about_results(ranked, sum(h.reason == UNRANKED for h in set_aside), overview),
            *warnings.about_overview(jobs),
            *warnings.about_judges(judges),
            *warnings.about_calls(tallies, record.status == "running"),
            *warnings.about_jobs(jobs),
        ),
        overview=overview,
        confidence=confidence(table, judges),
        shortlist=tuple(shortlist(order, clusters)),
        hypotheses=tuple(ranked),
        set_aside=tuple(set_aside),
        matches=tuple(matches),
        rating_history=tuple(history),
    )


def _with_reviews(hypotheses: list[Hypothesis], reviews: list[Review]) -> dict[str, Hypothesis]:
    by_id = defaultdict(list)
    for review in reviews:
        by_id[review.hypothesis].append(review)
    return {h.id: h.model_copy(update={"reviews": tuple(by_id[h.id])}) for h in hypotheses}
