"""One record from any format or service, with its fields under their usual names, made into a paper."""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from coscientist.domain.evidence import Paper
from coscientist.domain.text import one_line

LONGEST_TITLE = 1000
LONGEST_ID = 100
DOI = re.compile(r"\b10(?:\.\d{4,9})?/[^\s\"&]+")
# Only real tags, so that "p<0.05 and n>3" survives.
_INLINE_TAG = re.compile(
    r"</?(?:jats:|mml:)?(?:i|b|u|em|strong|su[bp]|inf|scp?|italic|bold|span|math|m[ino])(?: [\w:-]+=[^<>]*)?>", re.I
)
_BLOCK_TAG = re.compile(r"</?(?:jats:[\w-]+|p|br|h\d|title|sec|div)(?: [\w:-]+=[^<>]*)? ?/?>", re.I)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NOTHING = re.compile(
    r"\[?(no (abstract|title|author name|authors?) (is )?(available|found)|n/?a|none|null|nan|-)\.?\]?", re.I
)
_PREPRINT_DOI = re.compile(
    r"10\.(1101/(\d{4}\.\d\d\.\d\d\.)?\d+$|48550/|26434/|21203/|20944/|2139/|3123[45]/|31219/|64898/|36227/)"
)
_PREPRINT_WORDS = re.compile(r"preprint|\b(ar|bior|medr|chemr|psyar|techr)xiv\b|research square|\bssrn\b|^corr$", re.I)
_RETRACTED_TITLE = re.compile(r"^\W*(retracted|withdrawn)( article| paper)?\s*[:\]]|\(retracted article", re.I)
_KINDS = {
    # PubMed lists this beside "Case Reports" and "Consensus Development Conference".
    "article": r"journal article|^jour\b",
    "chapter": r"chap|incollection|inbook|section",
    "conference": r"conf|proceedings|cpaper",
    "book": r"book",
    "thesis": r"thes|dissertation",
    "other": r"misc|web|elec|online|report|rprt|^gen|software|dataset|manual|other",
}
_GROUP = re.compile(r"\b(group|consortium|organi[sz]ation|collaborat\w+|committee|investigators|society|team)\b", re.I)
_INITIALS = r"(?:[A-ZÀ-Þ]\.?[ -]?){1,4}"


class Unreadable(Exception):
    """A file or a record that cannot be imported. Its message is the cause, as a clause."""


def paper_from(fields: Mapping[str, Any], source: str) -> Paper:
    """`fields` has the names of `Paper`'s fields, and `type`: the format's own words for the kind of publication."""

    def text(name: str) -> str:
        return plain(str(fields.get(name) or ""))

    title, venue, kind, url = text("title"), text("venue"), text("type").lower(), one_line(str(fields.get("url") or ""))
    if not any(map(str.isalnum, title)):
        raise Unreadable("it has no title")
    given = fields.get("authors") or ()
    authors = tuple(filter(None, map(plain, people(plain(given)) if isinstance(given, str) else given)))
    doi = find_doi(str(fields.get("doi") or "")) or (find_doi(url) if "doi" in url else "")
    date, abstract = iso_date(text("date")), text("abstract")
    return Paper(
        id=one_line(str(fields.get("id") or ""))[:LONGEST_ID] or _key(authors, date, title),
        title=one_line(title, LONGEST_TITLE),
        authors=authors,
        date=date,
        venue=venue,
        volume=text("volume"),
        # Ovid has been seen to put the list of references here.
        issue=text("issue") if len(text("issue")) < 40 else "",
        pages=text("pages"),
        doi=doi,
        pmid=_pmid(text("pmid")),
        url=url,
        abstract=abstract,
        kind=next((name for name, words in _KINDS.items() if re.search(words, kind)), "article"),
        depth="abstract" if abstract else "title",
        preprint=bool(
            _PREPRINT_DOI.match(doi)
            or any(map(_PREPRINT_WORDS.search, (kind, venue)))
            or (not venue and not doi and "arxiv.org" in url)
        ),
        retracted=bool(fields.get("retracted") or "retracted" in kind or _RETRACTED_TITLE.search(title)),
        source=source,
    )


