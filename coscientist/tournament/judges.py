"""How far each judge can be relied on."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from coscientist.domain.base import Frozen
from coscientist.tournament.fit import Ratings, Verdict, distinct_questions, is_odds

# A judge that ignores what it reads passes this about one time in forty.
SIGNAL_THRESHOLD = 2.0
FEWEST_FOR_SIGNAL = 12
# With fewer verdicts than this, a sound judge can fail to show its signal, since close matches are chosen on purpose.
FEWEST_FOR_NO_SIGNAL = 250
FEWEST_PER_PLAYER = 5

Answers = dict[tuple[str, str], float]


class JudgeReport(Frozen):
    judge: str
    status: Literal["informative", "without signal", "untested"]
    verdicts: int = Field(description="Distinct questions answered; each order is one.")
    first_wins: float = Field(description="Order bias: the share of verdicts for the one shown first. Fair is 0.5.")
    consistency: float | None = Field(description="Of the pairs judged in both orders, the share with one winner.")
    pairs_in_both_orders: int
    gives_odds: bool = Field(description="Whether its verdicts are probabilities, from which order bias is removed.")
    weight: float = Field(description="How much a verdict counts, against 1 for the judge with the most evidence.")


def assess_judges(verdicts: Sequence[Verdict], ratings: Ratings) -> list[JudgeReport]:
    """`verdicts` must be in the order in which they were given."""
    by_judge: defaultdict[str, Answers] = defaultdict(dict)
    for (judge, first, second), p_first in distinct_questions(verdicts).items():
        by_judge[judge][first, second] = p_first
    return [_assess(judge, answers, ratings.weight.get(judge, 1.0)) for judge, answers in by_judge.items()]


def _assess(judge: str, answers: Answers, weight: float) -> JudgeReport:
    sides = {pair: (p > 0.5) - (p < 0.5) for pair, p in answers.items()}
    agreements = [side == -sides[b, a] for (a, b), side in sides.items() if a < b and (b, a) in sides]
    enough = max(FEWEST_FOR_NO_SIGNAL, FEWEST_PER_PLAYER * len({player for pair in answers for player in pair}))
    status: Literal["informative", "without signal", "untested"] = "untested"
    if len(answers) >= FEWEST_FOR_SIGNAL and signal(answers) > SIGNAL_THRESHOLD:
        status = "informative"
    elif len(answers) >= (FEWEST_FOR_SIGNAL if len(set(answers.values())) == 1 else enough):
        status = "without signal"
    return JudgeReport(
        judge=judge,
        status=status,
        verdicts=len(answers),
        first_wins=(1 + sum(sides.values()) / len(sides)) / 2,
        consistency=sum(agreements) / len(agreements) if agreements else None,
        pairs_in_both_orders=len(agreements),
        gives_odds=sum(map(is_odds, answers.values())) > len(answers) / 2,
        weight=weight,
    )


def signal(answers: Answers) -> float:
    """A z-score for whether the judge's earlier verdicts predict its later ones, order bias aside.

    Each verdict is predicted before it is seen, so the test holds although winners are chosen to play again.
    It has no scale of its own, so it suits odds as well as plain verdicts.
    """
    average = math.fsum(answers.values()) / len(answers)
    deviation = math.sqrt(math.fsum((p - average) ** 2 for p in answers.values()) / len(answers))
    if deviation < 1e-9:
        return 0.0
    rating: defaultdict[str, float] = defaultdict(float)
    variance: defaultdict[str, float] = defaultdict(lambda: 0.3)
    total = squares = 0.0
    for (first, second), p_first in answers.items():
        outcome = (p_first - average) / deviation
        forecast = math.tanh(rating[first] - rating[second])
        total += forecast * outcome
        squares += forecast**2
        noise = 1 + variance[first] + variance[second]
        for player, sign in ((first, 1), (second, -1)):
            rating[player] += sign * (outcome - forecast) * variance[player] / noise
            variance[player] *= 1 - variance[player] / noise
    return total / math.sqrt(squares) if squares else 0.0
