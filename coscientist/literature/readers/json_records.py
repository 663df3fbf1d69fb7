"""CSL-JSON, JSON Lines, and plain JSON lists of papers."""

import json
from collections.abc import Iterator
from typing import Any

from coscientist.literature.fields import Unreadable, person
from coscientist.literature.readers.records import Record, by_usual_names


def read(text: str) -> Iterator[Record]:
    try:
        whole = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        first_line = text.partition("\n")[0].strip()
        if first_line.startswith("[") or first_line == "{":
            raise Unreadable(f"it is not valid JSON ({error}); export it again") from None
        yield from _lines(text)
        return
    if isinstance(whole, dict):
        lists = (whole.get(name) for name in ("items", "papers", "references", "records", "results", "data"))
        whole = [whole] if "title" in whole else next((items for items in lists if isinstance(items, list)), [whole])
    for number, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
        yield _record(f"record {number}", item)


def _lines(text: str) -> Iterator[Record]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield _record(f"line {number}", json.loads(line.rstrip().removesuffix(","), strict=False))
        except (ValueError, RecursionError):
            yield Record(f"line {number}", problem="it is not valid JSON")


def _record(place: str, item: Any) -> Record:
    if not isinstance(item, dict):
        return Record(place, problem="it is not a JSON object")
    # Zotero's id is a web address, and its citation key is the name that the user knows.
    fields = by_usual_names({name: _flat(name, value) for name, value in item.items()})
    return Record(place, fields | ({"id": item["citation-key"]} if item.get("citation-key") else {}))


def _flat(name: str, value: Any) -> Any:
    if isinstance(value, list) and name.lower() in ("author", "authors", "editor", "creators"):
        return [_name(author) for author in value]
    if isinstance(value, dict):
        parts = value.get("date-parts")
        if isinstance(parts, list) and parts and isinstance(parts[0], list):
            return "-".join(map(str, parts[0]))
        return str(value.get("raw") or value.get("literal") or value.get("name") or "")
    if isinstance(value, list):
        return " ".join(map(str, value))
    return None if value is None else str(value)


def _name(author: Any) -> str:
    if not isinstance(author, dict):
        return person(str(author))
    family = f"{author.get('non-dropping-particle', '')} {author.get('family') or author.get('lastName') or ''}".strip()
    given = str(author.get("given") or author.get("firstName") or "")
    return ", ".join(filter(None, (family, given))) or str(author.get("literal") or person(str(author.get("name", ""))))
