"""Reads a study into a report. It needs no model, and the study may be running."""

from collections import Counter
from collections.abc import Mapping

from coscientist.domain.contract import REFLECTION
from coscientist.domain.evidence import Finding, Paper
from coscientist.domain.records import DIRECTIVE, FINDING, OVERVIEW, WARNING, Hypothesis, cited_ids
from coscientist.memory.database import StudyFile
from coscientist.memory.findings import GOAL_SUBJECT, Findings
from coscientist.memory.journal import Journal
from coscientist.memory.papers import Papers
from coscientist.memory.spans import Spans
from coscientist.memory.studies import find_study
from coscientist.memory.tool_journal import ToolJournal
from coscientist.report import warnings
from coscientist.report.confidence import confidence
from coscientist.report.document import Report, SetAside, StudySummary
from coscientist.tournament.clusters import cluster, shortlist
from coscientist.tournament.fit import fit
from coscientist.tournament.judges import assess_judges
from coscientist.tournament.standings import standings

UNRANKED = "Not ranked: it has not played a match yet."


def build_report(file: StudyFile, study: str) -> Report:
    findings, journal, tools = Findings(file, study), Journal(file, study), ToolJournal(file, study)
    with file.transaction(writing=False):
        record = find_study(file, study)
        hypotheses = findings.hypotheses()
        matches, reasons, vectors = findings.matches(), findings.set_aside(), findings.vectors()
        notes, jobs, history = list(findings.notes().values()), findings.jobs(), findings.rating_history()
        usage, tallies, trace_ids = journal.usage(), journal.tallies(), Spans(file, study).trace_ids()
        queries, tool_failures = tools.queries(), tools.failures()
        briefing = [Finding.model_validate_json(note.text) for note in notes if note.kind == FINDING]
        # From the study file's records, and never from what a model wrote.
        papers = {id: paper for id in cited_ids(hypotheses.values(), briefing) if (paper := Papers(file).by_id(id))}
    hypotheses = {id: _with_retractions(hypothesis, papers) for id, hypothesis in hypotheses.items()}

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
        SetAside(
            **dict(hypothesis) | {"matches": played[id]}, reason=_with_doubt(reasons.get(id, UNRANKED), hypothesis)
        )
        for id, hypothesis in hypotheses.items()
        if id not in clusters
    ]
    judges = assess_judges(matches, ratings)
    overview = (noted(OVERVIEW) or [""])[-1]
    return Report(
        study=StudySummary(
            **record.model_dump(include={"id", "created", "status", "stop_reason"}),
            **record.goal.model_dump(exclude={"text", "private"}),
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
            *warnings.about_results(ranked, sum(h.reason.startswith(UNRANKED) for h in set_aside), overview),
            *warnings.about_evidence(ranked, set_aside, papers, "crossref" in record.settings.search),
            *warnings.about_overview(jobs, overview, papers),
            *warnings.about_judges(judges),
            *warnings.about_calls(tallies, record.status == "running"),
            *warnings.about_jobs(jobs),
            *warnings.about_tools(tool_failures),
        ),
        overview=overview,
        confidence=confidence(table, judges),
        shortlist=tuple(shortlist(order, clusters)),
        hypotheses=tuple(ranked),
        set_aside=tuple(set_aside),
        matches=tuple(matches),
        papers=tuple(papers.values()),
        briefing=tuple(briefing),
        queries=tuple(queries),
        rating_history=tuple(history),
    )


def _with_doubt(reason: str, hypothesis: Hypothesis) -> str:
    """A rejection may rest on an invented paper."""
    doubtful = [c.paper_id for c in hypothesis.citations if not c.quote_found and c.cited_by == REFLECTION]
    return f"{reason} UNVERIFIED in its review: {', '.join(dict.fromkeys(doubtful))}." if doubtful else reason


def _with_retractions(hypothesis: Hypothesis, papers: Mapping[str, Paper]) -> Hypothesis:
    """A retraction can come to light after the paper was cited."""
    for citation in hypothesis.citations:
        if citation.depth and papers[citation.paper_id].retracted:
            hypothesis = hypothesis.citing(citation.model_copy(update={"retracted": True}))
    return hypothesis
