"""Every body of a literature service in the shared data, through its adapter on a loopback server."""

import json

import pytest

from coscientist.literature.services import SERVICES
from tests.helpers import DATA
from tests.literature.server import ask

pytestmark = pytest.mark.skipif(not (DATA / "http").is_dir(), reason="the public data is not here")

# How many papers, and the first one's byline, DOI and whether it has an abstract.
PAPERS = {
    "arxiv/by_id.xml": (1, "Stanley and Windisch 2016", "", True),
    "arxiv/empty.xml": (0,),
    "arxiv/old_style_id.xml": (1, "Gould et al. 2006", "", True),
    "arxiv/search.xml": (10, "Ahuja et al. 2022", "10.1109/icstw55395.2022.00035", True),
    "europepmc/search_by_pmid.json": (1, "Flaherty et al. 2012", "10.1056/nejmoa1203421", False),
    "europepmc/search_core.json": (3, "Liu et al. 2026", "10.1038/s41598-026-43147-x", True),
    "europepmc/search_lite.json": (5, "Kurkilahti et al. 2024", "10.3390/cancers16172955", False),
    "openalex/search.json": (3, "Niu et al. 2021", "10.1016/j.neucom.2021.03.091", False),
    "openalex/work.json": (1, "Piwowar et al. 2018", "10.7717/peerj.4375", True),
    "openalex/work_by_doi.json": (1, "2023", "10.1007/s40278-023-41815-2", False),
    "pubmed/efetch_markup.xml": (1, "Garcia-Tabar and Gorostiaga 2018", "10.3389/fphys.2018.01034", True),
    "pubmed/efetch_structured_abstract.xml": (1, "Flaherty et al. 2012", "10.1056/nejmoa1203421", True),
    "pubmed/efetch_two.xml": (2, "Taddei et al. 2001", "10.1006/cryo.2001.2328", True),
    "pubmed/esearch_no_hits.xml": (0,),
    "semanticscholar/match_title.json": (1, "Skarlinski and Quesnel 2015", "10.1063/1.4938384", False),
    "semanticscholar/search.json": (3, "Niu et al. 2021", "10.1016/j.neucom.2021.03.091", False),
    "semanticscholar/search_empty.json": (0,),
    "semanticscholar/search_titles_only.json": (10, "", "", False),
}
FIRST_IDS = {"pubmed/esearch_json.json": "42555032", "pubmed/esearch_xml.xml": "41282813"}
FAILURES = {
    "arxiv/error_400.xml": "incorrect id format",
    "openalex/error_404.html": "HTTP 404",
    "semanticscholar/error_400.json": "unsupported fields",
    "semanticscholar/error_403.json": "set S2_API_KEY",
    "semanticscholar/error_404.json": "not found",
}
NOT_RETRACTED = [
    f"crossref/{name}"
    for name in ("error_404.txt", "search.json", "search_empty.json", "search_title.json", "work_by_doi.json")
]


def statuses():
    entries = map(json.loads, (DATA / "http/index.jsonl").read_text().splitlines())
    return {e["file"]: e["status"] for e in entries if e["file"].partition("/")[0] in SERVICES}


def served(services, name, times=3):
    if "efetch" in name:
        services.script.append((200, '{"esearchresult": {"count": "1", "idlist": ["1"]}}', {}))
    services.script += [(statuses()[name], (DATA / "http" / name).read_text(encoding="utf-8"), {})] * times
    return ask(name.partition("/")[0], "reefs")


def test_every_body_has_an_expectation():
    assert statuses().keys() == {*PAPERS, *FIRST_IDS, *FAILURES, *NOT_RETRACTED}


@pytest.mark.parametrize("name", PAPERS)
def test_papers(services, name):
    papers, warnings, _ = served(services, name)

    first = [(paper.byline, paper.doi, bool(paper.abstract)) for paper in papers[:1]]
    assert (len(papers), *sum(first, ())) == PAPERS[name] and not warnings


@pytest.mark.parametrize("name", FIRST_IDS)
def test_pubmeds_ids_are_fetched(services, name):
    assert served(services, name, times=1)[0][0].pmid == FIRST_IDS[name]


@pytest.mark.parametrize("name", FAILURES)
def test_failures(services, name):
    papers, warnings, (logged,) = served(services, name)

    assert papers is None and warnings and FAILURES[name] in logged.outcome


@pytest.mark.parametrize("name", NOT_RETRACTED)
def test_crossref(services, name):
    assert served(services, name)[:2] == (False, [])
