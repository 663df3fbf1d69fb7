"""What a study remembers: hypotheses, reviews, matches and notes."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field

from coscientist.domain.base import Frozen, Text
from coscientist.domain.evidence import Citation, Finding, Novelty

# Kinds of note that the built-in agents read and write.
FOCUS_AREA = "focus_area"
CRITIQUE = "critique"
DIRECTIVE = "directive"
OVERVIEW = "overview"
WARNING = "warning"
RESEARCH_TASK = "research_task"
FINDING = "research_finding"

PERSON = "person:"


class Draft(Frozen):
    """A hypothesis as an agent hands it in. The study gives it an id and records its origin."""

    title: Text = Field(min_length=1)
    statement: Text = Field(min_length=1)
    mechanism: Text = ""
    experiment: Text = ""
    strategy: Text = ""
    parents: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()


class Origin(Frozen):
    agent: str
    strategy: str


class Review(Frozen):
    """`verdict` is None where the reviewer only comments. "reject" sets the hypothesis aside."""

    hypothesis: str
    kind: Text = "initial"
    verdict: Literal["pass", "revise", "reject"] | None = None
    strength: Text = ""
    weakness: Text = ""
    novelty: Novelty | None = None


class Hypothesis(Frozen):
    """An immutable hypothesis. The fields from `rank` on are filled in where it is read from a ranking."""

    id: str
    title: str
    statement: str
    mechanism: str
    experiment: str
    origin: Origin
    parents: tuple[str, ...] = ()
    reviews: tuple[Review, ...] = ()
    artifact: dict[str, Any] | None = None
    citations: tuple[Citation, ...] = ()
    novelty: Novelty = Field(default=Novelty(), description="From its latest review that searched.")
    rank: int = 0
    elo: float = 1200.0
    elo_low: float | None = Field(None, description="Lower end of the 90% interval.")
    elo_high: float | None = Field(None, description="Upper end of the 90% interval.")
    p_best: float | None = Field(
        None, description="Chance that the judges prefer it to all others, not that it is true."
    )
    matches: int = Field(0, description="Verdicts that it took part in; each order is one.")
    cluster: int | None = Field(None, description="Hypotheses on a similar theme share a number.")

    def reviewed(self, review: Review) -> "Hypothesis":
        return self.model_copy(update={"reviews": (*self.reviews, review), "novelty": review.novelty or self.novelty})

    def citing(self, citation: Citation) -> "Hypothesis":
        """A citation that it already has is replaced, which is how a verdict on its support arrives."""
        by_key = {each.key: each for each in (*self.citations, citation)}
        return self.model_copy(update={"citations": tuple(by_key.values())})


class Match(Frozen):
    """One verdict on two hypotheses, in the order shown."""

    first: str
    second: str
    p_first: float = Field(ge=0, le=1, description="1 or 0 for a plain verdict, 0.5 for a tie, else the judge's odds.")
    judge: Text
    reason: Text = ""
    debate: tuple[Text, ...] = Field((), description="The turns of the debate that the judge heard, if there was one.")


class Note(Frozen):
    """Text left for later jobs. A note of kind "warning" is shown to the user."""

    kind: str
    text: Text


class RatingPoint(Frozen):
    """The top of the table as it stood after so much compute."""

    calls: int
    tokens: int
    hypotheses: int
    best_elo: float
    top10_elo: float = Field(description="The mean of the ten best.")


def cited_ids(hypotheses: Iterable[Hypothesis], briefing: Iterable[Finding]) -> list[str]:
    """The real papers that a report names."""
    ids = [id for h in hypotheses for id in (*(c.paper_id for c in h.citations if c.depth), h.novelty.paper_id) if id]
    return list(dict.fromkeys([*ids, *(finding.passage.paper.id for finding in briefing)]))
