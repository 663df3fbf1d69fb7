"""A server on 127.0.0.1 that speaks Anthropic's, Gemini's and OpenAI's wire formats, with latency and faults."""

import json
import math
import random
import re
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from coscientist.domain.model import Outcome, Reply, Request, Tokens
from coscientist.testing.simulated import SimulatedModel, count_tokens
from coscientist.testing.wire import AnthropicWire, Json, Rejected, Wire, wire_for

BREAKAGES = ("truncated", "invalid", "refused", "fenced", "thinking")
_CALL_PATH = re.compile(r"/v1/messages|(/v1)?/chat/completions|/v1(beta)?/models/(?P<model>[^:]+):generateContent")


@dataclass
class Exchange:
    """One request as the server saw it. `fault` is "", an HTTP status, or the way in which the reply was broken."""

    body: Json
    started: float
    ended: float | None = None
    status: int = 200
    fault: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0


@dataclass(frozen=True)
class _Response:
    status: int
    body: str
    headers: Mapping[str, str] = field(default_factory=dict)


class LoopbackServer:
    """Use it in a `with` block, and give its `url` as the base URL of any of the three providers.

    Latency is log-normal with median `latency`. `error_rate` of the calls get a 429 or 5xx, and `broken_rate` a billed
    reply that is truncated, invalid, refused, fenced or preceded by thinking. Calls beyond `max_in_flight` get a 429.
    `key`, `model_ids` and `context_tokens` are enforced where given. All of these can be changed while it runs.
    """

    def __init__(
        self,
        model: SimulatedModel | None = None,
        *,
        seed: int = 0,
        latency: float = 0.0,
        latency_sigma: float = 0.0,
        error_rate: float = 0.0,
        broken_rate: float = 0.0,
        max_in_flight: int | None = None,
        key: str | None = None,
        model_ids: Sequence[str] = (),
        context_tokens: int | None = None,
    ) -> None:
        self.model = model or SimulatedModel(seed=seed)
        self.latency, self.latency_sigma = latency, latency_sigma
        self.error_rate, self.broken_rate, self.max_in_flight = error_rate, broken_rate, max_in_flight
        self.key, self.model_ids, self.context_tokens = key, model_ids, context_tokens
        self.exchanges: list[Exchange] = []
        self.in_flight = 0
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._scripted: deque[_Response] = deque()
        self._outage_ends = 0.0
        self._cached: set[str] = set()
        self._http = _Server(self)
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()

    def outage(self, seconds: float) -> None:
        """Every call gets a 503 from now on, for this long."""
        self._outage_ends = time.monotonic() + seconds

    def script(self, status: int, body: str, headers: Mapping[str, str] | None = None) -> None:
        """Queues a response that the next valid call gets verbatim."""
        self._scripted.append(_Response(status, body, headers or {}))

    def _handle(self, path: str, headers: Mapping[str, str], body: Json | None) -> _Response:
        wire = wire_for(headers)
        if body is None:
            return self._describe_models(path, wire, headers)
        exchange = Exchange(body, time.monotonic())
        with self._lock:
            self.exchanges.append(exchange)
            try:
                response = self._answer(wire, self._read(path, wire, headers, body), exchange)
            except Rejected as rejection:
                exchange.fault = str(rejection.status)
                response = _Response(rejection.status, json.dumps(wire.error(rejection.status, str(rejection))))
            exchange.status = response.status
            accepted = response.status == 200
            self.in_flight += accepted
            delay = self.latency * math.exp(self._random.gauss(0, self.latency_sigma))
        time.sleep(delay if accepted else 0)
        with self._lock:
            self.in_flight -= accepted
            exchange.ended = time.monotonic()
        return response

    def _describe_models(self, path: str, wire: Wire, headers: Mapping[str, str]) -> _Response:
        id = path.partition("/models")[2].strip("/")
        try:
            self._check_access(wire, headers, id or None)
        except Rejected as rejection:
            return _Response(rejection.status, json.dumps(wire.error(rejection.status, str(rejection))))
        return _Response(
            200, json.dumps({"id": id, "name": id} if id else {"data": [{"id": id} for id in self.model_ids]})
        )

    def _check_access(self, wire: Wire, headers: Mapping[str, str], model: str | None) -> None:
        key = next(filter(None, map(headers.get, wire.key_headers)), "").removeprefix("Bearer ")
        if not key or (self.key and key != self.key):
            raise Rejected(f"Incorrect API key provided: {key}", 401)
        if model and self.model_ids and model not in self.model_ids:
            raise Rejected(f"model: {model}", 404)

    def _read(self, path: str, wire: Wire, headers: Mapping[str, str], body: Json) -> Request:
        if not (route := _CALL_PATH.fullmatch(path)):
            raise Rejected(f"No route {path}", 404)
        try:
            self._check_access(wire, headers, route["model"] or body["model"])
            request = wire.read(body)
        except (KeyError, IndexError, TypeError) as error:
            raise Rejected(f"Malformed request: {error!r}") from error
        if self.context_tokens and (size := count_tokens(request.system, request.user)) > self.context_tokens:
            raise Rejected(f"prompt is too long: {size} tokens > {self.context_tokens} maximum")
        return request

    def _answer(self, wire: Wire, request: Request, exchange: Exchange) -> _Response:
        if self._scripted:
            return self._scripted.popleft()
        if time.monotonic() < self._outage_ends:
            raise Rejected("Service unavailable", 503)
        if self.max_in_flight and self.in_flight >= self.max_in_flight:
            raise Rejected("Too many requests", 429)
        if self._random.random() < self.error_rate:
            raise Rejected("Try again later", self._random.choice((429, 500, 503, 529)))
        reply = self.model.answer(request)
        if count_tokens(reply.text) > request.max_tokens:
            reply = Reply(
                reply.text.encode()[: request.max_tokens * 4].decode(errors="ignore"), None, Outcome.TRUNCATED
            )
        elif self._random.random() < self.broken_rate:
            exchange.fault = self._random.choice(BREAKAGES)
            reply = _broken(reply, exchange.fault)
        tokens = self._bill(wire, request, reply, exchange)
        message = wire.write(reply, tokens, exchange.body)
        if exchange.body.get("stream") and isinstance(wire, AnthropicWire):
            return _Response(200, wire.events(message), {"content-type": "text/event-stream"})
        return _Response(200, json.dumps(message))

    def _bill(self, wire: Wire, request: Request, reply: Reply, exchange: Exchange) -> Tokens:
        """The system text is cached: by Anthropic where the request asks for it, and by the others always."""
        on_request = isinstance(wire, AnthropicWire)
        cacheable = count_tokens(request.system) * (
            not on_request or "cache_control" in str(exchange.body.get("system"))
        )
        hit = request.system in self._cached
        self._cached.add(request.system)
        exchange.input_tokens = count_tokens(request.system, request.user)
        exchange.output_tokens = (
            request.max_tokens
            if reply.outcome is Outcome.TRUNCATED
            else min(request.max_tokens, count_tokens(reply.text))
        )
        exchange.cached_tokens = cacheable * hit
        return Tokens(
            exchange.input_tokens, exchange.output_tokens, exchange.cached_tokens, cacheable * (on_request and not hit)
        )


def _broken(reply: Reply, how: str) -> Reply:
    return {
        "truncated": Reply(reply.text[: len(reply.text) // 2], None, Outcome.TRUNCATED),
        "invalid": Reply('{"statement": "BROKEN", "winner": "BROKEN"}', None),
        "refused": Reply("", None, Outcome.REFUSED),
        "fenced": Reply(f"```json\n{reply.text}\n```", None),
        "thinking": Reply(f'<think>Perhaps {{"statement": "BROKEN"}}.</think>\n{reply.text}', None),
    }[how]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "_Server"

    def do_GET(self) -> None:
        self._serve(None)

    def do_POST(self) -> None:
        self._serve(json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def _serve(self, body: Json | None) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.owner._handle(self.path.partition("?")[0], headers, body)
        content = response.body.encode()
        self.send_response(response.status)
        for name, value in {
            "content-type": "application/json",
            **response.headers,
            "content-length": len(content),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def handle(self) -> None:
        # Clients that are killed mid-request are part of the job.
        with suppress(ConnectionError, json.JSONDecodeError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, owner: LoopbackServer) -> None:
        self.owner = owner
        super().__init__(("127.0.0.1", 0), _Handler)
