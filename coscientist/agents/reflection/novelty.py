"""A novelty verdict that can be checked: the closest paper, its passage, and how far the search reached."""

from collections.abc import Sequence

from coscientist.domain.evidence import Novelty, Passage, Search
from coscientist.domain.text import listed, one_line


def verdict(
    searches: Sequence[Search], closest: Passage | None, quote: str, differs: str, is_known: bool, remark: str = ""
) -> Novelty:
    """`quote` is from `closest`, and has been checked."""
    reach = list(dict.fromkeys(name for search in searches for name in search.reach))
    ran = tuple(
        f"“{search.query}” in {listed(search.reach)}" + f", sent out as “{search.sent}”" * bool(search.sent)
        for search in searches
        if search.reach
    )
    if not reach:
        return Novelty(summary="Not checked: no literature could be searched.")
    wider = "" if any(search.is_online for search in searches) else "; the wider literature was not searched"
    summary = f"Not found in {listed(reach, 'or')}{wider}. {remark}".strip()
    if closest is None:
        return Novelty(verdict="not_found", summary=summary, searches=ran)
    paper = closest.paper
    name = f"{paper.byline}, “{one_line(paper.title, 120)}”".removeprefix(", ")
    return Novelty(
        verdict="already_known" if is_known else "not_found",
        summary=f"Already known: {name}{' (retracted)' * paper.retracted}." if is_known else summary,
        paper_id=paper.id,
        passage=quote,
        location=closest.location,
        differs=differs,
        searches=ran,
    )
