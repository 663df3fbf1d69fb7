"""What the built-in agents share: a compiled graph behind the public contract."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypedDict

from langgraph.graph import StateGraph
from langgraph.runtime import Runtime
from pydantic import AfterValidator, Field

from coscientist.domain.contract import Agent, Context, Job, Result
from coscientist.domain.model import OPENING
from coscientist.domain.records import Hypothesis, Review
from coscientist.domain.text import clean


@dataclass(frozen=True)
class Scope:
    """What every node of a job's graph is given beside the graph's state."""

    job: Job
    context: Context


Tools = Runtime[Scope]
Graph = StateGraph[Any, Any, Any, Any]


class Work(TypedDict, total=False):
    result: Result


class GraphAgent(Agent):
    @abstractmethod
    def build(self) -> Graph:
        """A graph that leaves a `result`."""

    @cached_property
    def graph(self) -> Any:
        return self.build().compile(checkpointer=False, name=self.name)

    async def run(self, job: Job, context: Context) -> Result:
        result: Result = (await self.graph.ainvoke({}, context=Scope(job, context)))["result"]
        return result


def unpack(runtime: Tools) -> tuple[Job, Context]:
    return runtime.context.job, runtime.context.context


def _has_words(text: str) -> str:
    text = clean(text)
    if not any(character.isalnum() for character in text):
        raise ValueError("empty")
    return text


Words = Annotated[str, AfterValidator(_has_words)]


def opening(words: str = "", *, alias: str | None = None) -> Any:
    """Makes the embedded model begin a field with these words, which steers it far better than an instruction."""
    return Field(alias=alias, json_schema_extra={OPENING: words})


def in_full(hypothesis: Hypothesis) -> str:
    parts = (("", hypothesis.statement), ("Mechanism: ", hypothesis.mechanism), ("Experiment: ", hypothesis.experiment))
    return "\n".join(label + text for label, text in parts if text)


def reviews_of(hypothesis: Hypothesis) -> str:
    lines = list(map(_review, hypothesis.reviews))
    if hypothesis.novelty.verdict == "already_known":
        lines.append(f"Novelty: already published. {hypothesis.novelty.differs}".strip())
    return "\n".join(lines) or "None."


def _review(review: Review) -> str:
    parts = (("Strength: ", review.strength), ("Weakness: ", review.weakness))
    return " ".join(label + text for label, text in parts if text)


def headed(heading: str, body: str) -> str:
    return f"{heading}\n{body}" if body else ""


def capitalised(text: str) -> str:
    """Names like "mTOR" and "p53" keep their case."""
    return text[0].upper() + text[1:] if re.match("[a-z][a-z,'-]*( |$)", text) else text
