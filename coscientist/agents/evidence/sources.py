"""The sources of one prompt: shown as data under labels, and read back from what the model cited."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import BaseModel, Field, create_model

from coscientist.agents.graph import Words, capitalised, opening
from coscientist.domain.contract import Context
from coscientist.domain.evidence import Citation, Passage
from coscientist.domain.quotes import is_quoted
from coscientist.domain.text import one_line
from coscientist.domain.words import excerpt

NO_LITERATURE = "You have no literature to hand: cite nothing."
FINDING_OPENING = "The source reports that "


class Cited(BaseModel):
    claim: str
    source: str
    quote: str


@dataclass(frozen=True)
class Source:
    passage: Passage
    # The part that the model sees.
    text: str
    remark: str = ""


@dataclass(frozen=True)
class Evidence:
    """Sources are labelled S1, S2 and so on. The model never handles a paper's id or DOI."""

    sources: Sequence[Source] = ()
    tool_results: Sequence[str] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(f"S{number}" for number in range(1, len(self.sources) + 1))

    def source(self, label: str) -> Source | None:
        return dict(zip(self.labels, self.sources, strict=True)).get(label.strip("[] ").upper())

    def placeholders(self, context: Context) -> dict[str, str]:
        """`citing` holds the rules, and `sources` the material."""
        lines = [
            f"[{label}] {_described(source, context.profile.reasons_well)}"
            for label, source in zip(self.labels, self.sources, strict=True)
        ]
        if not (lines or self.tool_results):
            return {"citing": NO_LITERATURE if context.profile.reasons_well else "", "sources": ""}
        rules, material = context.prompt("sources", passages="\n".join([*lines, *self.tool_results])).render()
        return {"citing": rules, "sources": material}

    def citations(self, cited: Iterable[Cited]) -> tuple[Citation, ...]:
        """A label that names no source is kept as it is, and the study marks it unverified."""
        return tuple(
            Citation(
                paper_id=source.passage.paper.id
                if (source := self.source(each.source))
                else f"“{one_line(each.source, 200)}”",
                quote=each.quote,
                claim=self.named(each.claim),
            )
            for each in cited
            if each.source.strip() or each.quote.strip()
        )

    def named(self, text: str) -> str:
        """With papers in place of the labels, which mean nothing outside one prompt."""

        def name(label: re.Match[str]) -> str:
            paper = source.passage.paper if (source := self.source(label[0])) else None
            return f"({paper.byline or one_line(paper.title, 40)})" if paper else label[0]

        text = re.sub(r"\[S\d+(?:, ?S\d+)+\]", lambda several: re.sub(", ?", "] [", several[0]), text)
        if len(self.sources) == 1:
            text = re.sub(r"\b(?<=in )the source\b(?! of)", "[S1]", text)
        return re.sub(r"\[S\d+\]", name, text)


class Citing(BaseModel):
    citations: list[Cited]


class Pointer(BaseModel):
    """A small model cannot copy a quote reliably, so it names a source, whose closest sentence is then quoted."""

    source: str
    finding: Words = opening(FINDING_OPENING)

    def cited(self, evidence: Evidence) -> Cited:
        source, claim = evidence.source(self.source), capitalised(self.finding.removeprefix(FINDING_OPENING))
        text = source.text if source else ""
        sentence = excerpt(text, claim, 0)
        # One that is too short to count as a quote keeps its context.
        return Cited(claim=claim, source=self.source, quote=sentence if is_quoted(sentence, text) else text)


@cache
def pointer_form(labels: tuple[str, ...]) -> type[Pointer]:
    """The embedded model's grammar holds it to the labels. Any other is checked afterwards."""
    return create_model("Pointer", __base__=Pointer, source=(str, Field(json_schema_extra={"enum": list(labels)})))


def cited_in(reply: BaseModel, evidence: Evidence) -> tuple[Citation, ...]:
    if isinstance(reply, Pointer):
        return evidence.citations([reply.cited(evidence)])
    return evidence.citations(reply.citations if isinstance(reply, Citing) else ())


def as_data(text: str) -> str:
    """One quoted line, so that nothing in it can pass for a part of the prompt."""
    return json.dumps(one_line(text), ensure_ascii=False)


def _described(source: Source, in_detail: bool) -> str:
    paper = source.passage.paper
    parts = ["The lab's own results:" * (paper.kind == "data"), "RETRACTED" * paper.retracted]
    if in_detail:
        heading = ", ".join(
            filter(None, (paper.title, paper.date[:4], "preprint" * paper.preprint, source.passage.location))
        )
        parts.append(f"{as_data(heading)}:")
    parts.append(as_data(source.text))
    if in_detail and source.remark:
        parts.append(f"The research team read it as: {as_data(source.remark)}")
    return " ".join(filter(None, parts))
