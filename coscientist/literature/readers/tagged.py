"""Formats with a tag on each line: RIS, MEDLINE, Web of Science, Ovid's reprint format and EndNote's own."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import rispy

from coscientist.literature.fields import find_doi, person
from coscientist.literature.readers.records import Record, completed

_END = "ER"


@dataclass(frozen=True)
class Dialect:
    # The first line of a record, and any tagged line.
    start: re.Pattern[str]
    line: re.Pattern[str]
    # A field's tags, in order of preference.
    tags: Mapping[str, str]

    def read(self, text: str) -> Iterator[Record]:
        """Records are cut apart here, because rispy silently loses one whose end tag is missing."""
        parser, line = _Parser(self), 1
        starts = [match.start() for match in self.start.finditer(text)]
        for before, start, end in zip([0, *starts], starts, [*starts[1:], len(text)], strict=False):
            line += text.count("\n", before, start)
            tagged = parser.parse_lines(iter(["", *text[start:end].split("\n"), _END]))[0]
            yield Record(f"line {line}", self._fields(tagged))

    def _fields(self, tagged: Mapping[str, list[str]]) -> dict[str, Any]:
        lines = {
            name: values
            for name, tags in self.tags.items()
            if (values := next((tagged[tag] for tag in tags.split() if any(tagged.get(tag, ()))), None))
        }
        fields: dict[str, Any] = {name: " ".join(filter(None, values)) for name, values in lines.items()}
        fields |= {name: next(filter(None, lines[name])) for name in ("url", "year", "pmid") if name in lines}
        fields["authors"] = [person(name) for name in lines.get("authors", ()) if name]
        fields["authors"] += filter(None, lines.get("group", ()))
        fields["files"] = ";".join(lines.get("files", ()))
        fields["doi"] = find_doi(" ".join(value for tag in self.tags["doi"].split() for value in tagged.get(tag, ())))
        fields["type"] = f"{fields.get('type', '')} {fields.get('subtype', '')}"
        if re.search("pubmed|medline|nlm", fields.get("database", ""), re.I):
            fields.setdefault("pmid", fields.get("accession", ""))
        return completed(fields)


class _Parser(rispy.RisParser):  # type: ignore[misc]
    """Keeps every line of each tag that the dialect names."""

    START_TAG = ""

    def __init__(self, dialect: Dialect) -> None:
        tags = [tag for tags in dialect.tags.values() for tag in tags.split()]
        super().__init__(
            mapping={tag: tag for tag in ("", *tags)}, list_tags=tags, delimiter_tags_mapping={}, skip_unknown_tags=True
        )
        self._line = dialect.line

    def parse_line(self, line: str) -> tuple[str | None, str]:
        if line.rstrip(" -") == _END:
            return _END, ""
        tagged = self._line.match(line)
        return (tagged[1], line[tagged.end() :].strip()) if tagged else (None, line.strip())


def _dialect(start: str, line: str, **tags: str) -> Dialect:
    return Dialect(re.compile(start, re.MULTILINE), re.compile(line), tags)


DIALECTS = (
    _dialect(
        r"^[ \t]*TY[ \t]+-[ \t]", r"[ \t]*([A-Z][A-Z0-9])[ \t]+-(?: |\t|$)",
        title="TI T1 CT BT ST", abstract="AB N2", authors="AU A1 A2 ED", venue="JF T2 JO JA J2 PB", year="PY Y1",
        date="DA", volume="VL", issue="IS", first_page="SP", last_page="EP", doi="DO DI L3 L2 M3", pmid="PM C5",
        url="UR", id="ID", type="TY", subtype="M3", files="L1", database="DB DP", accession="AN",
        extra="N1",
    ),
    _dialect(
        r"^PMID-", r"([A-Z]{2,4}) *-(?: |$)",
        title="TI BTI TT", abstract="AB OAB", authors="FAU AU FED", group="CN", venue="JT TA", date="DP", volume="VI",
        issue="IP", pages="PG", doi="LID AID SO", pmid="PMID", id="PMID", type="PT",
    ),
    _dialect(
        r"^PT [A-Z]$", r"([A-Z][A-Z0-9])(?: |$)",
        title="TI", abstract="AB", authors="AF AU", group="CA", venue="SO", year="PY EA", date="PD",
        volume="VL", issue="IS", first_page="BP", last_page="EP", doi="DI", pmid="PM", id="UT", type="DT",
    ),
    _dialect(
        r"^<\d+\.? ?>\n(?=[A-Z]{2,3} +- )", r"([A-Z][A-Z0-9]{1,2}) +-(?: |$)",
        title="TI", abstract="AB", authors="FA AU", venue="JN NJ SO", year="YR DP SO", volume="VO", issue="IP",
        pages="PG", doi="DO DI", pmid="PM", type="PT", database="DB ST", accession="UI",
    ),
    _dialect(
        r"^%0 ", r"(%\S)(?: |$)",
        title="%T", abstract="%X", authors="%A %E", venue="%J %B %I", year="%D", date="%8", volume="%V", issue="%N",
        pages="%P", doi="%R", url="%U", id="%F", type="%0", files="%>", database="%W %~", accession="%M",
    ),
)  # fmt: skip
