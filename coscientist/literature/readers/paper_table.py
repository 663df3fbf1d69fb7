"""Papers in a spreadsheet: one in each row, or, as Embase can export them, one field in each row."""

from collections.abc import Iterator

from coscientist.literature.fields import Unreadable
from coscientist.literature.readers.records import Record, by_usual_names, field_named
from coscientist.literature.readers.sheets import TOTAL, Row, Sheet, as_text

_ROWS_ABOVE_HEADER = 50


def header_of(sheet: Sheet) -> Row | None:
    """The row that names the most known fields, a title among them."""
    candidates = [row for row in sheet.rows[:_ROWS_ABOVE_HEADER] if "title" in _known(row)]
    return max(candidates, key=lambda row: len(_known(row)), default=None)


def is_paper_table(sheet: Sheet) -> bool:
    header = header_of(sheet)
    return header is not None and len(_known(header)) > 1


def read(sheets: list[Sheet]) -> Iterator[Record]:
    headed = [(sheet, header) for sheet in sheets if (header := header_of(sheet))]
    if not headed:
        first = next((", ".join(map(as_text, sheet.rows[0].cells[:6])) for sheet in sheets if sheet.rows), "nothing")
        raise Unreadable(f"it has no Title column (its first row has {first:.100}); add one, or give results as --data")
    for sheet, header in headed:
        labels = {field_named(as_text(row.cells[0])) for row in sheet.rows[:_ROWS_ABOVE_HEADER]}
        is_by_row = len(_known(header)) == 1 and {"title", "authors"} <= labels
        yield from (_fields_in_rows if is_by_row else _fields_in_columns)(sheet, header)


def _fields_in_columns(sheet: Sheet, header: Row) -> Iterator[Record]:
    names = list(map(as_text, header.cells))
    for row in sheet.rows:
        if row.number <= header.number or row.cells == header.cells:
            continue
        if any(cell != "" for cell in row.cells[len(names) :]):
            yield Record(
                _place(sheet, row), problem="it has more cells than the header, so its fields cannot be told apart"
            )
        else:
            cells = {name: as_text(cell) for name, cell in zip(names, row.cells, strict=False) if cell != ""}
            fields = by_usual_names(cells)
            if "authors" in fields or not TOTAL.fullmatch(fields.get("title", "")):
                yield Record(_place(sheet, row), fields)


def _fields_in_rows(sheet: Sheet, header: Row) -> Iterator[Record]:
    records: list[tuple[Row, dict[str, str]]] = []
    for row in sheet.rows:
        label, *values = map(as_text, row.cells)
        if label == header.cells[0]:
            records.append((row, {}))
        if records:
            records[-1][1][label] = ("; " if field_named(label) == "authors" else " ").join(filter(None, values))
    return (Record(_place(sheet, row), by_usual_names(cells)) for row, cells in records)


def _known(row: Row) -> set[str]:
    return {name for cell in row.cells if (name := field_named(as_text(cell)[:60]))}


def _place(sheet: Sheet, row: Row) -> str:
    return f"{sheet.name}, row {row.number}".removeprefix(", ")
