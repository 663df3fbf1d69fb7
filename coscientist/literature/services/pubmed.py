"""PubMed, through NCBI's E-utilities: one request finds ids, and a second fetches their records."""

import json
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from coscientist.domain.evidence import Paper
from coscientist.literature.services.base import (
    Call,
    Fetch,
    Page,
    QueryRefused,
    SearchService,
    ServiceError,
    next_offset,
)


class PubMed(SearchService):
    name = "pubmed"
    label = "PubMed"
    default_url = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    key_variable = "NCBI_API_KEY"

    @property
    def seconds_between_calls(self) -> float:
        return 0.11 if self.key else 0.35

    async def page(self, fetch: Fetch, query: str, size: int, before: str | None, start: str | None) -> Page:
        common = {"db": "pubmed", "tool": "coscientist"}
        asked = {"term": query, "retmode": "json", "sort": "relevance", "retmax": str(size), "retstart": start or "0"}
        dates = {"datetype": "pdat", "mindate": "1800", "maxdate": before.replace("-", "/")} if before else {}
        ids, total = await fetch(Call("/esearch.fcgi", common | asked | dates, query), self.parse_ids)
        if not (ids := ids[:size]):
            return Page(())
        wanted = Call("/efetch.fcgi", common | {"id": ",".join(ids), "retmode": "xml"}, f"records {' '.join(ids)}")
        return Page(await fetch(wanted, self.parse), next_offset(start, len(ids), total))

    def parse_ids(self, body: str) -> tuple[list[str], int]:
        """An `ErrorList` only names words that matched nothing."""
        if body.lstrip().startswith("{"):
            reply = json.loads(body)
            if "error" in reply:
                raise ServiceError(f"it answered {reply['error']}")
            result = reply["esearchresult"]
            error, ids, count = result.get("ERROR"), result.get("idlist", []), result.get("count")
        else:
            root = fromstring(body.lstrip())
            error, ids, count = root.findtext("ERROR"), [id.text for id in root.iter("Id")], root.findtext("Count")
        if error:
            raise QueryRefused(f"it answered {error}")
        return ids, int(count)

    def parse(self, body: str) -> list[Paper]:
        root = fromstring(body.lstrip())
        if root.tag != "PubmedArticleSet":
            raise ServiceError(f"it answered {root.findtext('ERROR') or root.tag}")
        return self.papers(_fields(record) for record in root if record.tag.endswith("Article"))


def _fields(record: Element) -> dict[str, Any]:
    def text(path: str) -> str:
        element = record.find(path)
        return "" if element is None else "".join(element.itertext())

    sections = [
        f"{section.get('Label', '')}: {''.join(section.itertext())}".removeprefix(": ")
        for section in record.iterfind(".//Abstract/AbstractText")
    ]
    authors = [
        author.findtext("CollectiveName")
        or ", ".join(filter(None, (author.findtext("LastName"), author.findtext("ForeName"))))
        for author in record.iterfind(".//AuthorList/Author")
    ]
    return {
        "id": f"pmid:{text('.//PMID')}",
        "title": text(".//ArticleTitle") or text(".//BookTitle") or text(".//VernacularTitle"),
        "abstract": " ".join(sections),
        "authors": authors,
        "date": " ".join(part.text or "" for part in record.iterfind(".//PubDate/*")),
        "venue": text(".//Journal/Title"),
        "volume": text(".//JournalIssue/Volume"),
        "issue": text(".//JournalIssue/Issue"),
        "pages": text(".//MedlinePgn"),
        # Not just any ArticleId: the paper's references have them too.
        "doi": text("PubmedData/ArticleIdList/ArticleId[@IdType='doi']") or text(".//ELocationID[@EIdType='doi']"),
        "pmid": text(".//PMID"),
        "type": " ".join(kind.text or "" for kind in record.iter("PublicationType")),
        "retracted": record.find(".//CommentsCorrections[@RefType='RetractionIn']") is not None,
    }
