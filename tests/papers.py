"""Made-up papers and results for the tests."""

import json
from pathlib import Path

from coscientist import Library
from coscientist.testing import SimulatedEmbeddings

CORPUS = [
    {
        "id": "algae",
        "title": "Heat-tolerant algae speed the recovery of coral reefs",
        "abstract": "Coral colonies that hosted heat-tolerant algae recovered from bleaching in 12 weeks. Others died.",
        "date": "2019-05-01",
        "doi": "10.5555/algae",
    },
    {
        "id": "fish",
        "title": "Grazing fish and reef recovery",
        "abstract": "Reefs with many grazing fish recover from bleaching twice as fast. Seaweed cover fell by 40%.",
        "date": "2021",
        "doi": "10.5555/fish",
        "journal": "bioRxiv",
    },
    {
        "id": "cytokine",
        "title": "IL-6 and TGF-β in liver fibrosis",
        "abstract": "Blocking IL-6 lowered collagen in the livers of mice. TGF-β was unchanged.",
        "date": "2015",
    },
    {"id": "undated", "title": "Notes on sediment near coral reefs"},
]


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def corpus(papers=CORPUS, name="papers.jsonl"):
    return write(name, "".join(json.dumps(paper) + "\n" for paper in papers))


def library(**options):
    return Library(**{"embeddings": SimulatedEmbeddings(), **options})


def pdf(name, title, *pages):
    """Each page is a list of lines. With no title and no pages it has only a picture, like a scan."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    path = write(name, b"")
    with rc_context({"pdf.use14corefonts": True, "font.weight": "medium"}), PdfPages(path) as document:
        for number, lines in enumerate(pages or [[]]):
            figure = Figure((8, 11))
            if title and not number:
                figure.text(0.05, 0.95, title, size=18)
            for row, line in enumerate(lines):
                figure.text(0.05, 0.9 - row / 50, line, size=9)
            if not pages:
                figure.figimage([[0, 1], [1, 0]])
            document.savefig(figure)
    return path


def workbook(name, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return Path(name)
