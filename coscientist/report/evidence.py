"""Papers, citations and novelty in words."""

from collections.abc import Iterator, Mapping

from coscientist.domain.evidence import Citation, Novelty, Paper
from coscientist.domain.text import one_line

DEPTH_IN_WORDS = {"full_text": "full text", "abstract": "abstract only", "title": "title only"}
_SUPPORT = {
    "supported": "Supported",
    "contradicted": "CONTRADICTED",
    "not_established": "Not established",
    "unchecked": "Not judged",
    "unverified": "UNVERIFIED",
}


def standing(paper: Paper) -> str:
    if paper.kind == "data":
        return "the lab's data"
    return ", ".join(
        filter(None, (DEPTH_IN_WORDS[paper.depth], "preprint" * paper.preprint, "RETRACTED" * paper.retracted))
    )


def reference(paper: Paper) -> str:
    link = f"doi:{paper.doi}" if paper.doi else f"PMID {paper.pmid}" if paper.pmid else ""
    parts = (paper.byline, paper.title, paper.venue, link)
    return f"{'. '.join(part.rstrip('.') for part in parts if part)} ({standing(paper)})"


def citation_in_words(citation: Citation, papers: Mapping[str, Paper]) -> str:
    claim = f"{citation.claim} " if citation.claim else ""
    quote = f"“{citation.quote}” " if citation.quote else ""
    if citation.depth is None:
        source = f"{citation.paper_id} is no source that the model was shown."
    else:
        paper = papers[citation.paper_id].model_copy(update={"depth": citation.depth})
        source = (
            _located(paper, citation.location)
            if citation.quote_found
            else f"could not be matched in {_located(paper, '')}"
        )
    return f"{_SUPPORT[citation.support]}: {claim}{quote}{source}"


def novelty_in_words(novelty: Novelty, papers: Mapping[str, Paper]) -> Iterator[tuple[str, str]]:
    yield "Novelty", novelty.summary
    if paper := papers.get(novelty.paper_id or ""):
        yield "Closest paper", f"“{novelty.passage}” {_located(paper, novelty.location)} {novelty.differs}".strip()


def _located(paper: Paper, location: str) -> str:
    name = paper.title if paper.kind == "data" else f"{paper.id}, {paper.byline or one_line(paper.title, 60)}"
    place = f", {location}" if location not in ("", "abstract", "title") else ""
    return f"[{name}{place}; {standing(paper)}]"