def plain(text: str) -> str:
    """Without the HTML and JATS markup that databases leave in titles and abstracts."""
    if "&" in text:
        text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
    text = re.sub(r"(?<=\d)<(?:jats:)?sup>(?=[-−–]?\d)", "^", text) if "<" in text else text
    text = one_line(_BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", text)) if "<" in text else text)
    return "" if _NOTHING.fullmatch(text) else text


def find_doi(text: str) -> str:
    found = DOI.search(unquote(text).replace("\\_", "_"))
    doi = found[0].rstrip(".,;}]").lower() if found else ""
    return doi.removesuffix(")") if doi.count(")") > doi.count("(") else doi


def _pmid(text: str) -> str:
    """A spreadsheet may have formatted it as a number. One that it rounded is lost."""
    text = unicodedata.normalize("NFKC", text)
    if (power := re.fullmatch(r"(\d)[.,](\d+)e\+?0?(\d)", text, re.I)) and len(power[2]) == int(power[3]):
        return power[1] + power[2]
    found = re.search(r"(?:^|[/:] ?)([1-9]\d{0,8}|[1-9]\d{0,2}(?:[,. '’]\d{3}){1,2})(?:[.,]00?|/)?$", text)
    return re.sub(r"\D", "", found[1]) if found else ""


def iso_date(text: str) -> str:
    """As much of the date as is certain: 01/02/2024 gives the year alone."""
    year = re.search(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?!\d)", text)
    if not year:
        return ""
    numbers = re.match(r"[-/ ](\d\d?)\b(?:[-/ ](\d\d?)\b)?", text[year.end() :])
    named = re.search(rf"\b({'|'.join(_MONTHS)})[a-z]*\.?(?: (\d\d?)\b)?", text.lower())
    month, day = (_MONTHS.index(named[1]) + 1, named[2]) if named else numbers.groups() if numbers else (0, 0)
    if not 1 <= int(month) <= 12:
        return year[1]
    return f"{year[1]}-{int(month):02}" + (f"-{int(day):02}" if 1 <= int(day or 0) <= 31 else "")


def person(name: str) -> str:
    """As "Family, Given", from that, "Family GG" or "Given Family"."""
    # EndNote marks a group with a comma after its name.
    is_group = name.rstrip().endswith(",") or _GROUP.search(name)
    name = re.sub(r" ?\(\d+\)$|,? et al\.?$", "", one_line(name)).strip(" ,;")
    if is_group or "," in name or " " not in name:
        return name
    if match := re.fullmatch(rf"(.+?) ({_INITIALS})", name):
        return f"{match[1]}, {match[2]}"
    words = name.split()
    particle = next((i for i, word in enumerate(words[1:], 1) if word.islower()), len(words) - 1)
    return f"{' '.join(words[particle:])}, {' '.join(words[:particle])}"


def people(names: str) -> Sequence[str]:
    """From one cell, however its list is punctuated."""
    if ";" in names or "|" in names or names.count(" and ") >= names.count(",") - 1 > 0:
        return [person(name) for name in re.split(r"[;|]| and ", names)]
    parts = [part.strip() for part in re.split(r",| and | & ", names) if part.strip()]
    if len(parts) % 2 == 0 and all(re.fullmatch(_INITIALS, part) or " " not in part for part in parts[1::2]):
        return [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=True)]
    if len(parts) == 2 and " " not in parts[0]:
        return [names]
    return [person(part) for part in parts]


def _key(authors: Sequence[str], date: str, title: str) -> str:
    name = authors[0].partition(",")[0] if authors else "-".join(title.split()[:3])
    return (re.sub(r"[^\w-]", "", unicodedata.normalize("NFKD", name).lower())[:30] or "paper") + date[:4]
