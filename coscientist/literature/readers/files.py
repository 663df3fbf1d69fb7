"""Reads files of papers, whatever they are called, and says what could not be read."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from coscientist.domain.document import Document, Piece
from coscientist.domain.errors import InputError
from coscientist.domain.passages import LONGEST_WHOLE_ABSTRACT, split
from coscientist.domain.text import clean, decode, read_bytes
from coscientist.literature.fields import Unreadable, paper_from
from coscientist.literature.readers import bibtex, json_records, labelled, notes, paper_table, pdf, sheets, tagged
from coscientist.literature.readers.links import Attachments, linked_pdfs
from coscientist.literature.readers.records import Record
from coscientist.literature.readers.walk import Paths, files_in

MAX_FILE_BYTES = 500_000_000
MAX_NOTE_CHARACTERS = 10_000_000
MAX_RECORDS = 200_000
_PROSE = ("", ".md", ".markdown", ".txt", ".text", ".rst", ".qmd", ".rmd")
_SUPPORTED = "PDF, BibTeX, RIS, MEDLINE, CSL-JSON, CSV, xlsx, Markdown or text"
# How the plain text of Scopus and the summaries and abstracts of PubMed begin.
_FOR_READING = re.compile(r"Scopus\s+EXPORT DATE|1[.:] (?s:.{0,20000}?)\bPMID: \d+(?s:.{0,500}?)\n\n2[.:] ")
Progress = Callable[[list[Path]], Iterable[Path]]


@dataclass
class Reading:
    documents: list[Document] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    missing_pdfs: list[str] = field(default_factory=list)


def read_papers(paths: Paths, progress: Progress = iter) -> Reading:
    # They log what they skip, which is reported here in the product's own words.
    for library in ("bibtexparser", "pylatexenc"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    reading = Reading()
    files = files_in(paths, "papers", MAX_FILE_BYTES)
    linked: dict[Path, Document] = {}
    # Records come first, so that a PDF is joined to its record and not imported beside it.
    for path in progress([file for file in files if file.suffix.lower() != ".pdf"]):
        attachments = Attachments(path.parent)
        for document in _documents(path, reading):
            reading.documents.append(document)
            found = [file for link in document.links if (file := attachments.find(link))]
            linked |= {file.resolve(): document for file in found}
            reading.missing_pdfs += () if found else document.links[:1]
    pdfs = [file.resolve() for file in files if file.suffix.lower() == ".pdf"]
    joined: defaultdict[int, dict[tuple[Piece, ...], str]] = defaultdict(dict)
    for path in progress(list(dict.fromkeys([*linked, *pdfs]))):
        for document in _documents(path, reading):
            if (record := linked.get(path)) is None:
                reading.documents.append(document)
            else:
                joined[id(record)].setdefault(document.body, path.name)
    reading.documents = [_with_pdfs(document, joined.get(id(document), {})) for document in reading.documents]
    return reading


def _with_pdfs(record: Document, names: Mapping[tuple[Piece, ...], str]) -> Document:
    """With several, such as a paper and its supplement, a page is named with its file."""
    pieces = [
        replace(piece, location=f"{name}, {piece.location}") if len(names) > 1 else piece
        for body, name in names.items()
        for piece in body
    ]
    return replace(record, body=tuple(pieces)) if pieces else record


def _documents(path: Path, reading: Reading) -> Iterator[Document]:
    count = 0
    try:
        for count, item in enumerate(_contents(path), 1):
            if len(reading.documents) >= MAX_RECORDS:
                raise TooMany(f"{path} takes this import over the limit of {MAX_RECORDS:,} records; split it.")
            try:
                yield item if isinstance(item, Document) else _document(item, path)
            except Unreadable as cause:
                reading.problems.append(f"{path}, {item.place if isinstance(item, Record) else count}: {cause}.")
        if not count:
            raise Unreadable("it holds no records")
    except Unreadable as cause:
        reading.problems.append(f"{path}: {cause}.")
    except TooMany:
        raise
    except InputError as error:
        reading.problems.append(str(error))


class TooMany(InputError):
    pass


def _document(record: Record, path: Path) -> Document:
    if record.problem:
        raise Unreadable(record.problem)
    fields, text = dict(record.fields), clean(str(record.fields.get("text", "")))
    if len(text) <= LONGEST_WHOLE_ABSTRACT and not fields.get("abstract"):
        fields["abstract"], text = text, ""
    links = linked_pdfs(str(fields.get("files", "")))
    return Document(paper_from(fields, path.name), tuple(split(text, "text")), links)


def _contents(path: Path) -> Iterable[Document | Record]:
    data, suffix = read_bytes(path, "file", MAX_FILE_BYTES), path.suffix.lower()
    if pdf.is_pdf(data):
        return [pdf.read(data, path)]
    if sheets.is_workbook(data):
        return paper_table.read(sheets.read_workbook(data))
    raw = text_of(data, _SUPPORTED)
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*(\[\s*)?\{\s*"', raw):
        return json_records.read(raw.strip().replace("\ufeff", ""))
    text = clean(raw)
    readers = [(dialect.start, dialect.read) for dialect in tagged.DIALECTS]
    readers += [(bibtex.SIGNATURE, bibtex.read), (labelled.SIGNATURE, labelled.read)]
    # A note may quote a record, and an export may open with a few lines about itself.
    reach = 1 if suffix in (".md", ".markdown", ".csv", ".tsv") else 2000 if suffix in _PROSE else len(text)
    starts = [(start.start(), read) for pattern, read in readers if (start := pattern.search(text, 0, reach + 60))]
    if starts and (first := min(starts, key=lambda start: start[0]))[0] < reach:
        return first[1](text)
    if re.match(r"<(\?xml|!doctype|html|xml)", text, re.IGNORECASE):
        raise Unreadable("it is XML or a web page; export the references as RIS or BibTeX, or download the PDF itself")
    if suffix != ".md" and _FOR_READING.match(text):
        raise Unreadable("it is a list of papers laid out for reading; export them as RIS, CSV or in PubMed format")
    if suffix in (".csv", ".tsv", ".tab", ".xls"):
        return paper_table.read([sheets.read_delimited(raw)])
    with suppress(Unreadable):
        if suffix not in (".md", ".markdown") and paper_table.is_paper_table(sheet := sheets.read_delimited(raw)):
            return paper_table.read([sheet])
    if suffix not in _PROSE:
        raise Unreadable(f"no records were recognised in it; give {_SUPPORTED}")
    if len(text) > MAX_NOTE_CHARACTERS:
        raise Unreadable(f"it is over the limit of {MAX_NOTE_CHARACTERS:,} characters for one text; split it")
    return [notes.read(text, path)]


def text_of(data: bytes, supported: str) -> str:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("it is an old or password-protected Office file; save it as .xlsx, CSV or PDF")
    text = decode(data)
    if text is None:
        raise Unreadable(f"its format is unknown; give {supported}")
    if not text.strip():
        raise Unreadable("it is empty")
    return text
