"""Bradley-Terry ratings fitted to all verdicts at once.

P(first wins) = sigmoid(weight[judge] * (strength[first] - strength[second]) + bias[judge]). Strengths have a normal
prior whose width is estimated from the verdicts, and the posterior is found by expectation propagation. The simpler
fit at the posterior's mode understates the spread, and its intervals miss too often where players differ widely.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, lapack
from scipy.special import expit
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
# The judge, the first and the second.
Question = tuple[str, str, str]

START_ELO = 1200.0
ELO_PER_LOGIT = 400 / math.log(10)
# The prior on the spread of strengths: its centre in logits, and how many hypotheses' worth of evidence it is.
TYPICAL_SPREAD = 1.3
SPREAD_PRIOR_COUNT = 0.5
# A judge that never contradicts itself would otherwise stretch the ratings without end.
WIDEST_SPREAD = 4.0
BIAS_PRIOR_DEVIATION = 1.5
WEIGHT_PRIOR_DEVIATION = 0.5
MOST_ROUNDS = 80
REFIT_ROUNDS = 3
DAMPING = 0.8
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
# A judge has whims about each pair, taken to have this deviation in logits. Left out, they would shrink every rating.
WHIM_DEVIATION = 0.5
# They show in both orders, so the second order is not wholly new.
SECOND_ORDER_WORTH = 0.75
# The mean of sigmoid(x) over a normal x is close to sigmoid(mean / sqrt(1 + this * variance)).
DOUBT_FLATTENS_ODDS = 0.35


class Verdict(Protocol):
    @property
    def first(self) -> str: ...
    @property
    def second(self) -> str: ...
    @property
    def p_first(self) -> float: ...
    @property
    def judge(self) -> str: ...


@dataclass(frozen=True)
class Ratings:
    """Strengths in logits. Arrays follow the order of `players`."""

    players: tuple[str, ...]
    strength: Floats
    covariance: Floats
    spread: float
    bias: Mapping[str, float]
    weight: Mapping[str, float]
    # Each question's normal stand-in for its verdict, as precision and pull, for the next fit to start from.
    sites: Mapping[Question, tuple[float, float]]


@dataclass(frozen=True)
class _Questions:
    """One row for each distinct judge, first and second."""

    keys: list[Question]
    judges: list[str]
    judge: Integers
    first: Integers
    second: Integers
    outcome: Floats
    worth: Floats


def is_odds(p_first: float) -> bool:
    """Not a plain win, loss or tie."""
    return 0 < abs(p_first - 0.5) < 0.499


def distinct_questions(verdicts: Iterable[Verdict]) -> dict[Question, float]:
    """The mean answer to each (judge, first, second), in the order first asked. A repeat is not fresh evidence."""
    answers = defaultdict(list)
    for verdict in verdicts:
        answers[verdict.judge, verdict.first, verdict.second].append(verdict.p_first)
    return {question: math.fsum(values) / len(values) for question, values in answers.items()}


def fit(
    players: Sequence[str], verdicts: Iterable[Verdict], *, start: Ratings | None = None, spread: float | None = None
) -> Ratings:
    """`start` is an earlier fit to improve on in a few quick rounds, and `spread` fixes the prior's width."""
    questions = _tabulate(players, verdicts)
    count = len(players)
    width = spread or (start.spread if start else TYPICAL_SPREAD)
    if not questions.keys:
        return Ratings(tuple(players), np.zeros(count), np.eye(count) * width**2, width, {}, {}, {})
    weight = np.array([start.weight.get(name, 1.0) if start else 1.0 for name in questions.judges])
    sites = np.array([(start.sites if start else {}).get(key, (0.0, 0.0)) for key in questions.keys]).T
    mean = np.zeros(count + len(weight))
    with one_blas_thread():
        for round in range(REFIT_ROUNDS if start else MOST_ROUNDS):
            before, old_width, old_weight = mean, width, weight
            mean, covariance = _posterior(questions, count, sites, weight, width)
            sites += (DAMPING if round else 1) * (_matched_sites(questions, sites, weight, mean, covariance) - sites)
            if round:
                width = spread or _estimate_spread(mean[:count], covariance.diagonal()[:count], width)
                weight = _estimate_weights(questions, mean, covariance, weight)
                if max(abs(width - old_width), *np.abs(weight - old_weight), np.abs(mean - before).max()) < 0.002:
                    break
    return Ratings(
        players=tuple(players),
        strength=mean[:count],
        covariance=covariance[:count, :count],
        spread=old_width,
        bias=dict(zip(questions.judges, mean[count:].tolist(), strict=True)),
        weight=dict(zip(questions.judges, weight.tolist(), strict=True)),
        sites=dict(zip(questions.keys, zip(*sites.tolist(), strict=True), strict=True)),
    )


