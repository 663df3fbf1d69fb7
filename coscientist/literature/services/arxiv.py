"""arXiv."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from coscientist.literature.fields import person
from coscientist.literature.services.base import Call, Fetch, Page, QueryRefused, SearchService, next_offset


class Arxiv(SearchService):
    name = "arxiv"
    label = "arXiv"
    default_url = "https://export.arxiv.org/api"
    connections = 1

    @property
    def seconds_between_calls(self) -> float:
        return 3.0

    def query(self, words: Sequence[str], operator: str) -> str:
        return f" {operator} ".join(f"all:{super(Arxiv, self).query([word], operator)}" for word in words)

    async def page(self, fetch: Fetch, query: str, size: int, before: str | None, start: str | None) -> Page:
        query = f"({query}) AND submittedDate:[199101010000 TO {before.replace('-', '')}0000]" if before else query
        parameters = {"search_query": query, "sortBy": "relevance", "start": start or "0", "max_results": str(size)}
        return await fetch(Call("/query", parameters, query), self.parse)

    def parse(self, body: str) -> Page:
        feed = fromstring(body.lstrip())
        entries = feed.findall("{*}entry")
        if entries and "/api/errors" in entries[0].findtext("{*}id"):
            raise QueryRefused(f"it answered {entries[0].findtext('{*}summary')}")
        following = next_offset(feed.findtext("{*}startIndex"), len(entries), int(feed.findtext("{*}totalResults")))
        return Page(self.papers(map(_fields, entries)), following)


def _fields(entry: Element) -> dict[str, Any]:
    number = re.sub(r"^.*/abs/|v\d+$", "", entry.findtext("{*}id", ""))
    return {
        "id": f"arxiv:{number}",
        "title": entry.findtext("{*}title"),
        "abstract": entry.findtext("{*}summary"),
        "authors": [person(name.text or "") for name in entry.iterfind("{*}author/{*}name")],
        "date": entry.findtext("{*}published", "")[:10],
        "venue": "arXiv",
        "doi": entry.findtext("{*}doi"),
        "url": f"https://arxiv.org/abs/{number}",
        "retracted": re.search(r"\b(paper|article) (has been|is) withdrawn", entry.findtext("{*}comment", ""), re.I),
    }
