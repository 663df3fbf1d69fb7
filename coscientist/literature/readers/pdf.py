"""A PDF's text by page, and its title and DOI."""

import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import pypdfium2
import pypdfium2.raw

from coscientist.domain.document import Document, Piece
from coscientist.domain.passages import split
from coscientist.domain.quotes import is_quoted
from coscientist.domain.text import one_line
from coscientist.literature.fields import DOI, Unreadable, find_doi, paper_from, people

MAX_PAGES = 3000
# A scan often carries a line of real text on each page, such as a library's stamp.
FEWEST_LETTERS_A_PAGE = 150
_REFERENCES = re.compile(
    r"^\W*(\d+\.? *)?(references( and notes)?|bibliography|literature cited|works cited)\W*$", re.I | re.M
)
_MARK_OF_REFERENCE = re.compile(r"\b(?:19|20)\d\d[a-z]?\b|\bdoi\b|\bProceedings\b", re.IGNORECASE)
# pdfium is not thread-safe.
_LOCK = threading.Lock()


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def read(data: bytes, path: Path) -> Document:
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"it is over the limit of {MAX_PAGES:,} pages; split it")
            pages = [_tidied(page.get_textpage().get_text_range()) for page in pdf]
            letters = sum(character.isalpha() for page in set(pages) for character in page)
            has_pictures = any(True for _ in pdf[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
            if not letters or (has_pictures and letters < FEWEST_LETTERS_A_PAGE * len(pages) / 2):
                raise Unreadable("it has no text, so it is probably a scan; run it through OCR first")
            metadata, largest = pdf.get_metadata_dict(), _largest_text(pdf[0].get_textpage())
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable("it needs a password; save a copy without one") from error
        raise Unreadable("it is a damaged PDF; download it again") from error
    stated = one_line(metadata.get("Title", ""))
    # The stated title is often a file name or a template's.
    title = stated if len(stated.split()) > 2 and is_quoted(stated, " ".join(pages[:2])) else largest or path.stem
    # Several DOIs on the first page are likely those of other papers.
    dois = {find_doi(doi) for doi in DOI.findall(pages[0])}
    authors = [name for name in people(metadata.get("Author", "")) if name.partition(",")[0] in pages[0]]
    fields = {
        "title": title,
        "doi": find_doi(metadata.get("Subject", "")) or (dois.pop() if len(dois) == 1 else ""),
        # Publishers often state the first author alone.
        "authors": authors if len(authors) > 1 else [],
        "type": "preprint" if re.search(r"arXiv:\d{4}\.\d|(bio|med)Rxiv preprint", pages[0]) else "",
        "date": year[1]
        if (year := re.search(r"(?:©|Copyright|Published)[^\n]{0,30}?\b((?:19|20)\d\d)\b", pages[0]))
        else "",
        "id": re.sub(r"\s+", "-", path.stem),
    }
    return Document(paper_from(fields, path.name), tuple(_passages(pages)))


def _tidied(text: str) -> str:
    # pdfium marks a hyphen that only breaks a line.
    text = re.sub("[\x02\ufffe\xad](\r\n)?", "", text).replace("\r\n", "\n")
    return re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)


def _passages(pages: list[str]) -> Iterator[Piece]:
    """Without the list of references, whose titles would pass for the paper's own findings."""
    past_heading = False
    for number, page in enumerate(pages, 1):
        heading = _REFERENCES.search(page)
        cut = 0 if past_heading else heading.start() if heading else len(page)
        past_heading = past_heading or heading is not None
        yield from split(one_line(page[:cut]), f"p. {number}")
        # Methods and appendices may follow the references.
        rest = split(one_line(page[cut:]), f"p. {number}")
        yield from (piece for piece in rest if len(_MARK_OF_REFERENCE.findall(piece.text)) < len(piece.text) / 450)


def _largest_text(page: Any) -> str:
    """The first run of several words in the largest upright type."""
    sized: list[tuple[float, str]] = []
    matrix = pypdfium2.raw.FS_MATRIX()
    for index in range(min(page.count_chars(), 4000)):
        character = chr(min(pypdfium2.raw.FPDFText_GetUnicode(page, index), 0x10FFFF))
        pypdfium2.raw.FPDFText_GetMatrix(page, index, ctypes.byref(matrix))
        size = pypdfium2.raw.FPDFText_GetFontSize(page, index) * math.fabs(matrix.d)
        sized.append((sized[-1][0] if character.isspace() and sized else round(size, 1), character))
    runs = [(size, one_line(_tidied("".join(c for _, c in run)))) for size, run in groupby(sized, lambda pair: pair[0])]
    titles = [(size, text) for size, text in runs if len(text.split()) > 2 and 15 < len(text) < 400]
    return max(titles, key=lambda title: title[0], default=(0, ""))[1]
