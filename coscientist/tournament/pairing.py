"""Which match would most reduce doubt about the top of the table."""

import numpy as np
from scipy.special import expit

from coscientist.tournament.belief import Belief
from coscientist.tournament.fit import Floats, Integers

TOP = 5
# Matches outside this many of the most doubtful players are never the best, and scoring them would be slow.
CONTENDERS = 32
# How much more a match between near-identical ideas is worth than one between unrelated ideas.
NEIGHBOUR_BONUS = 0.15
P = dict(width=1.0, power=1.0, best=0.15, soft=0.4)


def stakes(belief: Belief, active: Integers) -> Floats:
    """For each active player, how much it matters to learn its strength.

    That is the density of its belief at the cut below the top places, and to a lesser degree at first place.
    """
    mean, deviation = belief.mean[active], np.sqrt(belief.variance[active])
    ordered = np.sort(mean)[::-1]
    places = min(TOP, max(1, len(active) // 3))

    def density_at_cut(below: int) -> Floats:
        cut = (ordered[below - 1] + ordered[below]) / 2
        return np.asarray(np.exp(-(((mean - cut) / deviation / P["width"]) ** 2) / 2) / deviation ** P["power"])

    return density_at_cut(places) + P["best"] * density_at_cut(1) + 1e-9


def gains(belief: Belief, players: Integers, stake: Floats, worth: Floats) -> Floats:
    """For every pair of `players`, the variance that a match would remove, summed by stake.

    `worth` says how fresh each pair's next verdict would be, from 0 to 1.
    """
    covariance = belief.covariance(players, players)
    doubt = _of_differences(covariance)
    gap = belief.mean[players, None] - belief.mean[players]
    chance = expit(gap / np.sqrt(1 + P["soft"] * doubt))
    information = worth * chance * (1 - chance)
    return np.asarray(_of_differences((covariance * stake) @ covariance) * information / (1 + information * doubt))


def _of_differences(matrix: Floats) -> Floats:
    diagonal = matrix.diagonal()
    return np.asarray(diagonal[:, None] + diagonal - 2 * matrix)
