import json
from pathlib import Path

import pytest

from coscientist import InputError
from coscientist.literature.readers.files import read_papers
from tests.helpers import DATA
from tests.papers import corpus, library, pdf, workbook, write

TITLE = "Café corals & α-tubulin at 30% cover"
ABSTRACT = "Corals recover when p<0.05. They grow."
# One made-up record, the way each tool lays it out.
EXPORTS = {
    "bibtex": r"""@string{jr = "Reef Letters"}
@Article{ key1, title = {Caf{\'e} corals \& {$\alpha$}-tubulin at 30% cover}, author = {M{\"u}ller, A. and B. Example},
 journal = jr, year = 2020, doi = {10.5555/ABC}, abstract = {Corals recover when p<0.05.
   They grow.}}""",
    "scopus bibtex": f"""Scopus\nEXPORT DATE: 01 May 2024\n\n@ARTICLE{{van Müller2020,
 author = {{Müller, A. and Example, B.}},
 title = {{{TITLE}}},\n year = {{2020}},\n journal = {{Reef Letters}},\n doi = {{10.5555/abc}},
 abstract = {{{ABSTRACT}}}\n}}""",
    "ris": f"""TY  - JOUR\nAU  - Müller, A.\nAU  - Example, B.\nT1  - {TITLE}\nJO  - Reef Letters\nPY  - 2020///
N2  - Corals recover when p<0.05.\nThey grow.\nDO  - https://doi.org/10.5555/abc\nER  -""",
    "medline": f"""\nPMID- 123\nDP  - 2020\nTI  - Café corals & α-tubulin\n      at 30% cover\nLID - S1-2 [pii]
LID - 10.5555/abc [doi]\nAB  - {ABSTRACT}\nFAU - Müller, A.\nAU  - Muller A\nFAU - Example, B.\nJT  - Reef Letters\n""",
    "web of science": f"""FN Clarivate Analytics Web of Science\nVR 1.0\nPT J\nAU Müller, A.\n   Example, B.
TI Café corals & α-tubulin\n   at 30% cover\nSO Reef Letters\nAB {ABSTRACT}\nPY 2020\nDI 10.5555/abc\nER\n\nEF""",
    "ovid": f"""<1>\nAU  - Müller A.\nAU  - Example B.\nTI  - {TITLE}\nJN  - Reef Letters\nAB  - {ABSTRACT}\nYR  - 2020
DO  - https://dx.doi.org/10.5555/abc\n""",
    "ovid with long labels": f"""Database: Ovid\n\n<1>\nTitle\n  {TITLE}\nAuthors\n  Müller A.; Example B.\nSource
  Reef Letters. 2020 Jan.\nAbstract\n  {ABSTRACT}\nDigital Object Identifier\n  10.5555/abc\n""",
    "endnote": f"%0 Journal Article\n%A Müller, A.\n%A Example, B.\n%T {TITLE}\n%J Reef Letters\n%D 2020\n"
    f"%R 10.5555/abc\n%X {ABSTRACT}\n",
    "csl": json.dumps(
        [
            {
                "title": "Café corals &amp; <i>α</i>-tubulin at 30% cover",
                "author": [{"family": "Müller", "given": "A."}, {"family": "Example", "given": "B."}],
                "container-title": "Reef Letters",
                "issued": {"date-parts": [[2020]]},
                "DOI": "10.5555/abc",
                "abstract": ABSTRACT,
            }
        ],
        indent=1,
    ),
    "scopus csv": f'Authors,Title,Year,Source title,DOI,Abstract\n"Müller A.; Example B.",{TITLE},2020,Reef Letters,'
    f"10.5555/abc,{ABSTRACT}\n",
    "ieee csv": '"Document Title",Authors,"Publication Title","Publication Year",Abstract,DOI\n'
    f'"{TITLE}","A. Müller; B. Example","Reef Letters",2020,"{ABSTRACT}",10.5555/abc\n',
    "web of science tsv": f"PT\tAU\tTI\tSO\tAB\tPY\tDI\nJ\tMüller, A.; Example, B.\t{TITLE}\tReef Letters\t{ABSTRACT}"
    "\t2020\t10.5555/abc\t\n",
}
SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


def papers_in(*paths):
    reading = read_papers(paths)
    return [document.paper for document in reading.documents], reading.problems


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_is_recognised_by_its_content(tool, saved):
    (paper,), problems = papers_in(write("export.txt", SAVED[saved](EXPORTS[tool])))

    assert (paper.title, paper.abstract, paper.doi, problems) == (TITLE, ABSTRACT, "10.5555/abc", [])
    assert (paper.authors, paper.date, paper.venue) == (("Müller, A.", "Example, B."), "2020", "Reef Letters")


