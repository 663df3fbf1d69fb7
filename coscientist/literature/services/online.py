"""The services of one run. One that fails is dropped with a warning, and the run goes on."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

import httpx2

from coscientist.domain.evidence import Paper
from coscientist.domain.text import one_line
from coscientist.literature.services import SERVICES
from coscientist.literature.services.base import Parsed, QueryRefused, SearchService, ServiceError
from coscientist.literature.services.client import ATTEMPT_SECONDS, Client, Outbox
from coscientist.literature.services.crossref import Crossref
from coscientist.literature.services.privacy import Privacy

PATIENCE_SECONDS = 25.0
PAPERS_A_SERVICE = 10
REFUSALS_IN_A_ROW = 3


class Online:
    def __init__(
        self, names: Sequence[str], private: Sequence[str], outbox: Outbox, warn: Callable[[str], None]
    ) -> None:
        # Redirects are not followed: they would send a query to a host that the user did not name.
        self._http = httpx2.AsyncClient(timeout=ATTEMPT_SECONDS) if names else None
        self._clients = [Client(SERVICES[name](), self._http, outbox) for name in names if self._http]
        self._privacy = Privacy(private)
        self.keywords = self._privacy.keywords
        self._warn = warn
        self._refusals: Counter[Client] = Counter()

    async def aclose(self) -> None:
        if self._http:
            await self._http.aclose()

    async def search(self, query: str, before: str | None) -> dict[str, list[Paper]]:
        """By the label of each service that answered."""
        words = self.keywords(query)
        searches = {
            client.service.label: self._patiently(
                client, client.service.search(client.fetch, words, PAPERS_A_SERVICE, before)
            )
            for client in self._clients
            if words and not client.failure and isinstance(client.service, SearchService)
        }
        found = await asyncio.gather(*searches.values())
        return {label: papers for label, papers in zip(searches, found, strict=True) if papers is not None}

    async def is_retracted(self, doi: str) -> bool | None:
        """None where Crossref was not named or could not be asked."""
        for client in self._clients:
            if isinstance(client.service, Crossref) and not client.failure and self._privacy.allows(doi):
                return await self._patiently(client, client.service.is_retracted(client.fetch, doi))
        return None

    async def _patiently(self, client: Client, work: Awaitable[Parsed]) -> Parsed | None:
        replies, label = client.replies, client.service.label
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                result = await work
        except TimeoutError:
            if client.replies == replies:
                self._drop(client, f"it gave no answer in {PATIENCE_SECONDS:g} s")
            elif not client.failure:
                self._warn(f"{label} allows too few requests to keep up, so some searches went without it.")
        except ServiceError as error:
            self._refusals[client] += 1
            if not isinstance(error, QueryRefused) or self._refusals[client] >= REFUSALS_IN_A_ROW:
                self._drop(client, one_line(str(error), 200))
            else:
                self._warn(f"{label} refused some queries; `coscientist show --queries` has its reasons.")
        else:
            self._refusals[client] = 0
            return result
        return None

    def _drop(self, client: Client, cause: str) -> None:
        if not client.failure:
            client.failure = cause
            self._warn(f"{client.service.label} was dropped for the rest of a run, because {cause.rstrip('.')}.")
