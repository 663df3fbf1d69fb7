"""The cited papers as BibTeX."""

import re
import unicodedata

from coscientist.domain.evidence import Paper
from coscientist.report.document import Report
from coscientist.report.evidence import standing

# Each kind's entry type, and the field that its venue goes in.
_TYPES = {
    "article": ("article", "journal"),
    "conference": ("inproceedings", "booktitle"),
    "chapter": ("incollection", "booktitle"),
    "book": ("book", "publisher"),
    "thesis": ("phdthesis", "school"),
    "other": ("misc", "howpublished"),
}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_"}
    | {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}", "~": r"\textasciitilde{}",
       "^": r"\textasciicircum{}", "@": "{@}"}
)  # fmt: skip


def render(report: Report) -> str:
    entries: dict[str, str] = {}
    for paper in report.papers:
        if paper.kind != "data":
            key = re.sub(r"[^A-Za-z0-9:._/-]", "", unicodedata.normalize("NFKD", paper.id)) or "paper"
            key += f"-{len(entries)}" if key in entries else ""
            entries[key] = _entry(key, paper)
    return "\n".join(entries.values())


def _entry(key: str, paper: Paper) -> str:
    type, venue = _TYPES[paper.kind]
    names = [name.translate(_ESCAPES) for name in paper.authors]
    plain = {venue: paper.venue, "year": paper.date[:4], "volume": paper.volume, "number": paper.issue,
             "pages": paper.pages.replace("–", "--"), "pmid": paper.pmid, "abstract": paper.abstract,
             "note": standing(paper).partition(", ")[2]}  # fmt: skip
    fields = {
        # The second braces keep capitals, and a group's name in one piece.
        "title": f"{{{paper.title.translate(_ESCAPES)}}}",
        "author": " and ".join(
            name if name.count(",") == 1 and " and " not in name else f"{{{name}}}" for name in names
        ),
        **{name: value.translate(_ESCAPES) for name, value in plain.items()},
        # Styles print these two verbatim.
        **{name: re.sub(r"[{}\\]", "", getattr(paper, name)) for name in ("doi", "url")},
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{type}{{{key},\n{lines}}}\n"
