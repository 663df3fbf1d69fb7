"""OpenAlex."""

import json
from typing import Any

from coscientist.literature.fields import person
from coscientist.literature.services.base import Call, Fetch, Page, SearchService, dig

_SELECTED = (
    "id,doi,title,publication_date,ids,primary_location,type,authorships,biblio,is_retracted,abstract_inverted_index"
)


class OpenAlex(SearchService):
    name = "openalex"
    label = "OpenAlex"
    default_url = "https://api.openalex.org"
    key_variable = "OPENALEX_API_KEY"

    async def page(self, fetch: Fetch, query: str, size: int, before: str | None, start: str | None) -> Page:
        parameters = {"search": query, "per_page": str(size), "page": start or "1", "select": _SELECTED}
        dates = {"filter": f"to_publication_date:{before}"} if before else {}
        return await fetch(Call("/works", parameters | dates, query), self.parse)

    def parse(self, body: str) -> Page:
        reply = json.loads(body)
        if "id" in reply:
            return Page(self.papers([_fields(reply)]))
        meta = reply["meta"]
        has_more = meta["page"] * meta["per_page"] < meta["count"]
        return Page(self.papers(map(_fields, reply["results"])), str(meta["page"] + 1) if has_more else None)


def _fields(work: dict[str, Any]) -> dict[str, Any]:
    words = {place: word for word, places in (work.get("abstract_inverted_index") or {}).items() for place in places}
    pages = (dig(work, "biblio", "first_page"), dig(work, "biblio", "last_page"))
    return {
        "id": f"openalex:{work['id'].rpartition('/')[2]}",
        "title": work.get("title"),
        "abstract": " ".join(words[place] for place in sorted(words)),
        "authors": [person(dig(author, "author", "display_name") or "") for author in work.get("authorships") or ()],
        "date": work.get("publication_date"),
        "venue": dig(work, "primary_location", "source", "display_name"),
        "volume": dig(work, "biblio", "volume"),
        "issue": dig(work, "biblio", "issue"),
        "pages": "-".join(dict.fromkeys(filter(None, pages))),
        "doi": work.get("doi"),
        "pmid": dig(work, "ids", "pmid"),
        "url": dig(work, "primary_location", "landing_page_url"),
        "type": work.get("type"),
        "retracted": work.get("is_retracted"),
    }
