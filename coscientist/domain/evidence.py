"""Papers, the passages that a model is shown, and what a study concludes from them."""

from typing import Literal

from pydantic import Field

from coscientist.domain.base import Frozen, Text

Depth = Literal["title", "abstract", "full_text"]
DEPTHS: tuple[Depth, ...] = ("title", "abstract", "full_text")
Support = Literal["supported", "contradicted", "not_established", "unchecked", "unverified"]
Among = Literal["papers", "online", "data"]
JUDGED: tuple[Support, ...] = ("supported", "contradicted", "not_established")


class Paper(Frozen):
    """A publication, or a file of the lab's own results (`kind` "data")."""

    id: str
    title: str
    authors: tuple[str, ...] = Field((), description='"Family, Given", or the name of a group.')
    date: str = Field("", description="YYYY, YYYY-MM or YYYY-MM-DD; empty where unknown.")
    venue: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = ""
    pmid: str = ""
    url: str = ""
    abstract: str = ""
    kind: Literal["article", "conference", "book", "chapter", "thesis", "other", "data"] = "article"
    depth: Depth = Field("title", description="How much of it the study could read.")
    preprint: bool = False
    retracted: bool = False
    source: str = Field("", description="The file or service that it came from.")

    @property
    def byline(self) -> str:
        """Such as "Liu et al. 2014", and empty where neither is known."""
        names = [author.partition(",")[0] for author in self.authors[:3]]
        return " ".join(filter(None, (f"{names[0]} et al." if len(names) > 2 else " and ".join(names), self.date[:4])))

    def is_named_by(self, reference: str) -> bool:
        """For a reference in running text, such as "Liu et al., 2014"."""
        plain = reference.replace(",", "").replace("&", "and").casefold()
        return plain in (
            self.doi,
            self.id,
            f"pmid {self.pmid}",
            f"pmid: {self.pmid}",
        ) or self.byline.casefold().startswith(plain)


class Passage(Frozen):
    paper: Paper
    location: str = Field(description='Such as "abstract", "p. 4" or "Sheet1, row 7".')
    text: str


class Search(Frozen):
    """The best passage of each paper, best first. `reach` names what was really searched."""

    query: str
    passages: tuple[Passage, ...] = ()
    reach: tuple[str, ...] = ()
    is_online: bool = False
    sent: str = Field("", description="The keywords that services got in place of the query.")


class Citation(Frozen):
    """An agent gives `paper_id`, `quote` and `claim`. The study checks them, and fills in the rest itself."""

    paper_id: Text
    quote: Text
    claim: Text = ""
    quote_found: bool = Field(False, description="Whether the quote is in a passage that the model was shown.")
    support: Support = Field(
        "unverified",
        description="Whether the passage bears the claim out. unchecked: the quote is real and was not judged. "
        "unverified: the source or the quote may be invented.",
    )
    cited_by: str = ""
    location: str = ""
    passage: str = ""
    depth: Depth | None = Field(None, description="None where `paper_id` is no source that the model was shown.")
    preprint: bool = False
    retracted: bool = False

    @property
    def key(self) -> tuple[str, str, str]:
        return self.paper_id, self.quote, self.claim


class Novelty(Frozen):
    verdict: Literal["already_known", "not_found", "not_checked"] = "not_checked"
    summary: str = Field("Not checked: no literature was searched.", description="The verdict with its reach.")
    paper_id: str | None = Field(None, description='The closest paper. "already_known" always has one.')
    passage: str = ""
    location: str = ""
    differs: Text = ""
    searches: tuple[str, ...] = ()


class Finding(Frozen):
    """One item of the research team's briefing. Its quote was found in its passage."""

    objective: Text
    claim: Text
    quote: Text
    passage: Passage


class SentQuery(Frozen):
    """A request that left the machine for a literature service."""

    sent: str
    service: str
    query: str
    outcome: str
