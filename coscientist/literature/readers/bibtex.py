"""BibTeX and BibLaTeX."""

import re
from collections.abc import Iterator
from typing import Any

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import Entry, ParsingFailedBlock

from coscientist.literature.fields import person
from coscientist.literature.readers.latex import plain_text
from coscientist.literature.readers.records import Record, by_usual_names

SIGNATURE = re.compile(r"^[ \t]*@[A-Za-z][\w ]{1,30}\s*[{(]", re.MULTILINE)
_IN_LATEX = ("title", "abstract", "venue", "pages")
_OPENING = re.compile(
    r"^([ \t]*)@(?!string|comment|preamble)([A-Za-z][\w ]*?)\s*\{\s*(?:([^,={}\n]*),|(?=[\w-]+\s*=))", re.M | re.I
)


def read(text: str) -> Iterator[Record]:
    keys: list[str] = []

    def numbered(opening: re.Match[str]) -> str:
        keys.append((opening[3] or "").strip())
        return f"{opening[1]}@{opening[2].replace(' ', '')}{{#{len(keys) - 1}," + "\n" * opening[0].count("\n")

    # EndNote leaves keys out, Scopus puts spaces in them and Mendeley repeats them, all of which the parser rejects.
    library = parse_string(_OPENING.sub(numbered, text))
    strings = {string.key.lower(): string.value for string in library.strings}
    entries: list[tuple[str, Entry]] = []
    for block in library.blocks:
        place = f"line {(block.start_line or 0) + 1}"
        # An entry that repeats a field is sound otherwise.
        entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        if isinstance(entry, Entry):
            entry.key = keys[int(entry.key[1:])] if re.fullmatch(r"#\d+", entry.key) else entry.key
            entries.append((place, entry))
        elif entry is None and not re.match(r"\s*@(comment|string|preamble)", block.raw or "", re.I):
            yield Record(place, problem="it is not valid BibTeX (a brace, quote or comma is missing)")
    raw = [{field.key.lower(): _value(str(field.value), strings) for field in entry.fields} for _, entry in entries]
    by_key = {entry.key: fields for (_, entry), fields in zip(entries, raw, strict=True)}
    for (place, entry), own in zip(entries, raw, strict=True):
        parent = by_key.get(own["crossref"], {}) if own.get("crossref") else {}
        inherited = {name: parent[name] for name in ("year", "date", "booktitle", "publisher") if name in parent}
        yield Record(place, _fields(entry, inherited | own))


def _value(value: str, strings: dict[str, str]) -> str:
    """The parser leaves the braces on an entry that repeats a field, and does not join strings with #."""
    if re.search(r"[\"}\w] # [\"{\w]", value):
        parts = value.split(" # ")
        if all(part.lower() in strings or part[0] + part[-1] in ('""', "{}") for part in parts if part):
            return "".join(strings.get(part.lower(), part[1:-1]) for part in parts)
    return value


def _fields(entry: Entry, raw: dict[str, str]) -> dict[str, Any]:
    fields = by_usual_names(raw)
    fields.setdefault("title", raw.get("chapter") or raw.get("booktitle") or raw.get("shorttitle", ""))
    fields |= {name: plain_text(fields[name]) for name in _IN_LATEX if name in fields}
    fields |= {name: fields[name].strip('{}"') for name in ("volume", "issue", "pmid", "url") if name in fields}
    listed = " ".join(fields.get("authors", "").split())
    # Some exports wrap the whole list in a second pair of braces.
    names = split_multiple_persons_names(listed[1:-1] if _is_braced(listed) and "," in listed else listed)
    archive = "" if raw.get("journal") or raw.get("doi") else raw.get("archiveprefix") or raw.get("eprinttype", "")
    return fields | {
        "id": entry.key,
        "type": f"{entry.entry_type} {archive}",
        "date": fields.get("date", "") + ("" if "date" in raw else f" {raw.get('month', '').strip('{}')}"),
        # A name in braces of its own is a group's.
        "authors": [plain_text(n) if _is_braced(n) else person(plain_text(n)) for n in names if n != "others"],
    }


def _is_braced(text: str) -> bool:
    return re.fullmatch(r"\{(?:[^{}]|\{[^{}]*\})*\}", text) is not None
