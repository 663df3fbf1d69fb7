"""Finds the tables in a sheet: their headers, their rows of observations, and what is only written around them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from coscientist.domain.text import one_line
from coscientist.literature.fields import Unreadable
from coscientist.literature.lab_data import numbers
from coscientist.literature.lab_data.columns import MOSTLY, Column, carried_on, filled_down, read_column
from coscientist.literature.readers.sheets import TOTAL, Cell, Row, Sheet, as_text

# A table that has a total or a mean may have these beside it. Otherwise "SD" may as well mean short days.
_STATISTIC = re.compile(r"(sd|se|sem|n|min|max|minimum|maximum|count|cv|%cv|std?\.? ?(dev|err)\w*\.?|variance):?", re.I)
_TEST_RESULT = re.compile(r"p[ -]value:?|t-test:?", re.IGNORECASE)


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
    start = next((i for i in range(len(block)) if _starts_table(block[i : i + 2], usual)), 0)
    header = _header(block[start:])
    body = [row for row in block[start + len(header) :] if not (header and row.cells == header[0].cells)]
    rows: list[Row] = []
    around, summing_up, sections, section = block[:start], _summing_up(body), [], ""
    for row in body:
        first = as_text(next(cell for cell in row.cells if cell != ""))
        is_remark = _is_remark(row, usual) and not numbers.is_number(first)
        if row.number in summing_up or (
            is_remark and (len(first.split()) > 2 or not first[0].isalnum() or ":" in first)
        ):
            around.append(row)
        elif is_remark and (section or not rows):
            section = first
        else:
            rows.append(row)
            sections.append(section)
    if not rows:
        return Table(sheet, [], [], [], block)
    names = _names(sheet, header, rows)
    cells = [[row.cells[index] if index < len(row.cells) else "" for row in rows] for index in range(len(names))]
    marks = [numbers.decimal_marks(column) for column in cells]
    columns, used = [], set()
    for name, column, own in zip(names, cells, marks, strict=True):
        if any(cell != "" for cell in column):
            mark = _decimal_mark(name, column, rows, own or set().union(*marks))
            columns.append(read_column(name, column, mark))
            used |= {mark} if columns[-1].values else set()
    columns[0] = filled_down(columns[0])
    columns = [Column("section", sections, [])] * bool(section) + columns
    return Table(sheet, header, rows, columns, around, "," in used)


def _starts_table(rows: list[Row], usual_width: int) -> bool:
    # A name may stand over several columns of replicates.
    is_sparse_header = rows[0].filled > 1 and _is_all_text(rows[0]) and not _is_all_text(rows[-1])
    return (is_sparse_header or rows[0].filled >= MOSTLY * usual_width) and not _is_remark(rows[0], usual_width)


def _summing_up(rows: list[Row]) -> set[int]:
    """The numbers of the rows that hold totals and statistics, by a label in their first or second cell."""
    found = set()
    for place in (0, 1):
        labels = {
            row.number: as_text(cells[place]) for row in rows if len(cells := [c for c in row.cells if c != ""]) > place
        }
        totals, statistics, tests = (
            {number for number, label in labels.items() if words.fullmatch(label)}
            for words in (TOTAL, _STATISTIC, _TEST_RESULT)
        )
        is_a_grade = len(totals) > 1 and {labels[number].lower() for number in totals} == {"average"}
        if totals and (statistics or not (place or is_a_grade)):
            found |= totals | statistics
        found |= tests
    return found


def _heads_with_numbers(first: Row, below: list[Row]) -> bool:
    """As doses do, which have units where their columns have none, and a plate's columns, beside an empty corner."""

    def units(row: Row) -> set[int]:
        return {i for i, cell in enumerate(row.cells) if (number := numbers.parse(cell, ".")) and number.unit}

    has_corner = first.cells[0] == "" and all(row.cells[0] != "" for row in below)
    return bool(below) and (has_corner or bool(units(first) and not any(units(row) & units(first) for row in below)))


def _header(rows: list[Row]) -> list[Row]:
    """One row, two where the second has units or subheadings, or none where the first is already data."""
    first, below = rows[0], rows[1:21]
    is_numeric = [numbers.is_number(cell) for cell in first.cells]
    if any(is_numeric) and _heads_with_numbers(first, below):
        return [first]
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
    if parts and sum(map(bool, parts[0])) < MOSTLY * len(parts[0]):
        parts[0] = carried_on(parts[0])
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


def _is_all_text(row: Row) -> bool:
    return not any(map(numbers.is_number, row.cells))


def _is_remark(row: Row, usual_width: int) -> bool:
    first = as_text(row.cells[0])
    return first.startswith("# ") or first.endswith(":") or (row.filled == 1 and usual_width > 1)
