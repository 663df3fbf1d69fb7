"""A running study as agents and the policy see it."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence

from coscientist.agents.meta_review import CRITIQUE_JOB
from coscientist.agents.ranking import DEBATE_JOB, match_job
from coscientist.agents.reflection import SECOND_REVIEW
from coscientist.agents.research import SUBAGENT_JOB
from coscientist.domain.contract import (
    CITATION,
    EVOLUTION,
    GENERATION,
    META_REVIEW,
    RANKING,
    REFLECTION,
    RESEARCH,
    SUPERVISOR,
    WRITERS,
    Job,
)
from coscientist.domain.records import RESEARCH_TASK, Hypothesis
from coscientist.orchestrator.board import Board
from coscientist.orchestrator.context import Services
from coscientist.orchestrator.policy import Payoff, Statistics, research_room
from coscientist.orchestrator.toolbox import BUILT_IN_USERS
from coscientist.tournament.pairing import TOP
from coscientist.tournament.tournament import MIN_OPPONENTS

DEBATING_LEADERS = 4
# A debate costs five calls, so debates are held to this share of the tournament's.
DEBATE_SHARE = 0.15
CLEAR_LEAD = 0.9


class LiveState:
    """It is the `StudyState` that agents schedule from."""

    def __init__(self, services: Services, board: Board, hypothesis_limit: int | None) -> None:
        self.goal = services.goal
        self.closing = False
        self.judges = list(services.roster.judges)
        self.review_depth = 0
        self.calls_left = 0.0
        # How many verdicts the budget could still take at their worst.
        self.room_for_verdicts = 0.0
        self._services = services
        self._pool = services.pool
        self._board = board
        self._hypothesis_limit = hypothesis_limit
        self._reviews_at_critique = self._pool.review_count
        self._has_sources = services.sources.has_literature or services.sources.has_data
        self._tool_calls_per_hypothesis = sum(bool(services.toolbox.of(agent)) for agent in (GENERATION, REFLECTION))
        self._podium: list[str] = []
        self._podium_since = 0
        self._settled = False
        self._judged: Counter[str] = Counter()
        self._paid_off: Counter[str] = Counter()
        self.take_stock()

    @property
    def hypotheses(self) -> Mapping[str, Hypothesis]:
        return self._pool.hypotheses

    @property
    def awaiting_screen(self) -> Iterable[str]:
        return self._pool.awaiting_screen.keys()

    @property
    def awaiting_review(self) -> Iterable[str]:
        return self._pool.awaiting_review.keys()

    @property
    def awaiting_citations(self) -> Iterable[str]:
        return (id for id in self._pool.awaiting_citations if id in self._pool.tournament)

    @property
    def has_literature(self) -> bool:
        return self._services.sources.has_literature

    @property
    def research_room(self) -> int:
        return research_room(self.calls_left) if self.has_literature else 0

    def leaders(self, count: int) -> Sequence[Hypothesis]:
        return self._pool.leaders(count) if count else ()

    def notes(self, kind: str) -> Sequence[str]:
        return self._pool.notes(kind)

    def jobs(self, agent: str) -> Sequence[Job]:
        return self._board.given[agent]

    def next_match(self) -> Job | None:
        roster = self._services.roster
        pairing = self._pool.tournament.next_pairing(
            self.judges,
            max_calls=int(min(self.calls_left, self.room_for_verdicts, 2)),
            similarity=self._services.neighbours.similarity,
        )
        if pairing is None:
            return None
        turns = roster.models[pairing.judge].profile.debate_turns
        debating = not pairing.both_orders and self._deserves_debate(pairing.first, pairing.second, turns)
        reviews = {id: len(self.hypotheses[id].reviews) for id in (pairing.first, pairing.second)}
        return match_job(pairing, turns if debating else 0, reviews)

    def with_tool_choice(self, agent: str, job: Job) -> Job:
        """A built-in agent that has tools spends one more call on choosing among them."""
        chooses = agent in BUILT_IN_USERS and self._services.toolbox.of(agent)
        return job.model_copy(update={"calls": job.calls + 1}) if chooses else job

    def note_critique(self) -> None:
        self._reviews_at_critique = self._pool.review_count

    def take_stock(self) -> None:
        """Works out what is paying off and whether the top has settled. It follows each refit."""
        pool, tournament = self._pool, self._pool.tournament
        table = [id for id in tournament.leaders(len(pool.hypotheses)) if tournament.played[id]]
        self._judged = Counter(pool.hypotheses[id].origin.agent for id in (*table, *pool.set_aside))
        self._paid_off = Counter(pool.hypotheses[id].origin.agent for id in table[: (len(table) + 3) // 4])
        for reviews in (hypothesis.reviews for hypothesis in pool.hypotheses.values()):
            for review in reviews[1:]:
                self._judged[review.kind] += 1
                self._paid_off[review.kind] += review.verdict != reviews[0].verdict
        verdicts = len(tournament.verdicts)
        if table[:1] != self._podium[:1] or len(set(table[:TOP]) - set(self._podium)) > 1:
            self._podium, self._podium_since = table[:TOP], verdicts
        steady = verdicts - self._podium_since >= max(12, len(table))
        self._settled = len(table) > 1 and (steady or tournament.chance_above(table[0], table[1]) >= CLEAR_LEAD)

    def statistics(self, slots: int, running: int, benched: Container[str]) -> Statistics:
        pool, board, roster = self._pool, self._board, self._services.roster
        tournament = pool.tournament
        writing = sum(board.open_for(agent) for agent in WRITERS)
        waiting = len(pool.awaiting_screen) + len(pool.awaiting_review)
        under_review = sum(
            id in pool.awaiting_review for s in board.open.values() if s.agent == REFLECTION for id in s.job.hypotheses
        )
        calls_per_review = 1 + bool(self._services.toolbox.of(REFLECTION))
        judge = self.judges[0]
        profile = roster.models[judge].profile
        critiques = (META_REVIEW, CRITIQUE_JOB)
        return Statistics(
            slots=slots,
            running=running,
            calls_left=self.calls_left,
            hypothesis_limit=self._hypothesis_limit,
            verdicts_per_hypothesis=profile.verdicts_per_hypothesis,
            calls_per_match=2 if tournament.is_soft(judge) or not profile.reasons_well else 1,
            has_plan=bool(board.ended[SUPERVISOR]),
            written=len(pool.hypotheses) + writing,
            alive=len(pool.hypotheses) - len(pool.set_aside) + writing,
            living_children=pool.living_children + board.open_for(EVOLUTION),
            active=tournament.size,
            reviews_to_start=(writing + waiting - under_review) * calls_per_review
            + self._evidence_calls_to_start(writing, benched),
            verdicts=board.calls[RANKING],
            finished_verdicts=len(tournament.verdicts),
            missing_opponents=tournament.missing_opponents(),
            critiques_started=board.started[critiques],
            critiques_ended=board.ended[critiques],
            reviews_since_critique=pool.review_count - self._reviews_at_critique,
            set_aside_in_a_row=pool.set_aside_in_a_row,
            settled=self._settled,
            generation=self._payoff(GENERATION, board.started[GENERATION]),
            evolution=self._payoff(EVOLUTION, board.started[EVOLUTION]),
            second_review=self._payoff(SECOND_REVIEW, board.started[REFLECTION, SECOND_REVIEW]),
            can_evolve=EVOLUTION not in benched,
            can_review_twice=roster.info_for(REFLECTION).profile.reasons_well,
            has_sources=self._has_sources,
            extra_calls_per_hypothesis=self._has_sources + self._tool_calls_per_hypothesis,
        )

    def _evidence_calls_to_start(self, writing: int, benched: Container[str]) -> int:
        if not self._has_sources:
            return 0
        board = self._board
        checks = writing + len(self._pool.awaiting_citations) - board.open_for(CITATION)
        subagents = len(self._pool.notes(RESEARCH_TASK)) - board.started[RESEARCH, SUBAGENT_JOB]
        return max(0, checks) * (CITATION not in benched) + max(0, subagents)

    def _payoff(self, name: str, started: int) -> Payoff:
        return Payoff(started, self._judged[name], self._paid_off[name])

    def _deserves_debate(self, first: str, second: str, turns: int) -> bool:
        tournament, calls = self._pool.tournament, turns + 1
        debate_calls = (self._board.started[RANKING, DEBATE_JOB] + 0.5) * calls
        # Its turns come one after another, so one that starts late would leave the other slots idle.
        has_time = self.calls_left >= calls * (1 + self._services.roster.concurrency / 4)
        return bool(
            turns
            and has_time
            and self.room_for_verdicts >= calls
            and debate_calls <= DEBATE_SHARE * self._board.calls[RANKING]
            and min(tournament.played[first], tournament.played[second]) >= MIN_OPPONENTS
            and {first, second} <= set(tournament.leaders(DEBATING_LEADERS))
        )
