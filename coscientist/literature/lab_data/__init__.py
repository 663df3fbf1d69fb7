"""The lab's own results, as documents that can be cited by sheet and row."""

from dataclasses import dataclass, field
from pathlib import Path

from coscientist.domain.document import Document, Piece
from coscientist.domain.errors import InputError
from coscientist.domain.evidence import Paper
from coscientist.domain.text import clean, counted, read_bytes
from coscientist.literature.fields import Unreadable
from coscientist.literature.lab_data import summaries
from coscientist.literature.lab_data.tables import tables_in
from coscientist.literature.readers import notes, pdf, sheets
from coscientist.literature.readers.files import text_of
from coscientist.literature.readers.walk import Paths, files_in

MAX_FILE_BYTES = 20_000_000
_NOTES = (".md", ".markdown", ".rst")
_TABLES = (".csv", ".tsv", ".tab", ".xls")


@dataclass
class LabData:
    documents: list[Document] = field(default_factory=list)
    # How each file was read, for the user to check.
    readings: list[str] = field(default_factory=list)


def read_lab_data(paths: Paths) -> LabData:
    """Unlike a paper, a result that cannot be read is not skipped: the hypotheses would ignore it."""
    data = LabData()
    files = files_in(paths, "data", MAX_FILE_BYTES)
    for path in files:
        is_unique = sum(file.name == path.name for file in files) == 1
        name = clean(path.name if is_unique else f"{path.resolve().parent.name}/{path.name}")
        try:
            pieces, readings = _read(path)
        except Unreadable as cause:
            raise InputError(f"The data file {path} cannot be used: {cause}.") from None
        paper = Paper(id=f"data:{name}", title=name, kind="data", depth="full_text", source=name)
        data.documents.append(Document(paper, tuple(pieces)))
        data.readings += (f"{name}: {reading}" for reading in readings)
    if paths and not files:
        raise InputError(f"There is no data file in {paths}; give CSV, xlsx, Markdown or text files.")
    return data


def _read(path: Path) -> tuple[list[Piece], list[str]]:
    content, suffix = read_bytes(path, "data file", MAX_FILE_BYTES), path.suffix.lower()
    if pdf.is_pdf(content):
        return _as_notes(list(pdf.read(content, path).body))
    if sheets.is_workbook(content):
        found = sheets.read_workbook(content)
    else:
        text = text_of(content, "CSV, xlsx, Markdown or text")
        if suffix not in _TABLES and (suffix in _NOTES or not _looks_like_table(text)):
            return _as_notes(list(notes.passages(clean(text))))
        found = [sheets.read_delimited(text)]
    tables = [table for sheet in found for table in tables_in(sheet)]
    if not any(table.rows or len(table.around) > 1 for table in tables):
        raise Unreadable("it has no rows of observations; put them under one row of column names")
    return [piece for table in tables for piece in summaries.pieces(table)], list(map(summaries.reading, tables))


def _as_notes(pieces: list[Piece]) -> tuple[list[Piece], list[str]]:
    if not pieces:
        raise Unreadable("it has no text under its headings")
    return pieces, [f"read as notes, in {counted(len(pieces), 'passage')}."]


def _looks_like_table(text: str) -> bool:
    """Prose has commas too, but not the same number on nearly every line, between short cells."""
    try:
        rows = sheets.read_delimited(text).rows
    except Unreadable:
        return False
    width = len(rows[-1].cells) if rows else 0
    regular = [row for row in rows if len(row.cells) == width]
    words = [len(str(cell).split()) for row in regular for cell in row.cells]
    return width > 1 and len(regular) >= max(3, 0.6 * len(rows)) and sum(words) < 3 * len(words)
