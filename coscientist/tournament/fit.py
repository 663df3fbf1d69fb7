"""Bradley-Terry ratings fitted to all verdicts at once.

P(first wins) = sigmoid(weight[judge] * (strength[first] - strength[second]) + bias[judge]). Strengths have a normal
prior whose width is estimated from the verdicts, and the posterior is the Laplace approximation.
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
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import expit
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

START_ELO = 1200.0
ELO_PER_LOGIT = 400 / math.log(10)
# The prior on the spread of strengths: its centre in logits, and how many hypotheses' worth of evidence it is.
TYPICAL_SPREAD = 1.3
SPREAD_PRIOR_COUNT = 2.0
BIAS_PRIOR_DEVIATION = 1.5
WEIGHT_PRIOR_DEVIATION = 0.5
# A judge's whims about one pair show in both orders, so the second order is only half as new as the first.
SECOND_ORDER_WORTH = 0.5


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


@dataclass(frozen=True)
class _Questions:
    """One row for each distinct judge, first and second."""

    judges: list[str]
    judge: Integers
    first: Integers
    second: Integers
    outcome: Floats
    worth: Floats


def is_odds(p_first: float) -> bool:
    """Not a plain win, loss or tie."""
    return 0 < abs(p_first - 0.5) < 0.499


def distinct_questions(verdicts: Iterable[Verdict]) -> dict[tuple[str, str, str], float]:
    """The mean answer to each (judge, first, second), in the order first asked. A repeat is not fresh evidence."""
    answers = defaultdict(list)
    for verdict in verdicts:
        answers[verdict.judge, verdict.first, verdict.second].append(verdict.p_first)
    return {question: math.fsum(values) / len(values) for question, values in answers.items()}


def fit(
    players: Sequence[str], verdicts: Iterable[Verdict], *, start: Ratings | None = None, spread: float | None = None
) -> Ratings:
    """`start` is an earlier fit to improve on in one quick round, and `spread` fixes the prior's width."""
    questions = _tabulate(players, verdicts)
    count = len(players)
    strength = np.zeros(count)
    if start:
        strength[: len(start.players)] = start.strength
    bias = np.array([start.bias.get(name, 0.0) if start else 0.0 for name in questions.judges])
    weight = np.array([start.weight.get(name, 1.0) if start else 1.0 for name in questions.judges])
    width = spread or (start.spread if start else TYPICAL_SPREAD)
    if not questions.judges:
        return Ratings(tuple(players), strength, np.eye(count) * width**2, width, {}, {})
    estimate = np.concatenate([strength, bias])
    with one_blas_thread():
        for _ in range(1 if start else 30):
            estimate, covariance = _posterior(questions, estimate, weight, width)
            new_width = spread or _estimate_spread(estimate[:count], covariance.diagonal()[:count], width)
            new_weight = _estimate_weights(questions, estimate, covariance, weight)
            change = max(abs(new_width / width - 1), np.abs(new_weight - weight).max())
            width, weight = new_width, new_weight
            if change < 0.003:
                break
    return Ratings(
        players=tuple(players),
        strength=estimate[:count],
        covariance=covariance[:count, :count],
        spread=width,
        bias=dict(zip(questions.judges, estimate[count:].tolist(), strict=True)),
        weight=dict(zip(questions.judges, weight.tolist(), strict=True)),
    )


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
        judges=judges,
        judge=np.array([judges.index(judge) for judge, _, _ in keys], dtype=np.intp),
        first=np.array([position[first] for _, first, _ in keys], dtype=np.intp),
        second=np.array([position[second] for _, _, second in keys], dtype=np.intp),
        outcome=np.array([answers[key] for key in keys]),
        worth=np.array([shared_worth if (judge, b, a) in answers else 1.0 for judge, a, b in keys]),
    )


def _posterior(questions: _Questions, estimate: Floats, weight: Floats, spread: float) -> tuple[Floats, Floats]:
    """Newton's method over the strengths followed by the biases. Returns the mode and its covariance."""
    size = len(estimate)
    count = size - len(weight)
    precision = np.concatenate([np.full(count, spread**-2), np.full(len(weight), BIAS_PRIOR_DEVIATION**-2)])
    slope = weight[questions.judge]
    columns = np.stack([questions.first, questions.second, count + questions.judge])
    design = np.stack([slope, -slope, np.ones_like(slope)])
    cells = (columns[:, None] * size + columns[None, :]).ravel()
    products = design[:, None] * design[None, :]

    def loss(point: Floats) -> float:
        logit = (design * point[columns]).sum(axis=0)
        misfit = np.logaddexp(0, logit) - questions.outcome * logit
        return float(questions.worth @ misfit + precision @ point**2 / 2)

    for _ in range(100):
        chance = expit((design * estimate[columns]).sum(axis=0))
        pull = design * questions.worth * (questions.outcome - chance)
        gradient = np.bincount(columns.ravel(), pull.ravel(), size) - precision * estimate
        information = products * questions.worth * chance * (1 - chance)
        hessian = np.bincount(cells, information.ravel(), size * size).reshape(size, size)
        hessian[np.diag_indices(size)] += precision
        factor = cho_factor(hessian.T, overwrite_a=True, check_finite=False)
        step = cho_solve(factor, gradient, check_finite=False)
        # A full step can overshoot around an unbeaten player.
        while np.abs(step).max() > 0.5 and loss(estimate + step) > loss(estimate):
            step /= 2
        estimate = estimate + step
        if np.abs(step).max() < 0.01:
            break
    upper = np.triu(lapack.dpotri(factor[0], overwrite_c=True)[0])
    return estimate, upper + np.triu(upper, 1).T


def _estimate_spread(strength: Floats, variance: Floats, spread: float) -> float:
    """MacKay's fixed point for the prior width that makes the verdicts likeliest."""
    determined = np.sum(1 - variance / spread**2)
    squares = strength @ strength + SPREAD_PRIOR_COUNT * TYPICAL_SPREAD**2
    return math.sqrt(squares / (determined + SPREAD_PRIOR_COUNT))


def _estimate_weights(questions: _Questions, estimate: Floats, covariance: Floats, weight: Floats) -> Floats:
    """How closely each judge follows the strengths, against the judge that carries the most evidence."""
    if len(weight) == 1:
        return np.ones(1)
    first, second, judge = questions.first, questions.second, questions.judge
    gap = estimate[first] - estimate[second]
    doubt = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    chance = expit(weight[judge] * gap + estimate[-len(weight) :][judge])
    information = questions.worth * chance * (1 - chance)
    # Without the doubt term, a judge would earn weight for agreeing with strengths that it set itself.
    pull = questions.worth * (questions.outcome - chance) * gap - information * weight[judge] * doubt
    gradient = np.bincount(judge, pull) + (1 - weight) / WEIGHT_PRIOR_DEVIATION**2
    curvature = np.bincount(judge, information * (gap**2 + doubt)) + WEIGHT_PRIOR_DEVIATION**-2
    updated = np.clip(weight + gradient / curvature, 0.01, None)
    reference = np.argmax(updated**2 * np.bincount(judge, questions.worth))
    return np.asarray(updated / updated[reference])
