"""The CSV export: one row for each ranked hypothesis."""

import csv
import io

from coscientist.report.document import Report
from coscientist.report.evidence import citation_in_words
from coscientist.report.phrases import papers_of, review_in_words

_FIELDS = ("rank", "id", "title", "elo", "elo_low", "elo_high", "p_best", "matches", "cluster", "statement",
           "mechanism", "experiment")  # fmt: skip


def render(report: Report) -> str:
    # The mark makes Excel read the file as UTF-8.
    output = io.StringIO("\ufeff")
    output.seek(1)
    writer = csv.writer(output)
    writer.writerow([*_FIELDS, "agent", "strategy", "parents", "reviews", "novelty", "citations"])
    papers = papers_of(report)
    for h in report.hypotheses:
        origin = (h.origin.agent, h.origin.strategy, " ".join(h.parents))
        cells = [*(getattr(h, field) for field in _FIELDS), *origin, "\n".join(map(review_in_words, h.reviews))]
        cells += [h.novelty.summary, "\n".join(citation_in_words(citation, papers) for citation in h.citations)]
        writer.writerow(map(_inert, cells))
    return output.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
