"""What generation and evolution share: the list of what exists, and the reply that proposes something new."""

import re
from collections.abc import Sequence
from functools import cache

from pydantic import BaseModel, Field, create_model

from coscientist.agents.graph import Words, headed, opening
from coscientist.domain.contract import Context, Job, StudyState
from coscientist.domain.model import OPENING
from coscientist.domain.records import Draft
from coscientist.domain.text import bullets, one_line

HYPOTHESIS_OPENING = "We hypothesize that "
LONGEST_TITLE = 160
MOST_LISTED = 30


class Proposal(BaseModel):
    # The title comes last, so that it sums up the idea and does not fix it in advance.
    statement: Words
    mechanism: Words = opening()
    experiment: Words = opening("We will compare ")
    title: Words

    def draft(self, strategy: str, parents: Sequence[str] = ()) -> Draft:
        return Draft(
            title=_capitalised(one_line(self.title, LONGEST_TITLE).removesuffix(".")),
            statement=_capitalised(self.statement.removeprefix(HYPOTHESIS_OPENING)),
            mechanism=self.mechanism,
            experiment=self.experiment,
            strategy=strategy,
            parents=tuple(parents),
        )


@cache
def proposal_form(profile_reasons_well: bool, first_words: str = "") -> type[Proposal]:
    """Asked for a title, a small model writes "The Impact of" or copies one, so it is asked for the key factor."""
    title = opening() if profile_reasons_well else Field(alias="key_factor", json_schema_extra={OPENING: ""})
    statement = opening(HYPOTHESIS_OPENING + first_words)
    return create_model("Proposal", __base__=Proposal, statement=(Words, statement), title=(Words, title))


def latest_ids(state: StudyState) -> str:
    """Fixed in the job, so that a resumed job asks the same question."""
    return " ".join(list(state.hypotheses)[-MOST_LISTED:])


def existing(job: Job, context: Context) -> str:
    ids = str(job.inputs["existing"]).split()[-context.profile.listed :]
    return headed("Already proposed, so do not repeat them:", bullets([context.hypothesis(id).title for id in ids]))


def _capitalised(text: str) -> str:
    """Names like "mTOR" and "p53" keep their case."""
    return text[0].upper() + text[1:] if re.match("[a-z][a-z,'-]*( |$)", text) else text
