"""Brings the user's papers and data into the study file, and says what came of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from coscientist.domain.base import Frozen
from coscientist.domain.contract import Embeddings
from coscientist.domain.errors import InputError
from coscientist.domain.records import WARNING, Note
from coscientist.domain.text import counted
from coscientist.literature.lab_data import LabData, read_lab_data
from coscientist.literature.readers.files import Reading, read_papers
from coscientist.literature.readers.walk import Paths
from coscientist.memory.database import StudyFile
from coscientist.memory.findings import Findings
from coscientist.memory.papers import Papers, Shelved
from coscientist.memory.search import Index
from coscientist.models.embeddings import unit_vectors
from coscientist.orchestrator.bars import with_progress

Item = TypeVar("Item")
# Small enough that a study running in the same file never waits long, and that Ctrl-C loses little.
PAPERS_A_TRANSACTION = 500
TEXTS_A_BATCH = 64
MOST_WARNINGS = 10


class Imported(Frozen):
    """The depths count the distinct papers among the records. `data` says how each data file was read."""

    records: int = 0
    papers: int = 0
    new: int = 0
    full_text: int = 0
    abstract_only: int = 0
    title_only: int = 0
    retracted: int = 0
    problems: tuple[str, ...] = ()
    data: tuple[str, ...] = ()

    def __str__(self) -> str:
        merged, known = self.records - self.papers, self.papers - self.new
        asides = [merged and f"{counted(merged, 'duplicate')} merged", known and f"{known:,} already in the library",
                  self.retracted and f"{self.retracted:,} retracted"]  # fmt: skip
        aside = f" ({', '.join(text for text in asides if text)})" if any(asides) else ""
        summary = (
            f"Read {counted(self.records, 'record')} as {counted(self.papers, 'paper')}{aside}: "
            f"{self.full_text:,} with full text, {self.abstract_only:,} with only an abstract, "
            f"{self.title_only:,} with only a title."
        )
        return "\n".join([summary] * bool(self.records) + [*self.problems, *self.data])


@dataclass(frozen=True)
class Intake:
    """What has been read and is not yet stored, so that a mistake leaves the study file as it was."""

    papers: Reading = field(default_factory=Reading)
    data: LabData = field(default_factory=LabData)

    @classmethod
    def read(cls, papers: Paths | None, data: Paths | None = None) -> "Intake":
        lab_data = read_lab_data(data or ())
        reading = read_papers(() if papers is None else papers, partial(with_progress, doing="Reading"))
        if papers and not reading.documents:
            more = f" ({len(reading.problems) - 1:,} more like it)" if len(reading.problems) > 1 else ""
            cause = reading.problems[0] + more if reading.problems else "Name a folder or files that hold papers."
            raise InputError(f"No paper could be read. {cause}")
        return cls(reading, lab_data)

    def store(self, file: StudyFile, study: str | None) -> Imported:
        papers = Papers(file)
        stored: list[Shelved] = []
        for batch in with_progress(_batches(self.papers.documents, PAPERS_A_TRANSACTION), "Storing"):
            with file.transaction():
                stored += (papers.add(document, "library") for document in batch)
        latest = {each.number: each.paper for each in stored}
        problems = [f"Not imported: {problem}" for problem in self.papers.problems]
        if missing := self.papers.missing_pdfs:
            problems.append(
                f"The PDFs that {counted(len(missing), 'record')} link to were not found, such as {missing[0]}; "
                "put them in the export's folder."
            )
        if study and (latest or self.data.documents):
            with file.transaction():
                papers.give(study, latest)
                for document in self.data.documents:
                    papers.take_back_data(study, document.paper.title)
                    papers.give(study, [papers.add(document, "data").number])
                more = [f"{len(problems) - MOST_WARNINGS:,} more records or files were not imported."]
                for text in problems[:MOST_WARNINGS] + more * (len(problems) > MOST_WARNINGS):
                    Findings(file, study).add_note(Note(kind=WARNING, text=text))
        depths = Counter(paper.depth for paper in latest.values())
        return Imported(
            records=len(stored),
            papers=len(latest),
            new=sum(each.is_new for each in stored),
            full_text=depths["full_text"],
            abstract_only=depths["abstract"],
            title_only=depths["title"],
            retracted=sum(paper.retracted for paper in latest.values()),
            problems=tuple(problems),
            data=tuple(self.data.readings),
        )


def embed_missing(index: Index, embeddings: Embeddings) -> None:
    """Vectors are stored by their text's digest, so no text is embedded twice, whichever paper or study has it."""
    for batch in with_progress(_batches(list(index.unembedded().items()), TEXTS_A_BATCH), "Embedding"):
        digests, texts = zip(*batch, strict=True)
        index.add_vectors(dict(zip(digests, unit_vectors(embeddings, texts), strict=True)))


def _batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
