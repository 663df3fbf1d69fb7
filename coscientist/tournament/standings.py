"""From a fit to a table: Elo, its 90% interval, and the chance of being the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from coscientist.tournament.fit import (
    ELO_PER_LOGIT,
    START_ELO,
    Floats,
    Ratings,
    one_blas_thread,
    with_doubt_about_spread,
)

Z_90 = 1.6449
SAMPLES = 4000
# Players beyond this many have no chance of being the best that sampling could show.
MOST_SAMPLED = 300


@dataclass(frozen=True)
class Standing:
    player: str
    elo: float
    elo_low: float
    elo_high: float
    p_best: float
    # The chance that the judges prefer it to the player ranked first.
    p_above_leader: float

    def figures(self) -> dict[str, float]:
        elos = {"elo": self.elo, "elo_low": self.elo_low, "elo_high": self.elo_high}
        return {name: round(value, 1) for name, value in elos.items()} | {"p_best": self.p_best}


def to_elo(strength: float) -> float:
    return START_ELO + ELO_PER_LOGIT * strength


def standings(ratings: Ratings, players: Sequence[str]) -> list[Standing]:
    """`players`, best first. Intervals are for the distance from the pool's mean, which is what verdicts can show."""
    if not players:
        return []
    position = {player: index for index, player in enumerate(ratings.players)}
    rows = np.array(sorted(position[player] for player in players))
    rows = rows[np.argsort(-ratings.strength[rows].round(9), kind="stable")]
    full = with_doubt_about_spread(ratings)
    mean = ratings.strength[rows]
    deviation = np.sqrt(full.diagonal() - 2 * full.mean(axis=1) + full.mean())[rows]
    leader, rest = rows[0], rows[1:]
    doubt = full[leader, leader] + full[rest, rest] - 2 * full[leader, rest]
    above_leader = [0.0, *ndtr((mean[1:] - mean[0]) / np.sqrt(doubt))]
    hopeful = np.sort(np.argsort(-(mean + 3 * deviation))[:MOST_SAMPLED])
    p_best = np.zeros(len(rows))
    p_best[hopeful] = _chance_of_best(mean[hopeful], full[np.ix_(rows[hopeful], rows[hopeful])])
    return [
        Standing(
            player=ratings.players[row],
            elo=to_elo(float(mean[place])),
            elo_low=to_elo(float(mean[place] - Z_90 * deviation[place])),
            elo_high=to_elo(float(mean[place] + Z_90 * deviation[place])),
            p_best=float(p_best[place]),
            p_above_leader=float(above_leader[place]),
        )
        for place, row in enumerate(rows)
    ]


def _chance_of_best(mean: Floats, covariance: Floats) -> Floats:
    # A fixed seed, so that the same study always exports the same figures.
    noise = np.random.default_rng(0).standard_normal((SAMPLES // 2, len(mean)))
    with one_blas_thread():
        draws = noise @ np.linalg.cholesky(covariance).T
    winners = np.argmax(mean + np.vstack([draws, -draws]), axis=1)
    return np.bincount(winners, minlength=len(mean)) / SAMPLES
