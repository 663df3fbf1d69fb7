"""A loopback stand-in for the literature services, with made-up papers in each one's format."""

import asyncio
import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from coscientist.literature.services import SERVICES
from coscientist.literature.services.online import Online
from coscientist.memory.database import StudyFile
from coscientist.memory.tool_journal import ToolJournal
from tests.helpers import new_study

SEARCH_SERVICES = [name for name in SERVICES if name != "crossref"]
PAGE, TOTAL = 2, 5
ABSTRACT = "Reefs recover sooner where the water is cool."


@dataclass
class Seen:
    service: str
    address: str
    time: float


@dataclass
class Services:
    seen: list[Seen] = field(default_factory=list)
    # Replies to give first: a status, a body and headers, or None to hang.
    script: list = field(default_factory=list)
    down: set[str] = field(default_factory=set)
    retracted: set[str] = field(default_factory=set)

    def reply(self, address):
        _, service, path = urlsplit(address).path.split("/", 2)
        self.seen.append(Seen(service, address, time.monotonic()))
        if self.script:
            return self.script.pop(0)
        if service in self.down:
            return 503, "", {}
        if service == "crossref":
            doi = unquote(path.partition("/")[2])
            return (
                200,
                json.dumps({"message": {"DOI": doi, "updated-by": [{"type": "retraction"}] * (doi in self.retracted)}}),
                {},
            )
        body = _FORMATS[service](dict(parse_qsl(urlsplit(address).query)))
        return 200, body if isinstance(body, str) else json.dumps(body), {}


def ask(name, *queries, before=None):
    """What the service gave for the last query, the warnings, and the log."""
    study, warnings = new_study(), []

    async def run(journal):
        online = Online([name], [], journal, warnings.append)
        for query in queries or ["10.5555/1" if name == "crossref" else "coral reefs"]:
            found = await (online.is_retracted(query) if name == "crossref" else online.search(query, before))
        await online.aclose()
        return found if name == "crossref" else found.get(SERVICES[name].label)

    with StudyFile(study.path) as file:
        journal = ToolJournal(file, study.id)
        return asyncio.run(run(journal)), warnings, journal.queries()


def title(number):
    return f"Reef survey number {number}"


def _numbers(start):
    return range(int(start) + 1, min(TOTAL, int(start) + PAGE) + 1)


def _europepmc(asked):
    numbers = _numbers(asked["cursorMark"].replace("*", "0"))
    results = [{"id": str(n), "source": "MED", "title": title(n), "abstractText": ABSTRACT, "doi": f"10.5555/{n}",
                "pubYear": "2020"} for n in numbers]  # fmt: skip
    return {"nextCursorMark": str(numbers.stop - 1), "resultList": {"result": results}}


def _pubmed(asked):
    if "term" in asked:
        return {"esearchresult": {"count": str(TOTAL), "idlist": list(map(str, _numbers(asked["retstart"])))}}
    records = "".join(
        f"<PubmedArticle><PMID>{n}</PMID><ArticleTitle>{title(n)}</ArticleTitle>"
        f"<Abstract><AbstractText>{ABSTRACT}</AbstractText></Abstract></PubmedArticle>"
        for n in asked["id"].split(",")
    )
    return f"<PubmedArticleSet>{records}</PubmedArticleSet>"


def _arxiv(asked):
    entries = "".join(
        f"<entry><id>/abs/2001.{n}v1</id><title>{title(n)}</title><summary>{ABSTRACT}</summary></entry>"
        for n in _numbers(asked["start"])
    )
    return f"<feed><totalResults>{TOTAL}</totalResults><startIndex>{asked['start']}</startIndex>{entries}</feed>"


def _openalex(asked):
    page, index = int(asked["page"]), {word: [place] for place, word in enumerate(ABSTRACT.split())}
    works = [{"id": f"/W{n}", "title": title(n), "abstract_inverted_index": index} for n in _numbers((page - 1) * PAGE)]
    return {"meta": {"page": page, "per_page": PAGE, "count": TOTAL}, "results": works}


def _semanticscholar(asked):
    numbers = _numbers(asked["offset"])
    data = [{"paperId": str(n), "title": title(n), "abstract": ABSTRACT} for n in numbers]
    return {"total": TOTAL, "data": data} | ({"next": numbers[-1]} if numbers[-1] < TOTAL else {})


_FORMATS = {form.__name__[1:]: form for form in (_europepmc, _pubmed, _arxiv, _openalex, _semanticscholar)}


@contextmanager
def serving(monkeypatch):
    services, closing = Services(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (reply := services.reply(self.path)) is None:
                closing.wait()
                return
            status, body, headers = reply
            with suppress(OSError):
                self.send_response(status)
                for name, value in {"content-length": str(len(body.encode())), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, service in SERVICES.items():
            monkeypatch.setenv(f"COSCIENTIST_{name.upper()}_URL", f"http://127.0.0.1:{server.server_port}/{name}")
            monkeypatch.setattr(service, "seconds_between_calls", 0)
        monkeypatch.setattr("coscientist.literature.services.client.FIRST_BACKOFF_SECONDS", 0.005)
        yield services
        closing.set()
        server.shutdown()
