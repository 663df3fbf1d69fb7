"""What a service adapter is: its address and pace, the requests that it makes, and how it reads the replies."""

import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, TypeVar
from urllib.parse import urlsplit

from coscientist.domain.errors import InputError
from coscientist.domain.evidence import Paper
from coscientist.literature.fields import Unreadable, paper_from

MOST_PAGES = 3
Parsed = TypeVar("Parsed")


class ServiceError(Exception):
    """A service gave no usable reply. The message is the cause, as a clause."""


class QueryRefused(ServiceError):
    """The service works, but not for this query."""


@dataclass(frozen=True)
class Call:
    path: str
    parameters: Mapping[str, str | int] = field(default_factory=dict)
    # What the log of queries shows.
    query: str = ""
    may_be_missing: bool = False


class Fetch(Protocol):
    def __call__(self, call: Call, parse: Callable[[str], Parsed]) -> Awaitable[Parsed]: ...


@dataclass(frozen=True)
class Page:
    papers: Sequence[Paper]
    # Where the next page starts, in the service's own terms.
    next: str | None = None


class Service:
    name: ClassVar[str]
    label: ClassVar[str]
    default_url: ClassVar[str]
    key_variable: ClassVar[str] = ""
    connections: ClassVar[int] = 3

    def __init__(self) -> None:
        variable = f"COSCIENTIST_{self.name.upper()}_URL"
        self.url = (os.environ.get(variable) or self.default_url).strip().rstrip("/")
        self.key = os.environ.get(self.key_variable, "").strip() if self.key_variable else ""
        if not self.url.startswith(("http://", "https://")) or not self.host:
            raise InputError(f"{variable} is not a web address; write it like {self.default_url}, or unset it.")

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def seconds_between_calls(self) -> float:
        return 0.2

    def credentials(self) -> tuple[dict[str, str], dict[str, str]]:
        """Parameters and headers. They are kept out of the cache and the log."""
        return {"api_key": self.key} if self.key else {}, {}


class SearchService(Service, ABC):
    # Whether it wants every word unless told otherwise.
    is_boolean: ClassVar[bool] = True

    async def search(self, fetch: Fetch, words: Sequence[str], limit: int, before: str | None) -> list[Paper]:
        """Papers with all of the words or, failing that, with any. `before` is an ISO date."""
        papers = await self._pages(fetch, self.query(words, "AND"), limit, before)
        if not papers and self.is_boolean and len(words) > 1:
            papers = await self._pages(fetch, self.query(words, "OR"), limit, before)
        return papers

    def query(self, words: Sequence[str], operator: str) -> str:
        return f" {operator} ".join(word if word.isalnum() else f'"{word}"' for word in words)

    @abstractmethod
    async def page(self, fetch: Fetch, query: str, size: int, before: str | None, start: str | None) -> Page: ...

    def papers(self, records: Iterable[Mapping[str, Any]]) -> list[Paper]:
        papers = []
        for fields in records:
            # Indexes hold stubs without a title, which could not be cited.
            with suppress(Unreadable):
                papers.append(paper_from(fields, self.label))
        return papers

    async def _pages(self, fetch: Fetch, query: str, limit: int, before: str | None) -> list[Paper]:
        found: dict[str, Paper] = {}
        start = None
        for _ in range(MOST_PAGES):
            page = await self.page(fetch, query, limit, before, start)
            count = len(found)
            found |= {paper.id: paper for paper in page.papers}
            if len(found) >= limit or len(found) == count or page.next in (None, start):
                break
            start = page.next
        return list(found.values())[:limit]


def dig(data: Any, *keys: str) -> Any:
    """Services send null for a missing object as readily as they leave it out."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def next_offset(start: str | None, count: int, total: int) -> str | None:
    offset = int(start or 0) + count
    return str(offset) if count and offset < total else None
