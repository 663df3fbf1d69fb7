"""The study's hypotheses and notes in memory, as the study file has them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce

from coscientist.agents.citation import unjudged
from coscientist.agents.ranking import pairing_of
from coscientist.domain.contract import CITATION, EVOLUTION, PROXIMITY, RANKING, REFLECTION, Result
from coscientist.domain.records import Hypothesis, Note, Origin
from coscientist.memory.findings import Findings, StoredJob
from coscientist.tournament.standings import to_elo
from coscientist.tournament.tournament import Tournament


class BadResult(Exception):
    """An agent returned something that cannot be stored."""


class Pool:
    """A hypothesis waits for proximity, then for reflection, and then plays in the tournament until it is set aside."""

    def __init__(self, findings: Findings, jobs: Sequence[StoredJob], seed: int) -> None:
        self.tournament = Tournament(seed)
        self.hypotheses = findings.hypotheses()
        self.awaiting_screen = dict.fromkeys(self.hypotheses)
        self.awaiting_review: dict[str, None] = {}
        self.awaiting_citations = {id: None for id, h in self.hypotheses.items() if unjudged(h)}
        self.set_aside: dict[str, str] = {}
        self.set_aside_in_a_row = 0
        self.review_count = sum(len(hypothesis.reviews) for hypothesis in self.hypotheses.values())
        self.living_children = sum(map(_is_child, self.hypotheses.values()))
        self.last_note = 0
        self._notes: defaultdict[str, dict[int, str]] = defaultdict(dict)
        self.add_notes(findings.notes())
        matches = findings.matches()
        pairs = [stored.job.hypotheses for stored in jobs if _questions(stored)]
        for id in dict.fromkeys(id for pair in (*pairs, *((m.first, m.second) for m in matches)) for id in pair):
            self.admit(id)
        self._set_aside(findings.set_aside())
        ended = [stored for stored in jobs if stored.status != "pending"]
        for stored in ended:
            self._move_on(stored)
        self.tournament.restore(matches)
        for stored in ended:
            self.begin(stored)
            self._abandon_unanswered(stored)
        self.set_aside_in_a_row = 0

    def notes(self, kind: str, until: int | None = None) -> list[str]:
        return [text for id, text in sorted(self._notes[kind].items()) if until is None or id <= until]

    def add_notes(self, notes: Mapping[int, Note]) -> None:
        for id, note in notes.items():
            self._notes[note.kind][id] = note.text
            self.last_note = max(self.last_note, id)

    def leaders(self, count: int) -> list[Hypothesis]:
        tournament = self.tournament
        return [
            self.hypotheses[id].model_copy(
                update={"rank": rank, "elo": to_elo(tournament.strength(id)), "matches": tournament.played[id]}
            )
            for rank, id in enumerate(tournament.leaders(count), 1)
        ]

    def prepare(self, stored: StoredJob, result: object) -> tuple[list[Hypothesis], Result]:
        """Checks a result, gives its drafts their ids, and sets aside what its reviews reject."""
        if not isinstance(result, Result):
            raise BadResult(f"run returned {type(result).__name__}, not a Result")
        named = [*result.set_aside, *result.citations, *(review.hypothesis for review in result.reviews)]
        for id in (*named, *(parent for draft in result.hypotheses for parent in draft.parents)):
            if id not in self.hypotheses:
                raise BadResult(f"its result names {id!r}, which is no hypothesis of this study")
        for match in result.matches:
            if match.first == match.second or not (match.first in self.tournament and match.second in self.tournament):
                raise BadResult("its result has a match that is not between two hypotheses in the tournament")
        hypotheses = [
            Hypothesis(
                id=f"H{number}",
                origin=Origin(agent=stored.agent, strategy=draft.strategy or stored.job.kind),
                **draft.model_dump(exclude={"strategy"}),
            )
            for number, draft in enumerate(result.hypotheses, len(self.hypotheses) + 1)
        ]
        rejected = {r.hypothesis: f"Rejected in review: {r.weakness}" for r in result.reviews if r.verdict == "reject"}
        return hypotheses, result.model_copy(update={"set_aside": rejected | dict(result.set_aside)})

    def apply(self, hypotheses: Sequence[Hypothesis], result: Result) -> None:
        for hypothesis in hypotheses:
            self.hypotheses[hypothesis.id] = hypothesis
            self.awaiting_screen[hypothesis.id] = None
            self.living_children += _is_child(hypothesis)
        for review in result.reviews:
            self.hypotheses[review.hypothesis] = self.hypotheses[review.hypothesis].reviewed(review)
            self.review_count += 1
        for id, citations in result.citations.items():
            self.hypotheses[id] = reduce(Hypothesis.citing, citations, self.hypotheses[id])
        for id in (*(hypothesis.id for hypothesis in hypotheses), *result.citations):
            if unjudged(self.hypotheses[id]) and id not in self.set_aside:
                self.awaiting_citations[id] = None
        self._set_aside(result.set_aside)
        for match in result.matches:
            self.tournament.record(match)

    def begin(self, stored: StoredJob) -> None:
        for question in _questions(stored):
            self.tournament.begin(*question)

    def end(self, stored: StoredJob) -> None:
        self._move_on(stored)
        self._abandon_unanswered(stored)

    def _abandon_unanswered(self, stored: StoredJob) -> None:
        for question in _questions(stored):
            self.tournament.abandon(*question)

    def _move_on(self, stored: StoredJob) -> None:
        """A hypothesis whose screen or review failed goes on without it."""
        for id in stored.job.hypotheses:
            if stored.agent == PROXIMITY and id in self.awaiting_screen:
                del self.awaiting_screen[id]
                self.awaiting_review[id] = None
            elif stored.agent == REFLECTION and id in self.awaiting_review:
                self.admit(id)
            elif stored.agent == CITATION and stored.job.key == str(len(self.hypotheses[id].citations)):
                self.awaiting_citations.pop(id, None)

    def admit(self, id: str) -> None:
        self._stop_waiting(id)
        self.tournament.add(id)
        self.set_aside_in_a_row = 0

    def _set_aside(self, reasons: Mapping[str, str]) -> None:
        for id, reason in reasons.items():
            self.living_children -= id not in self.set_aside and _is_child(self.hypotheses[id])
            self.set_aside[id] = reason
            self.set_aside_in_a_row += 1
            self._stop_waiting(id)
            self.awaiting_citations.pop(id, None)
            self.tournament.retire(id)

    def _stop_waiting(self, id: str) -> None:
        self.awaiting_screen.pop(id, None)
        self.awaiting_review.pop(id, None)


def _questions(stored: StoredJob) -> list[tuple[str, str, str]]:
    pairing = pairing_of(stored.job) if stored.agent == RANKING else None
    return [(first, second, pairing.judge) for first, second in pairing.orders] if pairing else []


def _is_child(hypothesis: Hypothesis) -> bool:
    return hypothesis.origin.agent == EVOLUTION
