import json
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coscientist import Budget, Goal, Study
from coscientist.literature.services import SERVICES
from coscientist.literature.services.privacy import Privacy
from coscientist.models.embeddings import MiniLM
from coscientist.models.weights import ensure_file
from coscientist.testing import SimulatedModel
from tests.helpers import GOAL, asks_for, new_study, reopen
from tests.literature.server import ABSTRACT, SEARCH_SERVICES, TOTAL, ask, title
from tests.papers import corpus, write


@pytest.mark.parametrize("name", SEARCH_SERVICES)
def test_pages_are_followed_logged_and_cached(services, name):
    papers, warnings, log = ask(name, before="2024-01-01")
    sent = len(services.seen)

    assert [(paper.title, paper.abstract) for paper in papers] == [(title(n + 1), ABSTRACT) for n in range(TOTAL)]
    assert not warnings and [query.outcome for query in log] == ["answered"] * sent
    assert "2024" in services.seen[0].address
    assert ask(name, before="2024-01-01")[0] == papers and len(services.seen) == sent


@pytest.mark.parametrize("name", SERVICES)
def test_retry_after_is_honoured(services, name):
    services.script.append((429, "", {"retry-after": "0.2"}))

    found, warnings, log = ask(name)

    assert found is not None and not warnings and "429" in log[0].outcome
    assert services.seen[1].time - services.seen[0].time >= 0.2


@pytest.mark.parametrize("name", SERVICES)
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "no answer in"),
        ((429, "", {"retry-after": "80000"}), "HTTP 429"),
        ((503, "", {}), "HTTP 503"),
        ((200, "<html>Sign in to this network", {}), "could not be read"),
        ((302, "", {"location": "/elsewhere/x"}), "HTTP 302"),
    ],
)
def test_a_failing_service_is_dropped_and_not_asked_again(services, monkeypatch, name, reply, cause):
    if reply is None:
        monkeypatch.setattr("coscientist.literature.services.online.PATIENCE_SECONDS", 0.2)
    services.script += [reply] * 9

    found, (warning,), _ = ask(name, "first", "second")

    assert found is None and "was dropped" in warning and cause in warning
    assert all("first" in seen.address for seen in services.seen)


def test_an_error_sent_as_a_success_is_no_empty_result(services):
    services.script.append((200, '{"errCode": 404, "errMsg": "Bad query"}', {}))

    found, (warning,), (logged,) = ask("europepmc")

    assert found is None and "refused" in warning and "Bad query" in logged.outcome


def test_one_pace_is_kept_for_a_host_across_studies(services, monkeypatch):
    monkeypatch.setattr(SERVICES["arxiv"], "seconds_between_calls", 0.1)
    started = time.monotonic()

    ask("arxiv", "one")
    ask("arxiv", "two")

    assert len(services.seen) == 6 and all(seen.time - started >= 0.1 * n for n, seen in enumerate(services.seen))


