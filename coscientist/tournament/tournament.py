"""A running tournament: who is in it, what has been played, and what to play next."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from coscientist.tournament import pairing
from coscientist.tournament.belief import Belief
from coscientist.tournament.fit import SECOND_ORDER_WORTH, Floats, Integers, Question, Ratings, Verdict, fit, is_odds

MIN_OPPONENTS = 3
# In a larger pool two opponents are enough: third matches for clear losers would starve the top of the table.
LARGEST_POOL_FOR_MIN_OPPONENTS = 32
# One match in this many is played in both orders, to measure the judge's consistency.
AUDIT_EVERY = 16
FIRST_AUDITS = 3

Similarity = Callable[[Sequence[str]], Floats]


@dataclass(frozen=True)
class Pairing:
    first: str
    second: str
    judge: str
    both_orders: bool

    @property
    def orders(self) -> list[tuple[str, str]]:
        return [(self.first, self.second), (self.second, self.first)][: 1 + self.both_orders]


class Tournament:
    def __init__(self, seed: int = 0) -> None:
        self.players: list[str] = []
        self.verdicts: list[Verdict] = []
        self.played: Counter[str] = Counter()
        self.unplayed: set[str] = set()
        self.belief = Belief(fit([], []))
        self._random = np.random.default_rng(seed)
        self._position: dict[str, int] = {}
        self._active: dict[str, None] = {}
        self._fitted_verdicts = self._fully_fitted_verdicts = 0
        self._in_flight: set[Question] = set()
        # The rest count matches in flight as played.
        self._worth: dict[Question, float] = {}
        self._meetings: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._opponents: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._short_of_opponents: dict[str, None] = {}
        self._times_first: Counter[str] = Counter()
        self._asked: Counter[str] = Counter()
        self._mirrored: Counter[str] = Counter()
        self._softness: Counter[str] = Counter()

    def add(self, player: str) -> None:
        if player not in self._position:
            self._position[player] = len(self.players)
            self.players.append(player)
            self.belief.add_player()
            self.unplayed.add(player)
            self._active[player] = self._short_of_opponents[player] = None

    def retire(self, player: str) -> None:
        """Its verdicts still count for its opponents."""
        self._active.pop(player, None)
        self.unplayed.discard(player)
        self._short_of_opponents.pop(player, None)

    @property
    def active(self) -> Sequence[str]:
        return list(self._active)

    @property
    def size(self) -> int:
        return len(self._active)

    def __contains__(self, player: str) -> bool:
        return player in self._position

    def chance_above(self, player: str, other: str) -> float:
        pair = self._indices([player, other])
        (own, shared), (_, others) = self.belief.covariance(pair, pair)
        return float(ndtr((self.strength(player) - self.strength(other)) / np.sqrt(own + others - 2 * shared)))

    def strength(self, player: str) -> float:
        return float(self.belief.mean[self._position[player]])

    def leaders(self, count: int) -> list[str]:
        """Those who have not played come last."""
        active = self.active
        unplayed = np.array([player in self.unplayed for player in active])
        return [active[i] for i in np.lexsort((-self.belief.mean[self._indices(active)], unplayed))[:count]]

    def missing_opponents(self) -> int:
        """How many more pairings it takes, at most, for everyone to have met enough opponents."""
        return sum(self._shortfalls().values())

    def _shortfalls(self) -> dict[str, int]:
        needed = min(MIN_OPPONENTS - (self.size > LARGEST_POOL_FOR_MIN_OPPONENTS), self.size - 1)
        return {
            player: short for player in self._short_of_opponents if (short := needed - len(self._opponents[player])) > 0
        }

    def has_match(self, player: str) -> bool:
        return bool(self._opponents[player])

    def is_soft(self, judge: str) -> bool:
        """Whether most of the judge's verdicts are odds. Those are much better with both orders."""
        return self._softness[judge] > 0

    def begin(self, first: str, second: str, judge: str) -> None:
        question = (judge, first, second)
        if question in self._worth:
            return
        self._register(question)
        self._in_flight.add(question)
        self.belief.expect(self._position[first], self._position[second], judge, self._worth[question])

    def abandon(self, first: str, second: str, judge: str) -> None:
        """The match gave no verdict. The same question is not asked again, but others take its place."""
        if (judge, first, second) not in self._in_flight:
            return
        self._in_flight.remove((judge, first, second))
        for player, opponent in ((first, second), (second, first)):
            self._opponents[player] -= Counter([opponent])
            if player in self._active and len(self._opponents[player]) < MIN_OPPONENTS:
                self._short_of_opponents[player] = None

    def record(self, verdict: Verdict) -> None:
        question = (verdict.judge, verdict.first, verdict.second)
        self.begin(verdict.first, verdict.second, verdict.judge)
        self._count(verdict)
        if question in self._in_flight:
            self._in_flight.remove(question)
            self._observe(verdict)

    def restore(self, verdicts: Sequence[Verdict]) -> None:
        """Takes in the verdicts of earlier runs with a single fit."""
        for verdict in verdicts:
            if (question := (verdict.judge, verdict.first, verdict.second)) not in self._worth:
                self._register(question)
            self._count(verdict)
        self.refit_in_full()

    def refit_in_full(self) -> None:
        if self._fully_fitted_verdicts != len(self.verdicts):
            self._fully_fitted_verdicts = len(self.verdicts)
            self.adopt(fit(self.players, self.verdicts), len(self.verdicts))

    @property
    def refit_due(self) -> bool:
        return len(self.verdicts) - self._fitted_verdicts >= max(2, len(self.players) // 6)

    def refit_task(self) -> Callable[[], tuple[Ratings, int]]:
        """A refit on a snapshot, which is safe to run in another thread. Hand its result to `adopt`."""
        players, verdicts, start = list(self.players), list(self.verdicts), self.belief.ratings
        return lambda: (fit(players, verdicts, start=start), len(verdicts))

    def adopt(self, ratings: Ratings, verdict_count: int) -> None:
        if verdict_count < self._fitted_verdicts:
            return
        self.belief = Belief(ratings)
        self._fitted_verdicts = verdict_count
        for _ in self.players[len(ratings.players) :]:
            self.belief.add_player()
        since = self.verdicts[verdict_count:]
        for question in [*((v.judge, v.first, v.second) for v in since), *sorted(self._in_flight)]:
            judge, first, second = question
            self.belief.expect(self._position[first], self._position[second], judge, self._worth[question])
        for verdict in since:
            self._observe(verdict)

    def next_pairing(
        self, judges: Sequence[str], *, max_calls: int = 2, similarity: Similarity | None = None
    ) -> Pairing | None:
        """The most telling match that has not been asked, or None. Call `begin` for each order that is sent."""
        if len(self._active) < 2:
            return None
        for judge in sorted(judges, key=self._share_used):
            pair = self._best_pair(judge, similarity)
            if pair is None:
                continue
            first, second = self._order(*pair, judge)
            is_new = (judge, second, first) not in self._worth
            audit_due = self._mirrored[judge] < FIRST_AUDITS + self._asked[judge] // AUDIT_EVERY
            return Pairing(first, second, judge, is_new and max_calls > 1 and (audit_due or self.is_soft(judge)))
        return None

    def _share_used(self, judge: str) -> float:
        # Even the weakest judge keeps a few matches, or its weight could never recover.
        return self._asked[judge] / max(0.15, self.belief.ratings.weight.get(judge, 1.0) ** 2)

    def _best_pair(self, judge: str, similarity: Similarity | None) -> tuple[str, str] | None:
        active = self.active
        stake = pairing.stakes(self.belief, self._indices(active), len(self.verdicts))
        priority = stake * self.belief.variance[self._indices(active)]
        contenders = {active[i]: stake[i] for i in np.argsort(-priority)[: pairing.CONTENDERS]}
        shortfalls = self._shortfalls()
        worst = max(shortfalls.values(), default=0)
        fewest = [player for player, short in shortfalls.items() if short == worst][: pairing.CONTENDERS]
        for player in fewest:
            contenders[player] = stake[active.index(player)]
        names = list(contenders)
        worth = self._freshness(names, judge)
        gain = pairing.gains(self.belief, self._indices(names), np.array(list(contenders.values())), worth)
        gain *= 1 + 1e-6 * self._random.random(gain.shape)
        if similarity:
            gain *= 1 + pairing.NEIGHBOUR_BONUS * np.clip(similarity(names), 0, 1)
        placing = gain * (worth == 1) * np.array([name in fewest for name in names])[:, None]
        for candidates in (placing, gain):
            row, column = np.unravel_index(np.argmax(candidates), candidates.shape)
            if candidates[row, column] > 0:
                return names[row], names[column]
        return None

    def _freshness(self, names: Sequence[str], judge: str) -> Floats:
        place = {name: index for index, name in enumerate(names)}
        worth = 1 - np.eye(len(names))
        for name, row in place.items():
            meetings = self._meetings[judge, name]
            for opponent in meetings.keys() & place.keys():
                worth[row, place[opponent]] = SECOND_ORDER_WORTH if meetings[opponent] == 1 else 0
        return worth

    def _order(self, one: str, other: str, judge: str) -> tuple[str, str]:
        """The order not yet asked, or else the one that evens out how often each has been shown first."""
        if (judge, one, other) in self._worth:
            return other, one
        if (judge, other, one) in self._worth:
            return one, other
        lead = self._times_first[one] - self._times_first[other] + self._random.random() - 0.5
        return (one, other) if lead < 0 else (other, one)

    def _register(self, question: Question) -> None:
        judge, first, second = question
        is_mirror = (judge, second, first) in self._worth
        self._worth[question] = SECOND_ORDER_WORTH if is_mirror else 1.0
        self._asked[judge] += 1
        self._mirrored[judge] += is_mirror
        for player, opponent, lead in ((first, second, 1), (second, first, -1)):
            self._times_first[player] += lead
            self._meetings[judge, player][opponent] += 1
            self._opponents[player][opponent] += 1
            if len(self._opponents[player]) >= MIN_OPPONENTS:
                self._short_of_opponents.pop(player, None)

    def _count(self, verdict: Verdict) -> None:
        self.verdicts.append(verdict)
        self.played.update((verdict.first, verdict.second))
        self.unplayed -= {verdict.first, verdict.second}
        self._softness[verdict.judge] += 1 if is_odds(verdict.p_first) else -1

    def _observe(self, verdict: Verdict) -> None:
        first, second = self._position[verdict.first], self._position[verdict.second]
        worth = self._worth[verdict.judge, verdict.first, verdict.second]
        self.belief.observe(first, second, verdict.judge, verdict.p_first, worth)

    def _indices(self, players: Sequence[str]) -> Integers:
        return np.array([self._position[player] for player in players], dtype=np.intp)
