"""Judges with known truths, and two ways to run a tournament on them: ours, and random pairs with plain Elo."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from coscientist.domain.records import Match
from coscientist.tournament.fit import Floats, fit
from coscientist.tournament.tournament import Tournament

JUDGE = "judge"
IN_FLIGHT = 8
ELO_K = 32


@dataclass(frozen=True)
class World:
    truth: Floats
    # The verdict on two players by index: 1 if the first wins, 0 if the second does, 0.5 for a tie.
    judge: Callable[[int, int], float]


def simulated(seed: int, size: int = 48, deviation: float = 1.2, skill: float = 1.0, bias: float = 0.6) -> World:
    """Each pair also has a fixed error of deviation 0.5, which asking again does not average away."""
    random = np.random.default_rng([seed, 1])
    quality = random.normal(0, deviation, size)
    error = np.triu(random.normal(0, 0.5, (size, size)), 1)
    chance = expit(skill * (quality[:, None] - quality + error - error.T) + bias)
    return World(quality, lambda first, second: float(random.random() < chance[first, second]))


def crowd_votes(data: Path) -> Callable[[int], World]:
    """UKPConvArg: a call draws one of the pair's recorded votes. The truth is each argument's share of its votes."""
    groups = defaultdict(list)
    for line in (data / "pairwise_ukpconvarg/judgments.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        groups[row["group"]].append(row)
    tables = []
    for rows in groups.values():
        index = {id: i for i, id in enumerate(sorted({row[side] for row in rows for side in ("first", "second")}))}
        votes: dict[tuple[int, int], list[float]] = {}
        for row in rows:
            first, second = index[row["first"]], index[row["second"]]
            votes[first, second] = np.repeat([1.0, 0.0, 0.5], row["votes"]).tolist()
            votes[second, first] = [1 - vote for vote in votes[first, second]]
        truth = [np.mean([np.mean(v) for (a, _), v in votes.items() if a == i and v]) for i in index.values()]
        tables.append((np.array(truth), votes))

    def world(seed: int) -> World:
        truth, votes = tables[seed % len(tables)]
        random = np.random.default_rng([seed, 1])
        return World(truth, lambda first, second: float(random.choice(votes.get((first, second)) or [0.5])))

    return world


def play(world: World, calls: Sequence[int], seed: int) -> Iterator[Tournament]:
    """Drives the product's own tournament as the supervisor does, and yields it after each number of calls."""
    tournament = Tournament(seed)
    for player in range(len(world.truth)):
        tournament.add(str(player))
    in_flight: deque[tuple[str, str]] = deque()
    sent = 0
    for limit in calls:
        while True:
            while (
                len(in_flight) < IN_FLIGHT
                and sent < limit
                and (pairing := tournament.next_pairing([JUDGE], max_calls=limit - sent))
            ):
                for first, second in pairing.orders:
                    tournament.begin(first, second, JUDGE)
                    in_flight.append((first, second))
                    sent += 1
            if not in_flight:
                break
            first, second = in_flight.popleft()
            tournament.record(
                Match(first=first, second=second, p_first=world.judge(int(first), int(second)), judge=JUDGE)
            )
            if tournament.refit_due:
                tournament.adopt(*tournament.refit_task()())
        yield tournament


def active_recall(world: World, multiples: Sequence[int], seed: int) -> list[float]:
    calls = [multiple * len(world.truth) for multiple in multiples]
    return [recall(world, fit(t.players, t.verdicts).strength) for t in play(world, calls, seed)]


def random_elo_recall(world: World, multiples: Sequence[int], seed: int) -> list[float]:
    random, size = np.random.default_rng([seed, 2]), len(world.truth)
    elo = 1200 + random.random(size) * 1e-6
    recalls = []
    for call in range(1, max(multiples) * size + 1):
        first, second = random.choice(size, 2, replace=False)
        change = ELO_K * (world.judge(first, second) - 1 / (1 + 10 ** ((elo[second] - elo[first]) / 400)))
        elo[first] += change
        elo[second] -= change
        if call % size == 0 and call // size in multiples:
            recalls.append(recall(world, elo))
    return recalls


def recall(world: World, scores: Floats) -> float:
    return len(set(np.argsort(-scores)[:5]) & set(np.argsort(-world.truth)[:5])) / 5
