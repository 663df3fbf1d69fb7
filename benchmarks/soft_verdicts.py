"""How often the embedded judge prefers a question's published hypothesis to another question's (MOOSE-Chem).

Each question is a study whose two hypotheses are planted, so the verdicts come from the product's own ranking agent.
It takes about ten minutes on two cores, and continues where it stopped.

python -m benchmarks.soft_verdicts [--data FOLDER] [--db FILE]
"""

import argparse
import json
from pathlib import Path

from scipy.stats import binomtest

from coscientist import Agent, Context, Draft, Goal, Job, Result, Study
from coscientist.memory.database import StudyFile
from coscientist.memory.studies import list_studies

WORDS = 60
TRUE_TITLE = "published"


class Scripted(Agent):
    def __init__(self, name: str, *drafts: Draft) -> None:
        self.name = name
        self._result = Result(hypotheses=drafts)

    async def run(self, job: Job, context: Context) -> Result:
        return self._result


def odds_for_the_truth(question: str, own: str, other: str, db: Path) -> list[float]:
    """One figure for each order."""
    agents = [
        Scripted("generation", Draft(title=TRUE_TITLE, statement=" ".join(own.split()[:WORDS]))),
        Scripted("evolution", Draft(title="other", statement=" ".join(other.split()[:WORDS]))),
        *map(Scripted, ("supervisor", "proximity", "reflection", "meta-review")),
    ]
    with StudyFile(db, create=True) as file:
        earlier = next((record for record in list_studies(file) if record.goal.text == Goal(question).text), None)
    if earlier:
        study = Study.open(earlier.id, db=db, agents=agents)
    else:
        study = Study.create(question, db=db, model="local", agents=agents, hypotheses=2)
    report = (study if earlier and earlier.status == "finished" else study.run()).report()
    truth = next(h.id for h in report.hypotheses if h.title == TRUE_TITLE)
    return [match.p_first if match.first == truth else 1 - match.p_first for match in report.matches]


def main(data: Path, db: Path) -> None:
    rows = list(map(json.loads, (data / "moose_chem/questions.jsonl").read_text(encoding="utf-8").splitlines()))
    odds = [
        odds_for_the_truth(
            row["question_strict"] or row["question"], row["hypothesis"], rows[i - len(rows) // 2]["hypothesis"], db
        )
        for i, row in enumerate(rows)
    ]
    for name, right in (
        ("one plain verdict", [p > 0.5 for pair in odds for p in pair]),
        ("odds from both orders", [sum(pair) > 1 for pair in odds]),
    ):
        low, high = binomtest(sum(right), len(right)).proportion_ci(method="wilson")
        print(f"{name}: {sum(right)} of {len(right)} right, {sum(right) / len(right):.0%} ({low:.0%} to {high:.0%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--db", type=Path, default=Path("soft_verdicts.db"))
    main(**vars(parser.parse_args()))
