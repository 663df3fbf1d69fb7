"""Crossref, which is asked only whether a cited paper has been retracted."""

import json
from urllib.parse import quote

from coscientist.literature.services.base import Call, Fetch, Service

_RETRACTIONS = ("retraction", "partial_retraction", "withdrawal", "removal")


class Crossref(Service):
    name = "crossref"
    label = "Crossref"
    default_url = "https://api.crossref.org"
    key_variable = "CROSSREF_MAILTO"
    connections = 1

    @property
    def seconds_between_calls(self) -> float:
        return 0.11 if self.key else 0.21

    def credentials(self) -> tuple[dict[str, str], dict[str, str]]:
        return {"mailto": self.key} if self.key else {}, {}

    async def is_retracted(self, fetch: Fetch, doi: str) -> bool:
        """False also for a DOI that another agency registered."""
        return doi.lower() in await fetch(
            Call(f"/works/{quote(doi, safe='')}", {}, doi, may_be_missing=True), self.parse
        )

    def parse(self, body: str) -> set[str]:
        """The retracted DOIs among the works in a reply. `update-to` would mark the notice, not the paper."""
        message = json.loads(body)["message"] if body else {"items": []}
        return {
            work["DOI"].lower()
            for work in message.get("items", [message])
            if any(update.get("type") in _RETRACTIONS for update in work.get("updated-by") or ())
        }