def test_the_same_paper_in_every_format_merges_into_one():
    imported = library().add([write(f"all/{tool}.txt", text).parent for tool, text in EXPORTS.items()])

    assert (imported.records, imported.papers, imported.abstract_only) == (len(EXPORTS), 1, 1)
    assert library().papers()[0].pmid == "123"


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        ({"pmid": "7", "title": "A"}, {"pmid": "7", "title": "B"}, 1),
        ({"title": "Grazing fish help reefs."}, {"title": "GRAZING FISH HELP REEFS", "doi": "10.5555/a"}, 1),
        ({"title": "Grazing fish help", "doi": "10.5555/a"}, {"title": "Grazing fish help", "doi": "10.5555/b"}, 2),
        ({"title": "Editorial", "author": "Alpha, A."}, {"title": "Editorial", "author": "Beta, B."}, 2),
        (
            {"title": "Acute kidney injury", "author": "Alpha A"},
            {"title": "Acute kidney injury", "author": "Beta B"},
            2,
        ),
        ({"title": "CD4+ T cells in asthma"}, {"title": "CD4- T cells in asthma"}, 2),
        ({"title": "One", "type": "chapter", "doi": "10.5555/a"}, {"title": "Two", "doi": "10.5555/a"}, 2),
        ({"id": "same", "title": "On corals"}, {"id": "same", "title": "On livers"}, 2),
    ],
)
def test_duplicates_merge_and_namesakes_do_not(one, other, count):
    library().add(corpus([one, other]))

    assert len({paper.id for paper in library().papers()}) == count


@pytest.mark.parametrize("pmid", [12345678, "12,345,678", "1.2345678E+07", "PMID: 12345678"])
def test_a_workbook_of_papers(pmid):
    rows = [["My reading list"], [], ["Title", "Year", "PMID"], [TITLE, 2020, pmid], ["Total", 2020]]

    (paper,), _ = papers_in(workbook("list.xlsx", Papers=rows))

    assert (paper.title, paper.date, paper.pmid, paper.depth) == (TITLE, "2020", "12345678", "title")


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"2 x 10<sup>6</sup> cells with Ca<sup>2+</sup>", "2 x 10^6 cells with Ca2+"),
        (r"10$^{-3}$ M and 10\textsuperscript{6} cells", "10^-3 M and 10^6 cells"),
        (r"5 {\textgreek{m}}g or 5 {\textmugreek}g", "5 μg or 5 μg"),
        (r"TGF-\textbeta{}1 and {$\upalpha$}-synuclein at ~30 \textit{sites}", "TGF-β1 and α-synuclein at ~30 sites"),
        (r"A \textunheard{} sign \textless 5", "A unheard sign <5"),
    ],
)
def test_markup_never_changes_a_value(latex, text):
    assert papers_in(write("a.bib", f"@article{{a, title={{{latex}}}}}"))[0][0].title == text


def test_groups_case_reports_and_retractions():
    ris = "TY  - JOUR\nTI  - A\nAU  - Reef Watch,\nAU  - Coral Study Group\nM3  - Case report\nN1  - RETRACTED\nER  -"

    (paper,), _ = papers_in(write("a.ris", ris))

    assert (paper.authors, paper.kind, paper.retracted) == (("Reef Watch", "Coral Study Group"), "article", True)


def test_a_corrected_file_replaces_its_record_and_another_file_only_fills_it_in():
    for name, year in (("a.jsonl", "2002"), ("a.jsonl", "2020"), ("b.jsonl", "1999")):
        library().add(corpus([{"title": "Reefs", "doi": "10.5555/a", "date": year}], name))

    assert [paper.date for paper in library().papers()] == ["2020"]


def test_notes_with_one_heading_stay_apart():
    for month in ("jan", "feb"):
        library().add(write(f"{month}/notes.md", f"# Lab meeting notes\n\nWe met in {month}.\n"))

    assert len(library().papers()) == 2


def test_a_paper_and_its_supplement_are_both_read():
    pdf("main.pdf", "The paper and its title", ["Parrotfish removed the seaweed."])
    pdf("extra.pdf", "The supplement to it", ["Urchins were counted at night."])

    library().add(write("lib.bib", "@article{key, title={Grazing}, file={:extra.pdf:pdf;:main.pdf:pdf}}"))

    found = [library().search(word)[0].location for word in ("parrotfish", "urchins")]
    assert found == ["main.pdf, p. 1", "extra.pdf, p. 1"]


