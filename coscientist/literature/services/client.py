"""Sends one service's requests: paced, cached, logged, and tried again only for a bounded time."""

import asyncio
import re
from collections.abc import Callable
from importlib.metadata import version
from typing import Protocol
from urllib.parse import urlencode
from xml.etree.ElementTree import ParseError

import httpx2

from coscientist.domain.text import one_line
from coscientist.literature.services.base import Call, Parsed, QueryRefused, Service, ServiceError
from coscientist.literature.services.pace import pace_of
from coscientist.models.failures import retry_after

ATTEMPTS = 3
ATTEMPT_SECONDS = 10.0
FIRST_BACKOFF_SECONDS = 1.0
LONGEST_RETRY_AFTER = 10.0
MAX_REPLY_BYTES = 20_000_000


class Outbox(Protocol):
    """The log of queries and the cache of replies."""

    def log_query(self, service: str, query: str) -> int: ...

    def log_outcome(self, query: int, outcome: str) -> None: ...

    def cached_reply(self, address: str) -> str | None: ...

    def cache_reply(self, address: str, body: str) -> None: ...


class Busy(ServiceError):
    """A failure that another try may cure."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class Client:
    def __init__(self, service: Service, http: httpx2.AsyncClient, outbox: Outbox) -> None:
        self.service = service
        self.replies = 0
        self._http = http
        self._outbox = outbox
        self._pace = pace_of(service.host)
        self._connections = asyncio.Semaphore(service.connections)
        # Why it was dropped.
        self.failure: str | None = None

    async def fetch(self, call: Call, parse: Callable[[str], Parsed]) -> Parsed:
        address = f"{self.service.url}{call.path}?{urlencode(call.parameters)}"
        async with self._connections:
            if (body := self._outbox.cached_reply(address)) is not None:
                return parse(body)
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    body, parsed = await self._logged(call, parse)
                    break
                except Busy as busy:
                    wait = busy.wait or FIRST_BACKOFF_SECONDS * attempt
                    if attempt == ATTEMPTS or wait > LONGEST_RETRY_AFTER:
                        raise
                    self._pace.hold(wait)
            self._outbox.cache_reply(address, body or "")
            return parsed

    async def _logged(self, call: Call, parse: Callable[[str], Parsed]) -> tuple[str, Parsed]:
        while wait := self._pace.take_turn(self.service.seconds_between_calls):
            await asyncio.sleep(wait)
        if self.failure:
            raise ServiceError(self.failure)
        # Before it is sent, so that the log is whole even after a kill.
        id, outcome = self._outbox.log_query(self.service.label, call.query), "no reply in time"
        try:
            body = await self._get(call)
            try:
                parsed = parse(body)
            except (ValueError, LookupError, TypeError, AttributeError, ParseError) as error:
                raise Busy("its reply could not be read") from error
            self.replies, outcome = self.replies + 1, "answered"
            return body, parsed
        except ServiceError as error:
            outcome = one_line(str(error), 200)
            raise
        finally:
            self._outbox.log_outcome(id, outcome)

    async def _get(self, call: Call) -> str:
        secret, headers = self.service.credentials()
        headers["user-agent"] = f"coscientist/{version('coscientist-lab')}"
        url, body = self.service.url + call.path, bytearray()
        try:
            async with (
                asyncio.timeout(ATTEMPT_SECONDS),
                self._http.stream("GET", url, params={**call.parameters, **secret}, headers=headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise ServiceError("its reply was too large")
        except (TimeoutError, httpx2.TimeoutException) as error:
            raise Busy(f"it did not answer in {ATTEMPT_SECONDS:g} s") from error
        except httpx2.HTTPError as error:
            raise Busy(f"{self.service.host} could not be reached") from error
        return self._checked(call, response, body.decode(errors="replace"))

    def _checked(self, call: Call, response: httpx2.Response, body: str) -> str:
        status, variable = response.status_code, self.service.key_variable
        if status == 200 or (status == 404 and call.may_be_missing):
            return body if status == 200 else ""
        advice = f"; {'check' if self.service.key else 'set'} {variable}" if variable else ""
        if status == 429:
            raise Busy(f"it limits how often it may be asked (HTTP 429){advice}", retry_after(response.headers))
        if status >= 500:
            raise Busy(f"it is out of service (HTTP {status})", retry_after(response.headers))
        if status in (401, 403):
            raise ServiceError(f"it refused access (HTTP {status}){advice}")
        said = re.search(r'(?:"(?:error|message)": ?"|<summary>)([^"<]{1,150})', body)
        cause = f"it answered HTTP {status}" + (f", {said[1].replace(self.service.key or chr(0), '…')}" if said else "")
        raise (QueryRefused if status in (400, 414, 422) else ServiceError)(cause)
