"""Checks every citation in a job's result, in code, against the passages that the job was given.

No agent's word is taken for it, so an invented source or quote cannot be stored as verified.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from coscientist.domain.contract import Result
from coscientist.domain.evidence import JUDGED, Citation, Passage
from coscientist.domain.quotes import is_quoted, unknown_references
from coscientist.domain.records import Hypothesis


def verified(result: Result, agent: str, shown: Sequence[Passage], hypotheses: Mapping[str, Hypothesis]) -> Result:
    def checked(citations: Sequence[Citation], *texts: str) -> tuple[Citation, ...]:
        in_prose = _in_prose([*texts, *(citation.claim for citation in citations)], shown)
        found = (_checked(citation, agent, shown) for citation in (*citations, *in_prose))
        return tuple({citation.key: citation for citation in found}.values())

    drafts = [
        draft.model_copy(
            update={
                "citations": checked(draft.citations, draft.title, draft.statement, draft.mechanism, draft.experiment)
            }
        )
        for draft in result.hypotheses
    ]
    added = {}
    for id in dict.fromkeys((*result.citations, *(review.hypothesis for review in result.reviews))):
        given = result.citations.get(id, ())
        earlier = {citation.key: citation for citation in hypotheses[id].citations} if id in hypotheses else {}
        judged = [
            earlier[citation.key].model_copy(update={"support": citation.support})
            for citation in given
            if citation.key in earlier and earlier[citation.key].quote_found and citation.support in JUDGED
        ]
        prose = [
            f"{review.strength} {review.weakness} {review.novelty.differs if review.novelty else ''}"
            for review in result.reviews
            if review.hypothesis == id
        ]
        fresh = checked([citation for citation in given if citation.key not in earlier], *prose)
        if citations := [*judged, *(new for new in fresh if new.key not in earlier)]:
            added[id] = citations
    return result.model_copy(update={"hypotheses": drafts, "citations": added})


def _checked(citation: Citation, agent: str, shown: Sequence[Passage]) -> Citation:
    bare = Citation(paper_id=citation.paper_id, quote=citation.quote, claim=citation.claim, cited_by=agent)
    passages = [passage for passage in shown if passage.paper.id == citation.paper_id]
    if not passages:
        return bare
    facts = passages[0].paper.model_dump(include={"depth", "preprint", "retracted"})
    for passage in passages:
        if is_quoted(citation.quote, passage.text):
            facts |= {
                "quote_found": True,
                "support": "unchecked",
                "location": passage.location,
                "passage": passage.text,
            }
            break
    return bare.model_copy(update=facts)


def _in_prose(texts: Iterable[str], shown: Sequence[Passage]) -> Iterator[Citation]:
    """References written into the text itself, unless they name a paper that the job was given."""
    papers = [passage.paper for passage in shown]
    return (Citation(paper_id=name, quote="") for text in texts for name in unknown_references(text, papers))