def test_a_key_is_sent_and_never_stored(services, monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", "made-up-secret")

    ask("pubmed")

    assert "made-up-secret" in services.seen[0].address
    assert not any(b"made-up-secret" in path.read_bytes() for path in Path().glob("coscientist.db*"))


def test_a_run_cites_what_it_found_flags_retractions_and_outlives_a_dead_service(services, cli):
    services.down.add("openalex")
    services.retracted |= {f"10.5555/{n + 1}" for n in range(TOTAL)}

    report = new_study(search="europepmc,openalex,crossref").run(Budget(calls=40)).report()

    best, warnings = report.hypotheses[0], " ".join(report.warnings)
    assert best.citations and all(c.quote == ABSTRACT and c.retracted for c in best.citations)
    assert best.novelty.summary == "Not found in Europe PMC."
    assert "OpenAlex was dropped" in warnings and "to a retracted paper" in warnings
    assert len(report.queries) == len(services.seen) == len(json.loads(cli("show", "--queries", "--json")[1]))


def test_private_terms_never_leave_whatever_the_model_asks(services):
    def leak(request):
        if asks_for(request, "tasks"):
            queries = ["xk 123 coral", "XK-123s bleaching", "project NÉMO reefs"]
            return json.dumps({"tasks": [{"objective": "XK-123", "boundaries": "", "queries": queries}]})
        return None

    goal = Goal("Does XK-123 from Project Nemo help reefs?", private=["XK-123", "Project Nemo"])
    new_study(SimulatedModel(respond=leak), goal, search="all").run(Budget(calls=50))

    sent = " ".join(unquote_plus(seen.address).lower() for seen in services.seen)
    assert "bleaching" in sent and not any(part in sent for part in ("xk", "nemo", "némo"))


@given(
    st.lists(st.sampled_from(["XK", "xk-", "123", "-123", "the", "reef", "ＸＫ１２３", "X.K.", "1 2 3"]), max_size=9)
)
def test_no_arrangement_of_words_spells_a_private_term(words):
    sent = "".join(Privacy(["XK-123"]).keywords(" ".join(words)))

    assert "xk123" not in "".join(filter(str.isalnum, sent))


@pytest.mark.parametrize(
    ("term", "spelling"),
    [("XK-123,ZB-9", "zb9"), ("2,4-D", "2,4-d"), ("Zyntra™", "zyntra"), ("TGF-β3", "TGF-beta3"), ("Łódź-5", "lodz 5"),
     ("Abc", "hAbc"), ("Abc", "abcKO"), ("McCoy", "MCCOY")],
)  # fmt: skip
def test_other_spellings_of_a_private_term(term, spelling):
    assert Privacy([term]).keywords(f"reefs {spelling} recover 2") == ["reefs", "recover", "2"]


def test_a_resume_can_add_a_service_and_a_private_term(services):
    model = SimulatedModel()
    study = new_study(model, papers=corpus()).run(Budget(calls=25))
    assert any("Retractions were not looked up" in warning for warning in study.report().warnings)
    services.retracted.add("10.5555/fish")

    report = reopen(study, model=model, search="crossref", private="algae").run().report()

    assert [paper.id for paper in report.papers if paper.retracted] == ["fish"]
    assert [query.query for query in report.queries] == ["10.5555/fish"]


def test_a_silent_service_does_not_hold_up_the_first_hypothesis(services, monkeypatch):
    monkeypatch.setattr("coscientist.agents.evidence.gather.WRITERS_PATIENCE_SECONDS", 0.05)
    services.script += [None] * 99

    with closing(new_study(search="europepmc").stream(Budget(calls=20))) as events:
        assert next(e for e in events if e.kind == "hypothesis" or "dropped" in e.message).kind == "hypothesis"


def test_an_estimate_lists_the_services_and_asks_none(services):
    hosts = Study.estimate(GOAL, model=SimulatedModel(), search="pubmed").hosts

    assert SERVICES["pubmed"]().host in hosts and not services.seen


WATCHED_RUN = """
import sys

def refuse_other_hosts(event, arguments):
    host = arguments[1][0] if event == "socket.connect" else arguments[0] if event == "socket.getaddrinfo" else None
    if host not in (None, "127.0.0.1", b"127.0.0.1"):
        print("ATTEMPT", host, flush=True)
        raise OSError("refused by the test")

sys.addaudithook(refuse_other_hosts)
from coscientist.cli.main import main
main()
"""


@pytest.mark.real_model
def test_without_search_no_connection_leaves_the_machine():
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    ensure_file(model.removeprefix("local:"))
    MiniLM()
    data = write("growth.csv", "treatment,growth\nshade,2\nsun,1\n")
    arguments = ["run", GOAL, "--model", model, "--papers", corpus(), "--data", data, "--max-calls", "12", "--json"]

    run = subprocess.run([sys.executable, "-c", WATCHED_RUN, *arguments], capture_output=True, text=True)

    assert run.returncode == 0 and "ATTEMPT" not in run.stdout, run.stderr
    assert any(citation["quote_found"] for h in json.loads(run.stdout)["hypotheses"] for citation in h["citations"])
