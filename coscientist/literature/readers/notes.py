"""Markdown and plain text."""

import re
from collections.abc import Iterator
from pathlib import Path

from coscientist.domain.document import Document, Piece
from coscientist.domain.passages import split
from coscientist.domain.text import one_line
from coscientist.literature.fields import paper_from
from coscientist.literature.readers.records import by_usual_names

LONGEST_HEADING = 250


def read(text: str, path: Path) -> Document:
    stated: dict[str, str] = {}
    if front_matter := re.match(r"---\n(.*?)\n---\n", text, re.DOTALL):
        pairs = re.findall(r"^(\w+): *(.+)$", front_matter[1], re.MULTILINE)
        stated, text = {name: value.strip("\"'[]") for name, value in pairs}, text[front_matter.end() :].strip()
    heading = re.search(r"^# +(.+)", text[:1000], re.MULTILINE)
    first_line, _, rest = text.partition("\n")
    title = heading[1] if heading else first_line.lstrip("# ") if rest and len(first_line) < LONGEST_HEADING else ""
    fields = {"id": re.sub(r"\s+", "-", path.stem), "title": title if re.search(r"\w", title) else path.stem}
    # Every folder has its notes.md.
    source = f"{path.resolve().parent.name}/{path.name}"
    return Document(paper_from(fields | {"type": "other"} | by_usual_names(stated), source), tuple(passages(text)))


def passages(text: str) -> Iterator[Piece]:
    """Each is located by the heading above it."""
    parts = re.split(r"^#{1,6} +(.+)$", text, flags=re.MULTILINE)
    for heading, body in zip(["", *parts[1::2]], parts[::2], strict=True):
        yield from split(body, f"section “{one_line(heading, 60)}”" if heading else "text")
