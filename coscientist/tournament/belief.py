"""The last fit, kept current between refits at a cost that does not grow with the square of the pool."""

import numpy as np
from scipy.special import expit

from coscientist.tournament.fit import Floats, Integers, Ratings, flattening


class Belief:
    """A normal belief about the strengths. Its covariance is the fit's, less one rank-one term for each match since."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.mean = ratings.strength.copy()
        self.variance = ratings.covariance.diagonal().copy()
        self._terms = np.zeros((0, len(self.mean)))

    def add_player(self) -> None:
        self.mean = np.append(self.mean, 0.0)
        self.variance = np.append(self.variance, self.ratings.spread**2)
        self._terms = np.hstack([self._terms, np.zeros((len(self._terms), 1))])

    def covariance(self, rows: Integers, columns: Integers) -> Floats:
        fitted = len(self.ratings.players)
        block = (rows[:, None] == columns) * self.ratings.spread**2
        old_rows, old_columns = rows < fitted, columns < fitted
        block[np.ix_(old_rows, old_columns)] = self.ratings.covariance[np.ix_(rows[old_rows], columns[old_columns])]
        return np.asarray(block - self._terms[:, rows].T @ self._terms[:, columns])

    def expect(self, first: int, second: int, judge: str, worth: float) -> None:
        """A match in flight narrows the belief whoever wins, so it counts before its verdict is in."""
        direction = self._direction(first, second)
        doubt = direction[first] - direction[second]
        chance = self._chance(first, second, judge, doubt)
        information = worth * self._weight(judge) ** 2 * flattening(doubt) * chance * (1 - chance)
        term = direction * np.sqrt(information / (1 + information * doubt))
        self._terms = np.vstack([self._terms, term])
        self.variance -= term**2

    def observe(self, first: int, second: int, judge: str, p_first: float, worth: float) -> None:
        """Moves the mean by one Newton step. `expect` must have been called for this match."""
        direction = self._direction(first, second)
        surprise = p_first - self._chance(first, second, judge, direction[first] - direction[second])
        self.mean += direction * worth * self._weight(judge) * surprise

    def _weight(self, judge: str) -> float:
        return self.ratings.weight.get(judge, 1.0)

    def _chance(self, first: int, second: int, judge: str, doubt: float) -> float:
        gap = self.mean[first] - self.mean[second]
        return float(expit(flattening(doubt) * (self._weight(judge) * gap + self.ratings.bias.get(judge, 0.0))))

    def _direction(self, first: int, second: int) -> Floats:
        pair = self.covariance(np.array([first, second]), np.arange(len(self.mean)))
        return np.asarray(pair[0] - pair[1])
