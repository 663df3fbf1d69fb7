"""Finds the tables in a sheet: their headers, their rows of observations, and what is only written around them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from coscientist.domain.text import one_line
from coscientist.literature.fields import Unreadable
from coscientist.literature.lab_data import numbers
from coscientist.literature.readers.sheets import TOTAL, Cell, Row, Sheet, as_text

_IDENTIFIER = re.compile(r"(.*[ _.])?(id|no\.?|nr\.?|date|datum)|#|index|row|rep|replicate|sample|subject|well", re.I)
# The share of a column's cells that must be numbers.
MOSTLY = 0.6


@dataclass(frozen=True)
class Column:
    """`values` has a number or None for each row, and is empty for a column of text."""

    name: str
    texts: list[str]
    values: list[float | None]
    unit: str = ""
    # Each spelling in the file that was counted as another.
    respelled: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_identifier(self) -> bool:
        return _IDENTIFIER.fullmatch(self.name) is not None


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    header: list[Row]
    rows: list[Row]
    columns: list[Column]
    # Titles, footnotes and totals, which are citable but are no observations.
    around: list[Row]
    has_decimal_comma: bool = False


def tables_in(sheet: Sheet) -> Iterator[Table]:
    block: list[Row] = []
    has_numbers = False
    for row in sheet.rows:
        is_new_header = (
            has_numbers and row.number > block[-1].number + 1 and _is_all_text(row) and row.filled > 1
            and not any(row.cells == earlier.cells for earlier in block[:20])
        )  # fmt: skip
        if is_new_header and len(block) > 2 and row is not sheet.rows[-1] and _has_header(block):
            yield _table(sheet, block)
            block, has_numbers = [], False
        block.append(row)
        has_numbers = has_numbers or (row.filled > 1 and not _is_remark(row, 2) and not _is_all_text(row))
    if block:
        yield _table(sheet, block)


def _has_header(block: list[Row]) -> bool:
    return any(_is_all_text(row) and row.filled > 1 for row in block[:20])


def _table(sheet: Sheet, block: list[Row]) -> Table:
    usual = max(
        Counter(row.filled for row in block if row.filled > 1).items(), key=lambda pair: pair[::-1], default=(1, 0)
    )[0]
    start = next((i for i, row in enumerate(block) if row.filled >= MOSTLY * usual and not _is_remark(row, usual)), 0)
    header = _header(block[start:])
    rows, around = [], block[:start]
    for row in block[start + len(header) :]:
        first = as_text(next(cell for cell in row.cells if cell != ""))
        is_footnote = _is_remark(row, usual) and (len(first.split()) > 2 or not first[0].isalnum() or ":" in first)
        if TOTAL.fullmatch(first) or (is_footnote and not numbers.is_number(first)):
            around.append(row)
        elif not (header and row.cells == header[0].cells):
            rows.append(row)
    if not rows:
        return Table(sheet, [], [], [], block)
    names = _names(sheet, header, rows)
    cells = [[row.cells[index] if index < len(row.cells) else "" for row in rows] for index in range(len(names))]
    marks = [numbers.decimal_marks(column) for column in cells]
    columns, used = [], set()
    for name, column, own in zip(names, cells, marks, strict=True):
        if any(cell != "" for cell in column):
            mark = _decimal_mark(name, column, rows, own or set().union(*marks))
            columns.append(_column(name, column, mark))
            used |= {mark} if columns[-1].values else set()
    return Table(sheet, header, rows, columns, around, "," in used)


def _header(rows: list[Row]) -> list[Row]:
    """One row, two where the second has units or subheadings, or none where the first is already data."""
    first, below = rows[0], rows[1:21]
    is_numeric = [numbers.is_number(cell) for cell in first.cells]
    if all(number or cell == "" for number, cell in zip(is_numeric, first.cells, strict=True)):
        return []
    if any(is_numeric) and below and is_numeric == [numbers.is_number(cell) for cell in below[0].cells]:
        # Time points can head columns, but they rise.
        points = [number.value for cell in first.cells if (number := numbers.parse(cell, "."))]
        if len(points) < 2 or points != sorted(set(points)) or any(row.cells[0] == first.cells[0] for row in below):
            return []
    if len(below) > 2 and _is_all_text(below[0]) and not any(map(_is_all_text, below[1:3])):
        beneath = zip(below[0].cells, below[1].cells, strict=False)
        if any(not numbers.is_missing(cell) and numbers.is_number(under) for cell, under in beneath):
            return rows[:2]
    return rows[:1]


def _names(sheet: Sheet, header: list[Row], rows: list[Row]) -> list[str]:
    parts = [["" if cell == "-" else as_text(cell) for cell in row.cells] for row in header]
    if sheet.delimiter and parts:
        is_one_wider = all(len(row.cells) == len(parts[0]) + 1 for row in rows)
        has_row_names = len({row.cells[0] for row in rows}) == len(rows) and sheet.delimiter != ","
        if is_one_wider and has_row_names and any(row.cells[-1] != "" for row in rows):
            # R writes row names under no heading.
            parts = [["row", *names] for names in parts]
        for row in rows:
            if any(cell != "" for cell in row.cells[len(parts[0]) :]):
                raise Unreadable(
                    f"row {row.number} has {len(row.cells)} cells under {len(parts[0])} column names; "
                    f"put quotation marks around cells that hold a {sheet.delimiter!r}, or name every column"
                )
    names: list[str] = []
    for index in range(max(len(row.cells) for row in rows)):
        letters = ("" if index < 26 else chr(64 + index // 26)) + chr(65 + index % 26)
        name = one_line(" ".join(dict.fromkeys(line[index] for line in parts if index < len(line))), 80)
        names.append(f"{name} ({letters})" if name and name in names else name or f"column {letters}")
    return names


def _decimal_mark(name: str, cells: list[Cell], rows: list[Row], proven: set[str]) -> str:
    if len(proven) == 1:
        return next(iter(proven))
    for row, cell in zip(rows, cells, strict=True):
        if numbers.is_ambiguous(cell):
            raise Unreadable(
                f"{cell!r} in row {row.number}, column {name}, could have a decimal comma or a thousands separator; "
                "save it as xlsx, or write numbers like 1234 and 1.234"
            )
    # With no doubtful cell each is read in the only way that it can be.
    return "."


def _column(name: str, cells: list[Cell], mark: str) -> Column:
    texts = [
        "" if numbers.is_missing(cell) and str(cell).lower() != "none" else one_line(as_text(cell)) for cell in cells
    ]
    parsed = [numbers.parse(cell, mark) or numbers.parse(cell, ",") for cell in cells]
    units = {number.unit for number in parsed if number} - {""}
    present = sum(not numbers.is_missing(cell) for cell in cells)
    # Milligrams and grams cannot be averaged, so such a column stays text.
    if len(units) > 1 or sum(number is not None for number in parsed) < max(1, MOSTLY * present):
        respelled = {} if units else _respellings(texts)
        return Column(name, [respelled.get(text, text) for text in texts], [], respelled=respelled)
    return Column(name, texts, [number.value if number else None for number in parsed], "".join(units))


def _respellings(texts: list[str]) -> dict[str, str]:
    """So that "Shade", "SHADE" and "shade." are one group. Case stays apart in short codes and genotypes (Aa, aabb)."""
    usual: dict[str, str] = {}
    respelled = {}
    for text, _ in Counter(texts).most_common():
        key = unicodedata.normalize("NFKC", text).removesuffix(".")
        is_plain = key in (key.lower(), key.upper(), key.capitalize(), key.title())
        if is_plain and len(key) > 2 and not re.fullmatch(r"((\w)\2\W*)+", key, re.IGNORECASE):
            key = key.lower()
        if usual.setdefault(key, text) != text:
            respelled[text] = usual[key]
    return respelled


def _is_all_text(row: Row) -> bool:
    return not any(map(numbers.is_number, row.cells))


def _is_remark(row: Row, usual_width: int) -> bool:
    first = as_text(row.cells[0])
    return first.startswith("# ") or first.endswith(":") or (row.filled == 1 and usual_width > 1)
