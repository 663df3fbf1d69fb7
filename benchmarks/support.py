"""The citation agent's support check on SciFact's claim-paper pairs, with the embedded model.

The quote is the abstract's closest sentence, chosen as in a run; the labelled quotes are not used. The papers are
split in two by their ids: thresholds and the prompt were chosen on one half, and the other is the one to report.
It takes about ten minutes on two cores, and continues where it stopped.

python -m benchmarks.support [--data FOLDER] [--db FILE] [--half tuning] [--pairs N]
"""

import argparse
import random
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from scipy.stats import binomtest

from benchmarks.retrieval import read_lines
from coscientist import Agent, Budget, Citation, Context, Job, Note, Result, Study, StudyState
from coscientist.agents.evidence.support import judge_support
from coscientist.domain.evidence import JUDGED
from coscientist.domain.words import excerpt
from coscientist.memory.database import StudyFile
from coscientist.memory.findings import Findings
from coscientist.testing import SimulatedEmbeddings, SimulatedModel

LABELS = {"SUPPORT": "supported", "CONTRADICT": "contradicted", "NOT_ENOUGH_INFO": "not_established"}


class Checker(Agent):
    """Puts each pair to the citation agent's check, inside a study whose other agents are simulated."""

    name = "checker"

    def __init__(self, citations: Sequence[Citation]) -> None:
        self._citations = citations

    def schedule(self, state: StudyState) -> Iterable[Job]:
        return (Job(key=str(number)) for number in range(len(self._citations)))

    async def run(self, job: Job, context: Context) -> Result:
        (verdict,) = await judge_support(context, [self._citations[int(job.key)]])
        return Result(notes=[Note(kind=f"pair {job.key}", text=verdict)])


def labelled_pairs(data: Path, half: str) -> list[tuple[Citation, str]]:
    """A claim and its negation share a paper, so they fall in the same half."""
    abstracts = {paper["id"]: paper["abstract"] for paper in read_lines(data / "scifact/papers.jsonl")}
    pairs = []
    for claim in read_lines(data / "scifact/claims.jsonl"):
        for evidence in claim["evidence"]:
            id, text = evidence["paper_id"], claim["claim"]
            if zlib.crc32(id.encode()) % 2 == (half == "report"):
                citation = Citation(
                    paper_id=id, claim=text, quote=excerpt(abstracts[id], text, 0), passage=abstracts[id]
                )
                pairs.append((citation, LABELS[evidence["label"]]))
    random.Random(0).shuffle(pairs)
    return pairs


def share(count: int, total: int) -> str:
    if not total:
        return "no cases"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total}, {count / total:.0%} ({low:.0%} to {high:.0%})"


def main(data: Path, db: Path, half: str, pairs: int | None) -> None:
    citations, truths = zip(*labelled_pairs(data, half)[:pairs], strict=True)
    model, agents, embeddings = (
        {"default": SimulatedModel(), "checker": "local"},
        [Checker(citations)],
        SimulatedEmbeddings(),
    )
    if not db.exists():
        Study.create("Which claims hold?", db=db, model=model, agents=agents, embeddings=embeddings, hypotheses=2)
    study = Study.open(db=db, model=model, agents=agents, embeddings=embeddings, concurrency=1)
    study.run(Budget(calls=10 * len(citations) + 100))
    with StudyFile(db) as file:
        noted = {note.kind: note.text for note in Findings(file, study.id).notes().values()}
    table = Counter((noted[f"pair {number}"], truth) for number, truth in enumerate(truths))
    print("said \\ truth", *JUDGED, sep="\t")
    for said in JUDGED:
        print(said, *(table[said, truth] for truth in JUDGED), sep="\t")
    passed, rightly = sum(table["supported", truth] for truth in JUDGED), table["supported", "supported"]
    majority, count = Counter(truths).most_common(1)[0]
    print("Right:", share(sum(table[verdict, verdict] for verdict in JUDGED), len(truths)))
    print(f"Always saying {majority}:", share(count, len(truths)))
    print("Supported is wrong:", share(passed - rightly, passed))
    print("Real support found:", share(rightly, truths.count("supported")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--db", type=Path, default=Path("support.db"))
    parser.add_argument("--half", choices=["report", "tuning"], default="report")
    parser.add_argument("--pairs", type=int)
    main(**vars(parser.parse_args()))
