"""The cells of a CSV, TSV or xlsx file, with the row numbers that a spreadsheet shows."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

from coscientist.domain.text import clean
from coscientist.literature.fields import Unreadable

MAX_UNPACKED_BYTES = 200_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 1000
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
# The label of a row that sums up the others.
TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|mean|average|avg|median):?", re.I)
_SAMPLE_ROWS = 60
# A number is a float only where a workbook stored it as one, so that it needs no guess at its decimal mark.
Cell = str | float


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[Cell]

    @property
    def filled(self) -> int:
        return sum(cell != "" for cell in self.cells)


@dataclass(frozen=True)
class Sheet:
    """Empty rows are left out. A text file has a `delimiter` and no name."""

    name: str
    rows: list[Row]
    delimiter: str = ""


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook" in data


def read_delimited(text: str) -> Sheet:
    text = re.sub("\r+\n?", "\n", text).replace("\x00", "")
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', text)
    text = text[hint.end() :] if hint else text
    delimiter = hint[1] if hint else max(DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    if re.fullmatch(r"[^,;\t|\n]+\n(?:-?\d+(?:,\d+)?\n+)*(?:-?\d+(?:,\d+)?)?", text[:100_000].rpartition("\n")[0]):
        # One column, with decimal commas.
        delimiter = ";"
    # An abstract or a list of references can pass the default of 128 kB. The setting is the whole process's.
    csv.field_size_limit(max(csv.field_size_limit(), 10_000_000))
    try:
        rows = _rows(text, delimiter, strict=True)
    except csv.Error as error:
        # Tab-separated exports do not quote, so their titles can start with a quotation mark.
        if delimiter != "\t" and "expected after" not in str(error):
            raise Unreadable(f"{error}, probably for a quotation mark that is never closed; mend that row") from None
        rows = _rows(text, delimiter, quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL)
    return Sheet("", rows, delimiter)


def read_workbook(data: bytes) -> list[Sheet]:
    """Its visible sheets."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB; split it, or save it as CSV")
            parts = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/sheet"))
            if any(re.search(rb'(?<!t="str")><f\b[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>', part) for part in parts):
                raise Unreadable("it has formulas that were never calculated; open it in a spreadsheet and save it")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    except Unreadable:
        raise
    except Exception as error:
        # openpyxl passes on whatever the zip and XML readers raise.
        raise Unreadable(f"it is a damaged workbook ({type(error).__name__}); save it again") from error
    return [_sheet(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows have the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    try:
        for row in islice(
            csv.reader(io.StringIO(text[:500_000]), delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS
        ):
            widths[len(row)] += len(row) > 1
    except csv.Error:
        pass
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    # Between equals a comma loses, since it may be a decimal mark.
    return count, 0 if delimiter == "," else width


def _rows(text: str, delimiter: str, **options: Any) -> list[Row]:
    rows: list[Row] = []
    number = 0
    try:
        for number, cells in enumerate(
            csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, **options), 1
        ):
            _check_size(len(rows), len(cells))
            row = Row(number, [re.sub(r'^="(.*)"$', r"\1", clean(cell)) for cell in cells])
            if row.filled:
                rows.append(row)
    except csv.Error as error:
        raise csv.Error(f"row {number + 1} cannot be read ({error})") from None
    return rows


def _sheet(sheet: Any) -> Sheet:
    # `iter_rows` would make a cell for every place up to the last formatted one, which can be a million rows down.
    cells = {place: _cell(cell) for place, cell in sheet._cells.items() if cell.value is not None}
    width = max((column for _, column in cells), default=0)
    numbers = sorted({row for row, _ in cells})
    _check_size(len(numbers), width)
    for merged in sheet.merged_cells.ranges:
        is_banner = merged.min_row == merged.max_row and merged.max_col - merged.min_col + 1 >= width - 1 > 1
        first = cells.get((merged.min_row, merged.min_col))
        if (
            isinstance(first, str)
            and not is_banner
            and (merged.min_row == merged.max_row or merged.min_col == merged.max_col)
        ):
            cells |= dict.fromkeys(merged.cells, first)
    rows = [Row(number, [cells.get((number, column), "") for column in range(1, width + 1)]) for number in numbers]
    return Sheet(clean(sheet.title), [row for row in rows if row.filled])


def _cell(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value * 100:.12g}%" if "%" in cell.number_format and '"%"' not in cell.number_format else float(value)
    return clean(str(value))


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise Unreadable(f"it is over the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns; split it")