def with_doubt_about_spread(ratings: Ratings) -> Floats:
    """The covariance, widened because the spread is itself an estimate, and every rating stretches with it."""
    shrinkage = ratings.covariance / ratings.spread**2
    stretch = 2 * (shrinkage * ratings.strength).sum(axis=1)
    information = 2 * (np.sum((np.eye(len(stretch)) - shrinkage) ** 2) + SPREAD_PRIOR_COUNT)
    return np.asarray(ratings.covariance + np.outer(stretch, stretch) / information)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Idle BLAS threads spin, which slows an embedded model far more than they speed up a fit."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _tabulate(players: Sequence[str], verdicts: Iterable[Verdict]) -> _Questions:
    answers = distinct_questions(verdicts)
    keys = sorted(answers)
    position = {player: index for index, player in enumerate(players)}
    judges = sorted({judge for judge, _, _ in keys})
    shared_worth = (1 + SECOND_ORDER_WORTH) / 2
    return _Questions(
        keys=keys,
        judges=judges,
        judge=np.array([judges.index(judge) for judge, _, _ in keys], dtype=np.intp),
        first=np.array([position[first] for _, first, _ in keys], dtype=np.intp),
        second=np.array([position[second] for _, _, second in keys], dtype=np.intp),
        outcome=np.array([answers[key] for key in keys]),
        worth=np.array([shared_worth if (judge, b, a) in answers else 1.0 for judge, a, b in keys]),
    )


def flattening(doubt: Floats | float) -> Floats:
    """How much doubt about a gap pulls the expected verdict towards a half."""
    return np.asarray(1 / np.sqrt(1 + DOUBT_FLATTENS_ODDS * doubt))


def _design(questions: _Questions, count: int, weight: Floats) -> tuple[Integers, Floats]:
    """For each question, the three unknowns in its logit and their factors. The biases follow the strengths."""
    slope = weight[questions.judge]
    columns = np.stack([questions.first, questions.second, count + questions.judge])
    return columns, np.stack([slope, -slope, np.ones_like(slope)])


def _posterior(
    questions: _Questions, count: int, sites: Floats, weight: Floats, spread: float
) -> tuple[Floats, Floats]:
    """The mean and covariance that follow from the prior and the sites."""
    size = count + len(weight)
    columns, factors = _design(questions, count, weight)
    cells = (columns[:, None] * size + columns[None, :]).ravel()
    precision = np.bincount(cells, (factors[:, None] * factors * sites[0]).ravel(), size * size).reshape(size, size)
    precision[np.diag_indices(size)] += np.repeat([spread**-2, BIAS_PRIOR_DEVIATION**-2], [count, len(weight)])
    factor, _ = cho_factor(precision.T, overwrite_a=True, check_finite=False)
    upper = np.triu(lapack.dpotri(factor, overwrite_c=True)[0])
    covariance = upper + np.triu(upper, 1).T
    return covariance @ np.bincount(columns.ravel(), (factors * sites[1]).ravel(), size), covariance


def _matched_sites(questions: _Questions, sites: Floats, weight: Floats, mean: Floats, covariance: Floats) -> Floats:
    """For each question, the site that moves the belief about its logit as the verdict itself would."""
    columns, factors = _design(questions, len(mean) - len(weight), weight)
    centre = (factors * mean[columns]).sum(axis=0)
    variance = (factors[:, None] * factors * covariance[columns[:, None], columns]).sum(axis=(0, 1))
    without = np.stack([1 / variance, centre / variance]) - sites
    logits = without[1] / without[0] + _NODES[:, None] / np.sqrt(without[0])
    seen = logits * flattening(WHIM_DEVIATION**2)
    mass = _NODE_WEIGHTS[:, None] * np.exp(questions.worth * (questions.outcome * seen - np.logaddexp(0, seen)))
    mass /= mass.sum(axis=0)
    centre = (mass * logits).sum(axis=0)
    precision = np.maximum(1 / (mass * (logits - centre) ** 2).sum(axis=0), without[0])
    return np.asarray(np.stack([precision, centre * precision]) - without)


def _estimate_spread(strength: Floats, variance: Floats, spread: float) -> float:
    """MacKay's fixed point for the prior width that makes the verdicts likeliest."""
    determined = np.sum(1 - variance / spread**2)
    squares = strength @ strength + SPREAD_PRIOR_COUNT * TYPICAL_SPREAD**2
    return min(WIDEST_SPREAD, math.sqrt(squares / (determined + SPREAD_PRIOR_COUNT)))


def _estimate_weights(questions: _Questions, estimate: Floats, covariance: Floats, weight: Floats) -> Floats:
    """How closely each judge follows the strengths, against the judge that carries the most evidence."""
    if len(weight) == 1:
        return np.ones(1)
    first, second, judge = questions.first, questions.second, questions.judge
    gap = estimate[first] - estimate[second]
    doubt = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    flat = flattening(weight[judge] ** 2 * doubt)
    chance = expit(flat * (weight[judge] * gap + estimate[-len(weight) :][judge]))
    information = flat * questions.worth * chance * (1 - chance)
    # Without the doubt term, a judge would earn weight for agreeing with strengths that it set itself.
    pull = questions.worth * (questions.outcome - chance) * gap - information * weight[judge] * doubt
    gradient = np.bincount(judge, pull) + (1 - weight) / WEIGHT_PRIOR_DEVIATION**2
    curvature = np.bincount(judge, information * (gap**2 + doubt)) + WEIGHT_PRIOR_DEVIATION**-2
    updated = np.clip(weight + gradient / curvature, 0.01, None)
    reference = np.argmax(updated**2 * np.bincount(judge, questions.worth))
    return np.asarray(updated / updated[reference])
