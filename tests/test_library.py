import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coscientist import Budget, InputError, Study
from coscientist.testing import SimulatedEmbeddings, SimulatedModel
from tests.helpers import GOAL, new_study
from tests.papers import CORPUS, corpus, library


class Recording(SimulatedEmbeddings):
    def __init__(self):
        self.texts = []

    def embed_documents(self, texts):
        self.texts += texts
        return super().embed_documents(texts)


class Blind:
    """Leaves the search to the words alone."""

    def embed_documents(self, texts):
        return [[1.0] for _ in texts]


@pytest.mark.parametrize("query", ["IL-6", '"il 6', "TGF-β", "TGF beta", "NOT (livers*) OR"])
def test_words_find_the_paper(query):
    shelf = library(embeddings=Blind())
    shelf.add(corpus())

    assert shelf.search(query)[0].paper.id == "cytokine"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.text("\"'*^:-(){}+ aβ\0"))
def test_any_text_is_a_query(query):
    if not library().path.exists():
        library().add(corpus())

    assert len(library().search(query, 3)) in (0, 3)


def test_no_text_is_embedded_twice():
    embeddings = Recording()
    for name in ("one.jsonl", "two.jsonl"):
        library(embeddings=embeddings).add(corpus(name=name))
    new_study(embeddings=embeddings, library=True).run(Budget(calls=20))

    assert [sum(paper["title"] in text for text in embeddings.texts) for paper in CORPUS] == [1] * len(CORPUS)


def test_a_paper_added_later_is_found_by_the_same_object():
    shelf = library()
    shelf.add(corpus(CORPUS[:1]))
    assert len(shelf.search("fish")) == 1

    library().add(corpus())

    assert shelf.search("grazing fish")[0].paper.id == "fish"


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        ({}, set()),
        ({"papers": "own.jsonl"}, {"fish"}),
        ({"library": True}, {"algae", "fish", "cytokine", "undated"}),
        ({"library": True, "before": "2021-06"}, {"algae", "cytokine"}),
        ({"library": True, "before": 2019}, {"cytokine"}),
    ],
)
def test_a_study_sees_only_the_papers_given_to_it(options, seen):
    library().add(corpus())
    corpus(CORPUS[1:2], "own.jsonl")
    model = SimulatedModel()

    study = new_study(model, **options).run(Budget(calls=20))

    prompts = "".join(request.user for request in model.requests)
    assert {paper["id"] for paper in CORPUS if paper["title"] in prompts} == seen
    assert {paper.id for paper in library(study=study.id).papers()} == seen


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"papers": "missing.bib"}, "missing.bib does not exist"),
        ({"data": ["missing.csv"]}, "missing.csv does not exist"),
        ({"before": "last May"}, "is not a date"),
        ({"search": "pubmd"}, "did you mean 'pubmed'"),
    ],
)
def test_bad_sources_are_refused_before_a_study_exists(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        Study.create(GOAL, model=SimulatedModel(), **options)
    assert not (tmp_path / "coscientist.db").exists()


def test_the_commands_add_list_and_search_by_meaning(cli):
    assert cli("papers", "list", "--json")[:2] == (0, "[]\n")
    code, out, _ = cli("papers", "add", corpus())
    assert code == 0 and "0 with full text, 3 with only an abstract, 1 with only a title" in out

    listed = json.loads(cli("papers", "list", "--json")[1])
    # No word of this query is in the paper.
    found = json.loads(cli("papers", "search", "hepatic scarring", "--limit", 2, "--json")[1])

    assert [(paper["id"], paper["title"]) for paper in listed] == [(paper["id"], paper["title"]) for paper in CORPUS]
    assert len(found) == 2 and found[0]["id"] == "cytokine"
    assert "(abstract only, preprint)" in cli("papers", "search", "grazing")[1].splitlines()[0]
