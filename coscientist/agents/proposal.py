"""What generation and evolution share: the list of what exists, and the reply that proposes something new."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from coscientist.agents.graph import Words, headed, opening
from coscientist.domain.contract import Context, Job, StudyState
from coscientist.domain.records import Draft
from coscientist.domain.text import bullets, one_line

HYPOTHESIS_OPENING = "We hypothesize that "
LONGEST_TITLE = 160
MOST_LISTED = 30


class Proposal(BaseModel):
    # The title comes last, so that it sums up the idea and does not fix it in advance.
    statement: Words = opening(HYPOTHESIS_OPENING)
    mechanism: Words = opening()
    experiment: Words = opening("We will compare ")
    title: Words = opening()

    def draft(self, strategy: str, parents: Sequence[str] = ()) -> Draft:
        return Draft(
            title=one_line(self.title, LONGEST_TITLE).removesuffix("."),
            statement=_without_opening(self.statement),
            mechanism=self.mechanism,
            experiment=self.experiment,
            strategy=strategy,
            parents=tuple(parents),
        )


def latest_ids(state: StudyState) -> str:
    """Fixed in the job, so that a resumed job asks the same question."""
    return " ".join(list(state.hypotheses)[-MOST_LISTED:])


def existing(job: Job, context: Context) -> str:
    ids = str(job.inputs["existing"]).split()[-context.profile.listed :]
    return headed("Already proposed, so do not repeat them:", bullets([context.hypothesis(id).title for id in ids]))


def _without_opening(statement: str) -> str:
    if not statement.startswith(HYPOTHESIS_OPENING):
        return statement
    rest = statement.removeprefix(HYPOTHESIS_OPENING)
    first_word = rest.partition(" ")[0]
    # "mTOR" and "p53" keep their case.
    return rest[0].upper() + rest[1:] if re.fullmatch("[a-z][a-z,'-]*", first_word) else rest