def test_each_unreadable_thing_is_named_and_the_rest_are_imported():
    write("in/a.bib", "@article{a, title={Sound}}\n@article{b, title={Broken,\n@article{c, year=2020}\n")
    write("in/b.jsonl", '{"title": "Also sound"}\n{"title": \n')
    write("in/c.ris", "TY  - JOUR\nTI  - No end tag\nTY  - JOUR\nTI  - Last\nER  -\n")
    write("in/damaged.pdf", b"%PDF-1.4 and no more")
    write("in/empty.txt", "")
    pdf("in/scan.pdf", "")

    papers, problems = papers_in("in")

    assert [paper.title for paper in papers] == ["Sound", "Also sound", "No end tag", "Last"]
    causes = ["line 2: it is not valid BibTeX", "line 3: it has no title", "line 2: it is not valid JSON",
              "empty.txt: it is empty", "damaged.pdf: it is a damaged", "scan.pdf: it has no text"]  # fmt: skip
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))


def test_a_pdf_keeps_its_pages_and_loses_its_references():
    second = ["Parrotfish removed the seaweed within a month.", "References", "Alpha A (2019) Kelp. doi 10.5555/x"]
    path = pdf("p.pdf", "Reefs recover where fish graze", ["doi: 10.5555/own", "We watched ten reefs."], second)

    assert library().add(path).full_text == 1
    (found,) = library().search("parrotfish seaweed")

    assert (found.paper.title, found.paper.doi) == ("Reefs recover where fish graze", "10.5555/own")
    assert (found.location, found.text) == ("p. 2", second[0])


@pytest.mark.parametrize(
    "link",
    [
        "Full Text:files/7/full text.pdf:application/pdf",
        r":C$\backslash$:/Users/me/files/7/full text.pdf:pdf",
        "file:///elsewhere/files/7/full%20text.pdf",
    ],
)
def test_a_linked_pdf_is_joined_to_its_record(link):
    pdf("export/files/7/full text.pdf", "Another heading than the record's", ["Parrotfish removed the seaweed."])
    write("export/lib.bib", f"@article{{key, title={{Grazing}}, file={{{link}}}}}")

    imported = library().add("export")

    assert (imported.papers, imported.full_text, imported.problems) == (1, 1, ())
    assert library().search("parrotfish")[0].paper.id == "key"


def test_an_edited_note_replaces_its_earlier_text():
    for animal in ("Parrotfish", "Urchins"):
        library().add(write("note.md", f"# Notes from the reef survey\n\n## Grazers\n\n{animal} ate the seaweed.\n"))

    (found,) = library().search("seaweed")
    assert (found.location, found.text) == ("section “Grazers”", "Urchins ate the seaweed.")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("results.csv", "dose,growth\n1,2\n", "no Title column"),
        ("lib.xml", "<?xml version='1.0'?><xml/>", "export the references as RIS"),
        ("pubmed.txt", "1. Reef Lett. 2020.\n\nA title.\n\nPMID: 1\n\n\n2. Reef Lett. 2021.", "laid out for reading"),
        ("photo.bin", bytes(range(256)) + b"\0" * 99, "format is unknown"),
    ],
)
def test_a_file_with_no_papers_is_refused_before_a_study_file_is_made(name, content, message):
    with pytest.raises(InputError, match=message):
        library().add(write(name, content))
    assert not Path("coscientist.db").exists()


def test_sizes_past_the_limits_are_refused(monkeypatch):
    with Path("huge.ris").open("wb") as file:
        file.truncate(500_000_001)
    monkeypatch.setattr("coscientist.literature.readers.files.MAX_RECORDS", 3)

    with pytest.raises(InputError, match="over the limit of 500 MB"):
        library().add("huge.ris")
    with pytest.raises(InputError, match="over the limit of 3 records"):
        library().add(corpus())


def indexed(folder):
    index = DATA / folder / "index.jsonl"
    return list(map(json.loads, index.read_text().splitlines())) if index.exists() else []


@pytest.mark.parametrize("entry", indexed("bibliographies"), ids=lambda entry: entry["file"])
def test_public_bibliographies(entry):
    papers, problems = papers_in(DATA / "bibliographies" / entry["file"])

    assert (len(papers), problems) == (entry["records"], [])
    assert sum(bool(paper.abstract) for paper in papers) == entry["with_abstract"]
    names = "".join(paper.title + "".join(paper.authors) for paper in papers)
    assert not {"\\", "{", "\ufffd"} & set(names)


@pytest.mark.parametrize("entry", indexed("pdfs"), ids=lambda entry: entry["file"])
def test_public_pdfs(entry):
    (paper,), _ = papers_in(DATA / "pdfs" / entry["file"])

    assert (paper.title, paper.doi) == (entry["title"], entry["doi"])
