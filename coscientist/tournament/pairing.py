"""Which match would most reduce doubt about the top of the table."""

import numpy as np
from scipy.special import expit, ndtr

from coscientist.tournament.belief import Belief
from coscientist.tournament.fit import Floats, Integers, flattening

TOP = 5
# Matches outside this many of the most doubtful players are never the best, and scoring them would be slow.
CONTENDERS = 32
# How much more a match between near-identical ideas is worth than one between unrelated ideas.
NEIGHBOUR_BONUS = 0.15
# These were chosen on simulated tournaments with other seeds than the benchmark's.
CUT_WIDTH = 0.75
EARLY_EXTRA_PLACES = 0.8
EARLY_VERDICTS_PER_PLAYER = 4
FIRST_PLACE_STAKE = 0.1


def stakes(belief: Belief, active: Integers, verdicts: int) -> Floats:
    """For each active player, how much it matters to learn its strength.

    That is the density of its belief at the cut below the top places, and to a lesser degree at first place.
    Early on the cut is set lower, so that one unlucky verdict does not bury a strong hypothesis.
    """
    mean, deviation = belief.mean[active], np.sqrt(belief.variance[active])
    earliness = max(0, 1 - verdicts / (EARLY_VERDICTS_PER_PLAYER * len(active)))
    places = min(TOP * (1 + EARLY_EXTRA_PLACES * earliness), max(1, len(active) / 3))

    def density_at_cut(below: float) -> Floats:
        distance = (mean - _cut(mean, deviation, below)) / (CUT_WIDTH * deviation)
        return np.asarray(np.exp(-(distance**2) / 2) / deviation)

    return density_at_cut(places) + FIRST_PLACE_STAKE * density_at_cut(1) + 1e-9


def _cut(mean: Floats, deviation: Floats, places: float) -> float:
    """The strength that `places` players are expected to exceed. It lies well above their present ratings."""
    grid = np.linspace(np.median(mean) - deviation.max(), (mean + 3 * deviation).max(), 16)
    above = ndtr((mean - grid[:, None]) / deviation).sum(axis=1)
    return float(np.interp(-np.log(places), -np.log(above), grid))


def gains(belief: Belief, players: Integers, stake: Floats, worth: Floats) -> Floats:
    """For every pair of `players`, the variance that a match would remove, summed by stake.

    `worth` says how fresh each pair's next verdict would be, from 0 to 1.
    """
    covariance = belief.covariance(players, players)
    doubt = _of_differences(covariance)
    gap = belief.mean[players, None] - belief.mean[players]
    chance = expit(gap * flattening(doubt))
    information = worth * chance * (1 - chance)
    return np.asarray(_of_differences((covariance * stake) @ covariance) * information / (1 + information * doubt))


def _of_differences(matrix: Floats) -> Floats:
    diagonal = matrix.diagonal()
    return np.asarray(diagonal[:, None] + diagonal - 2 * matrix)
