"""Europe PMC."""

import json
from typing import Any

from coscientist.literature.services.base import Call, Fetch, Page, QueryRefused, SearchService, dig


class EuropePmc(SearchService):
    name = "europepmc"
    label = "Europe PMC"
    default_url = "https://www.ebi.ac.uk/europepmc/webservices/rest"

    async def page(self, fetch: Fetch, query: str, size: int, before: str | None, start: str | None) -> Page:
        query = f"({query}) AND FIRST_PDATE:[1800-01-01 TO {before}]" if before else query
        parameters = {"query": query, "resultType": "core", "format": "json", "pageSize": str(size)}
        return await fetch(Call("/search", parameters | {"cursorMark": start or "*"}, query), self.parse)

    def parse(self, body: str) -> Page:
        reply = json.loads(body)
        if "errCode" in reply:
            raise QueryRefused(f"it answered {reply.get('errMsg') or reply['errCode']}")
        return Page(self.papers(map(_fields, reply["resultList"]["result"])), reply.get("nextCursorMark"))


def _fields(result: dict[str, Any]) -> dict[str, Any]:
    authors = [
        author.get("collectiveName")
        or ", ".join(filter(None, (author.get("lastName"), author.get("firstName") or author.get("initials"))))
        for author in dig(result, "authorList", "author") or ()
    ]
    source, kinds = result.get("source"), dig(result, "pubTypeList", "pubType") or [result.get("pubType", "")]
    return {
        "id": f"pmid:{result['id']}" if source == "MED" else f"europepmc:{result['id']}",
        "title": result.get("title"),
        "abstract": result.get("abstractText"),
        "authors": authors or result.get("authorString", "").removesuffix("."),
        "date": result.get("firstPublicationDate") or result.get("pubYear"),
        "venue": dig(result, "journalInfo", "journal", "title")
        or result.get("journalTitle")
        or dig(result, "bookOrReportDetails", "publisher"),
        "volume": dig(result, "journalInfo", "volume") or result.get("journalVolume"),
        "issue": dig(result, "journalInfo", "issue") or result.get("issue"),
        "pages": result.get("pageInfo"),
        "doi": result.get("doi"),
        "pmid": result.get("pmid"),
        "type": "preprint" if source == "PPR" else " ".join(kinds),
    }
