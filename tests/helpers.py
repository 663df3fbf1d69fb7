import asyncio
import gzip
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from coscientist import Study
from coscientist.domain.model import Request
from coscientist.domain.settings import Settings
from coscientist.models.roster import Roster
from coscientist.testing import SimulatedEmbeddings, SimulatedModel

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
GOAL = "Why do some coral reefs recover from bleaching?"
PROVIDERS = ("anthropic:claude-sonnet-5-6", "google:gemini-3.8-flash", "openai:served-model")
SIX_AGENTS = {"generation", "proximity", "reflection", "ranking", "evolution", "meta-review"}


def new_study(model=None, goal=GOAL, **options):
    options.setdefault("embeddings", SimulatedEmbeddings())
    return Study.create(goal, model=model or SimulatedModel(), **options)


def reopen(study, **options):
    return Study.open(study.id, embeddings=SimulatedEmbeddings(), **options)


def complete(name, max_tokens=100, is_verdict=False):
    """One call through a provider's adapter."""
    schema = {"type": "object", "properties": {"winner": {"enum": ["a", "b"]}}}

    async def call():
        model = Roster(Settings(models={"default": (name,)}), {}).connect(name)
        try:
            return await model.complete(Request("System.", "User.", schema, max_tokens, is_verdict=is_verdict))
        finally:
            await model.aclose()

    return asyncio.run(call())


def rows(sql, *parameters, db="coscientist.db"):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def asks_for(request, field):
    return field in request.schema["properties"]


def asking_for(model, field):
    return [request for request in model.requests if asks_for(request, field)]


def billed(server):
    return [exchange for exchange in server.exchanges if exchange.status == 200]


def start_cli(*arguments, **options):
    command = [sys.executable, "-m", "coscientist", *map(str, arguments)]
    return subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options})


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.002)
    return value


@contextmanager
def otlp_collector():
    """Yields its address and the spans that it has decoded."""
    spans = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            request = ExportTraceServiceRequest.FromString(
                gzip.decompress(body) if self.headers["content-encoding"] else body
            )
            if self.path == "/v1/traces":
                spans.extend(s for r in request.resource_spans for scope in r.scope_spans for s in scope.spans)
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.send_header("content-length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", spans
        server.shutdown()


def attributes_of(span):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in span.attributes}


@contextmanager
def dead_address():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
