"""Ovid's text export, in which each field's name stands on a line above its indented value."""

import re
from collections.abc import Iterator

from coscientist.literature.readers.records import Record, by_usual_names

SIGNATURE = re.compile(r"^<\d+\.? ?>\n+(?=[A-Z][\w /()-]+\n[ \t]+\S)", re.MULTILINE)
_FIELD = re.compile(r"^(\S.*)\n((?:[ \t]+\S.*(?:\n|\Z))+)", re.MULTILINE)


def read(text: str) -> Iterator[Record]:
    for number, record in enumerate(SIGNATURE.split(text)[1:], 1):
        raw = {name: " ".join(value.split()) for name, value in _FIELD.findall(record)}
        # In MEDLINE it is the PMID, and Embase calls its own number something else.
        yield Record(f"record {number}", by_usual_names({"pmid": raw.get("Unique Identifier"), **raw}))
