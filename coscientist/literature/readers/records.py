"""What the readers of reference exports share: a record, and the names that tools give its fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# In order of preference, in lower case without spaces or punctuation. The two-letter names are Web of Science's.
_NAMES = {
    "title": "title articletitle documenttitle papertitle itemtitle primarytitle ti titel titre título originaltitle",
    "abstract": "abstract abstractnote abstracttext ab summary résumé resumen zusammenfassung originalabstract",
    "authors": "authorfullnames authorsfullname af authors author authornames au creators autoren "
    "auteurs autores editors editor",
    "venue": "journal journaltitle containertitle sourcetitle publicationtitle journalbook venue booktitle publication "
    "so secondarytitle source school institution publisher",
    "date": "publicationdate issued date dateofpublication published",
    "year": "publicationyear year pubyear py yr jahr année año yearofpublication ea earlyaccessdate",
    "volume": "volume vl",
    "issue": "issue number is",
    "pages": "pages page",
    "first_page": "pagestart startpage bp",
    "last_page": "pageend endpage ep",
    "doi": "doi digitalobjectidentifier di doilink itemdoi",
    "pmid": "pmid pubmedid medlinepmid pm",
    "url": "url link pdflink fulltextlink openurllink",
    "id": "ut utuniquewosid id citationkey key docid paperid eid",
    "type": "documenttype itemtype publicationtype referencetype dt type",
    "files": "file files fileattachments pdf localurl",
    "text": "fulltext text body",
    "extra": "extra note",
}
_PREFERENCES = {name: aliases.split() for name, aliases in _NAMES.items()}
_FIELD_OF = {alias: name for name, aliases in _PREFERENCES.items() for alias in aliases}


@dataclass(frozen=True)
class Record:
    """`place` says where it is in its file. It has either fields or a `problem`."""

    place: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    problem: str = ""


def field_named(name: str) -> str | None:
    return _FIELD_OF.get(_bare(name))


def by_usual_names(raw: Mapping[str, Any]) -> dict[str, Any]:
    given = {_bare(name): value for name, value in raw.items() if value not in (None, "", [])}
    fields = {
        name: given[alias]
        for name, aliases in _PREFERENCES.items()
        if (alias := next((alias for alias in aliases if alias in given), None))
    }
    if "id" in fields:
        fields["id"] = str(fields["id"])
    # Embase and Ovid put the whole citation in one field.
    citation = re.match(r"(.+?)\.? \(?((?:19|20)\d\d)\)?[ .]", f"{fields.get('venue', '')} ")
    if citation and fields["venue"] == given.get("source"):
        fields = {"year": citation[2], **fields, "venue": citation[1]}
    # Zotero keeps the PMID among its extra notes.
    if pmid := re.search(r"PMID: ?(\d+)", str(fields.get("extra", ""))):
        fields.setdefault("pmid", pmid[1])
    return completed(fields)


def completed(fields: dict[str, Any]) -> dict[str, Any]:
    """Joins what some formats give in parts."""
    year, date = str(fields.pop("year", ""))[:40], str(fields.get("date", ""))
    if year[:4] not in date:
        fields["date"] = year if re.search(r"\d{4}", date) else f"{year} {date}"
    if re.search(r"\bRETRACTED\b", str(fields.pop("extra", ""))):
        fields["retracted"] = True
    span = [str(page) for name in ("first_page", "last_page") if (page := fields.pop(name, ""))]
    return {"pages": "-".join(span), **fields}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
