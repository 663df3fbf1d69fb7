"""The cited papers as RIS."""

import re

from coscientist.domain.evidence import Paper
from coscientist.report.document import Report
from coscientist.report.evidence import standing

_TYPES = {"article": "JOUR", "conference": "CONF", "chapter": "CHAP", "book": "BOOK", "thesis": "THES", "other": "GEN"}


def render(report: Report) -> str:
    return "".join(_record(paper) for paper in report.papers if paper.kind != "data")


def _record(paper: Paper) -> str:
    tagged = [
        ("TY", _TYPES[paper.kind]),
        ("ID", paper.id),
        ("TI", paper.title),
        *(("AU", author if "," in author or " " not in author else f"{author},") for author in paper.authors),
        ("T2", paper.venue),
        ("PY", paper.date[:4]),
        ("DA", paper.date.replace("-", "/") if len(paper.date) > 4 else ""),
        ("VL", paper.volume),
        ("IS", paper.issue),
        *zip(("SP", "EP"), re.split("[-–]+", paper.pages, maxsplit=1), strict=False),
        ("DO", paper.doi),
        ("AN", paper.pmid),
        ("DB", "PubMed" if paper.pmid else ""),
        ("UR", paper.url),
        ("AB", paper.abstract),
        ("N1", standing(paper).partition(", ")[2]),
    ]
    return "".join(f"{tag}  - {value}\r\n" for tag, value in tagged if value) + "ER  - \r\n\r\n"
