"""What generation and evolution share: the evidence, the list of what exists, and the reply that proposes."""

import re
from functools import cache
from typing import Any, cast

from pydantic import BaseModel, create_model

from coscientist.agents.evidence.gather import for_writing, lab_data
from coscientist.agents.evidence.sources import Citing, Evidence, cited_in, pointer_form
from coscientist.agents.evidence.tools import consult_tools
from coscientist.agents.graph import Words, capitalised, headed, opening
from coscientist.domain.contract import Context, Job, StudyState
from coscientist.domain.records import Draft
from coscientist.domain.text import bullets, one_line

HYPOTHESIS_OPENING = "We hypothesize that "
FACTOR_OPENING = "The key factor is "
LONGEST_TITLE = 160
MOST_LISTED = 30


class Proposal(BaseModel):
    # The title comes last, so that it sums up the idea and does not fix it in advance.
    statement: Words
    mechanism: Words = opening()
    experiment: Words = opening("We will compare ")
    title: Words

    def draft(self, job: Job, evidence: Evidence) -> Draft:
        return Draft(
            title=capitalised(one_line(_bare_factor(self.title), LONGEST_TITLE).removesuffix(".")),
            statement=capitalised(evidence.named(self.statement).removeprefix(HYPOTHESIS_OPENING)),
            mechanism=evidence.named(self.mechanism),
            experiment=evidence.named(self.experiment),
            strategy=job.kind,
            parents=tuple(job.hypotheses),
            citations=cited_in(self, evidence),
        )


def _bare_factor(title: str) -> str:
    """A small model goes on to praise its key factor."""
    if not title.startswith(FACTOR_OPENING):
        return title
    factor = re.split(r", | (?:which|that|to) |(?<=\w\w)\. ", title.removeprefix(FACTOR_OPENING))[0]
    return re.sub(r"^the ((use|presence|implementation|application) of (an? |the )?|unique )?", "", factor) or title


async def evidence_for(job: Job, context: Context, about: str) -> Evidence:
    earlier = map(context.hypothesis, str(job.inputs["existing"]).split())
    # Not the reviewers' citations, which may arrive later and would change a resumed job's question.
    used = {citation.paper_id for h in earlier for citation in h.citations if citation.cited_by == h.origin.agent}
    query = f"{about} {context.goal.text}"
    # Shown a paper, a small model copies that and forgets the parents.
    reads_papers = context.profile.reasons_well or not job.hypotheses
    sources = await (for_writing(context, query, used) if reads_papers else lab_data(context, query))
    return Evidence(sources, await consult_tools(context, f"Write a hypothesis on: {about}"))


@cache
def proposal_form(profile_reasons_well: bool, labels: tuple[str, ...], first_words: str = "") -> type[Proposal]:
    """Asked for a title, a small model writes "The Impact of" or copies one, so it is asked for the key factor."""
    title = opening() if profile_reasons_well else opening(FACTOR_OPENING, alias="key_factor")
    statement = opening(HYPOTHESIS_OPENING + first_words)
    # The last base's fields come first: the evidence is chosen before the idea that rests on it.
    grounds = [Citing if profile_reasons_well else pointer_form(labels)] if labels else []
    bases: Any = (Proposal, *grounds)
    fields: dict[str, Any] = {"statement": (Words, statement), "title": (Words, title)}
    return cast(type[Proposal], create_model("Proposal", __base__=bases, **fields))


def latest_ids(state: StudyState) -> str:
    """Fixed in the job, so that a resumed job asks the same question."""
    return " ".join(list(state.hypotheses)[-MOST_LISTED:])


def existing(job: Job, context: Context) -> str:
    ids = str(job.inputs["existing"]).split()[-context.profile.listed :]
    return headed("Already proposed, so do not repeat them:", bullets([context.hypothesis(id).title for id in ids]))
