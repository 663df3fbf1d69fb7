"""Semantic Scholar."""

import json
from collections.abc import Sequence
from typing import Any

from coscientist.literature.fields import person
from coscientist.literature.services.base import Call, Fetch, Page, SearchService, ServiceError, dig

_FIELDS = "title,abstract,authors,year,publicationDate,venue,journal,externalIds,publicationTypes,url"


class SemanticScholar(SearchService):
    name = "semanticscholar"
    label = "Semantic Scholar"
    default_url = "https://api.semanticscholar.org/graph/v1"
    key_variable = "S2_API_KEY"
    connections = 1
    is_boolean = False

    @property
    def seconds_between_calls(self) -> float:
        return 1.1

    def credentials(self) -> tuple[dict[str, str], dict[str, str]]:
        return {}, {"x-api-key": self.key} if self.key else {}

    def query(self, words: Sequence[str], operator: str) -> str:
        """It has no operators, and a hyphenated word matches nothing."""
        return " ".join(words).replace("-", " ")

    async def page(self, fetch: Fetch, query: str, size: int, before: str | None, start: str | None) -> Page:
        parameters = {"query": query, "fields": _FIELDS, "limit": str(size), "offset": start or "0"}
        dates = {"publicationDateOrYear": f":{before}"} if before else {}
        return await fetch(Call("/paper/search", parameters | dates, query), self.parse)

    def parse(self, body: str) -> Page:
        reply = json.loads(body)
        if "data" not in reply and "total" not in reply:
            raise ServiceError(f"it answered {reply.get('error') or reply['message']}")
        return Page(self.papers(map(_fields, reply.get("data", ()))), str(reply["next"]) if "next" in reply else None)


def _fields(paper: dict[str, Any]) -> dict[str, Any]:
    venue, doi = paper.get("venue") or dig(paper, "journal", "name"), dig(paper, "externalIds", "DOI")
    return {
        "id": f"s2:{paper['paperId'][:12]}",
        "title": paper.get("title"),
        "abstract": paper.get("abstract"),
        "authors": [person(author.get("name") or "") for author in paper.get("authors") or ()],
        "date": paper.get("publicationDate") or paper.get("year"),
        "venue": venue or ("arXiv" if dig(paper, "externalIds", "ArXiv") and not doi else ""),
        "volume": dig(paper, "journal", "volume"),
        "pages": dig(paper, "journal", "pages"),
        "doi": doi,
        "pmid": dig(paper, "externalIds", "PubMed"),
        "url": paper.get("url"),
        "type": " ".join(paper.get("publicationTypes") or ()),
    }
