"""Everything that was skipped, refused, unchecked or unreliable, counted from the study's own records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from coscientist.agents.meta_review import OVERVIEW_JOB
from coscientist.domain.contract import META_REVIEW, RANKING
from coscientist.domain.evidence import Citation, Paper
from coscientist.domain.model import Outcome
from coscientist.domain.quotes import unknown_references
from coscientist.domain.records import Hypothesis
from coscientist.domain.settings import StudyRecord
from coscientist.domain.text import counted
from coscientist.memory.findings import StoredJob
from coscientist.memory.journal import CallTally
from coscientist.tournament.judges import JudgeReport

_CALL_TROUBLES = {
    Outcome.TRUNCATED: "gave a reply that was cut off, and was not used",
    Outcome.INVALID: "gave an invalid reply, which was not used",
    Outcome.REFUSED: "got a refusal from the provider",
    Outcome.LOST: "got no reply and may have been billed; usage counts the most that it could have cost",
    Outcome.RATE_LIMITED: "met a rate limit, unbilled",
    Outcome.UNAVAILABLE: "met a server error, unbilled",
    Outcome.UNREACHABLE: "could not connect, unbilled",
    Outcome.TOO_LONG: "had a prompt too long for the model, unbilled",
    Outcome.BAD_REQUEST: "got a rejection of the request, unbilled",
}


def about_study(record: StudyRecord) -> Iterator[str]:
    if record.fault:
        yield record.fault
    elif record.status == "interrupted":
        yield "The run was interrupted, so these results are partial; `coscientist resume` continues it."
    elif record.status == "running":
        yield "The study is still running, so these results are partial."


def about_results(ranked: Sequence[Hypothesis], unranked: int, overview: str) -> Iterator[str]:
    if ranked and not overview:
        yield "No overview was written."
    if unreviewed := [hypothesis.id for hypothesis in ranked if not hypothesis.reviews]:
        yield f"{counted(len(unreviewed), 'hypothesis', 'hypotheses')} competed without a review: {_some(unreviewed)}."
    if unranked:
        yield f"{counted(unranked, 'hypothesis', 'hypotheses')} played no match and could not be ranked."


def about_evidence(
    ranked: Sequence[Hypothesis], set_aside: Sequence[Hypothesis], papers: Mapping[str, Paper], asks_crossref: bool
) -> Iterator[str]:
    publications = [paper for paper in papers.values() if paper.kind != "data"]
    unsearched = [h.id for h in ranked if h.novelty.verdict == "not_checked"]
    if ranked and len(unsearched) == len(ranked) and not publications:
        yield "No literature was consulted: facts and novelty are unchecked."
    elif unsearched:
        yield f"Novelty was not checked for {_some(unsearched)}."
    if known := [h.id for h in ranked if h.novelty.verdict == "already_known"]:
        yield f"Already published, by the reviewer's reading: {_some(known)}."
    troubles: dict[str, Callable[[Citation], bool]] = {
        "unverified and may be invented": lambda citation: not citation.quote_found,
        "contradicted by the cited passage": lambda citation: citation.support == "contradicted",
        "not shown to support the claim": lambda citation: citation.support == "not_established",
        "real but not judged for support": lambda citation: citation.support == "unchecked",
        "to a retracted paper": lambda citation: citation.retracted,
    }
    for trouble, applies in troubles.items():
        if ids := [h.id for h in ranked for citation in h.citations if applies(citation)]:
            verb = "is" if len(ids) == 1 else "are"
            yield f"{counted(len(ids), 'citation')} {verb} {trouble}, in {_some(list(dict.fromkeys(ids)))}."
    if doubtful := [h.id for h in set_aside if not all(citation.quote_found for citation in h.citations)]:
        yield f"Some that were set aside have unverified citations, which may be invented: {_some(doubtful)}."
    if retracted := [paper.id for paper in publications if paper.retracted]:
        yield f"Among the references, these are retracted: {_some(retracted)}."
    if not asks_crossref and any(paper.doi for paper in publications):
        yield "Retractions were not looked up; `--search crossref` does that for the cited papers."


def about_tools(failures: Sequence[tuple[str, int, str]]) -> Iterator[str]:
    for tool, count, cause in failures:
        yield f"{counted(count, 'call')} to the tool {tool} failed, the last because {cause.rstrip('.')}."


def about_overview(jobs: Sequence[StoredJob], overview: str, papers: Mapping[str, Paper]) -> Iterator[str]:
    if unknown := unknown_references(overview, papers.values()):
        yield f"The overview names references that are unverified and may be invented: {_some(unknown)}."
    done = [job for job in jobs if job.status == "done"]
    written = max((job.id for job in done if (job.agent, job.job.kind) == (META_REVIEW, OVERVIEW_JOB)), default=0)
    if written and any(job.id > written and job.agent == RANKING for job in done):
        yield "The overview is from an earlier run, and does not reflect the present ranking."


def about_judges(judges: Sequence[JudgeReport]) -> Iterator[str]:
    for judge in judges:
        verdicts = counted(judge.verdicts, "verdict")
        if judge.status == "without signal":
            yield f"The judge {judge.judge} is without signal: its {verdicts} look like chance, so do not rely on them."
        elif judge.status == "untested":
            yield f"The judge {judge.judge} is untested: {verdicts} cannot yet show that it does better than chance."


def about_calls(tallies: Sequence[CallTally], is_running: bool) -> Iterator[str]:
    troubles: Counter[tuple[str, Outcome]] = Counter()
    repaired: Counter[str] = Counter()
    unmetered: Counter[str] = Counter()
    for tally in tallies:
        outcome = Outcome.LOST if tally.outcome is Outcome.SENT and not is_running else tally.outcome
        troubles[tally.model, outcome] += tally.count
        if outcome is Outcome.OK:
            repaired[tally.model] += tally.count if tally.detail else 0
            unmetered[tally.model] += tally.estimated
    for (model, outcome), count in troubles.items():
        if outcome in _CALL_TROUBLES:
            yield f"{counted(count, 'call')} to {model} {_CALL_TROUBLES[outcome]}."
    for model, count in (+repaired).items():
        yield f"{counted(count, 'call')} to {model} gave a reply that had to be freed of a code fence or other text."
    for model, count in (+unmetered).items():
        yield f"{counted(count, 'call')} to {model} reported no token usage, so an upper bound is counted."


def about_jobs(jobs: Sequence[StoredJob]) -> Iterator[str]:
    causes = defaultdict(list)
    for job in jobs:
        if job.status == "failed":
            causes[job.agent].append(job.error or "")
    for agent, errors in causes.items():
        cause = Counter(errors).most_common(1)[0][0].rstrip(".")
        because = "because" if len(set(errors)) == 1 else "most often because"
        yield f"{counted(len(errors), f'{agent} job')} failed, {because} {cause}."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (" and more" if len(names) > 10 else "")
