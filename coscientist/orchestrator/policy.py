"""What the supervisor does next: a pure function of the study's statistics."""

import math
from dataclasses import dataclass

from coscientist.domain.contract import (
    CITATION,
    EVOLUTION,
    GENERATION,
    META_REVIEW,
    PROXIMITY,
    RANKING,
    REFLECTION,
    RESEARCH,
    SUPERVISOR,
)
from coscientist.domain.settings import StopReason
from coscientist.tournament.tournament import MIN_OPPONENTS

# Hypotheses set aside in a row before writing more is pointless.
FRUITLESS_LIMIT = 8
TRIES_FOR_A_FIRST_CHILD = 3
LARGEST_GENERATION_SHARE = 2 / 3
# While hypotheses are still being written, this share of their matches is played. The rest sorts out the final table.
MATCHES_UP_FRONT = 0.45
# With the pool complete, matches go on until the ranking settles or this many times the usual number are played.
OVERTIME = 4
# Research starts only in a budget with room for a few ranked hypotheses, and then takes a twelfth of the rest.
CALLS_BEFORE_RESEARCH = 24
CALLS_FOR_EACH_SUBAGENT = 12
MOST_SUBAGENTS = 5


@dataclass(frozen=True)
class Payoff:
    """How many jobs were started, how many of those can be judged by now, and how many paid off."""

    started: int = 0
    judged: int = 0
    paid_off: int = 0

    @property
    def rate(self) -> float:
        """Starts at a quarter, which is the chance of landing in the top quarter."""
        return (self.paid_off + 1) / (self.judged + 4)


@dataclass(frozen=True)
class Statistics:
    """Counts include the work in flight unless they say otherwise."""

    slots: int
    running: int
    # Calls of the usual size that the budget still allows.
    calls_left: float
    hypothesis_limit: int | None
    verdicts_per_hypothesis: float
    calls_per_match: int
    has_plan: bool
    written: int
    # Not set aside.
    alive: int
    living_children: int
    # Reviewed, and in the tournament.
    active: int
    # With the citation checks and the research that are owed.
    reviews_to_start: int
    verdicts: int
    finished_verdicts: int
    missing_opponents: int
    critiques_started: int
    critiques_ended: int
    reviews_since_critique: int
    set_aside_in_a_row: int
    settled: bool
    # A hypothesis pays off by reaching the top quarter, and a second review by changing the verdict.
    generation: Payoff
    evolution: Payoff
    second_review: Payoff
    can_evolve: bool = True
    can_review_twice: bool = True
    has_sources: bool = False
    # For checking its citations and for choosing tools.
    extra_calls_per_hypothesis: int = 0


@dataclass(frozen=True)
class Decision:
    # Whom to ask for a job, most wanted first.
    agents: tuple[str, ...]
    review_depth: int = 0
    # Why the run stops, if none of them has a job and nothing is running.
    stop_reason: StopReason = "budget"


def decide(stats: Statistics) -> Decision:
    if not stats.has_plan:
        return Decision((SUPERVISOR, RESEARCH) if stats.has_sources else (SUPERVISOR,))
    to_write = _left_to_write(stats)
    first_wave = _first_wave(stats, to_write)
    agents = [PROXIMITY, REFLECTION]
    if stats.has_sources:
        # Generation starts first, and a briefing is of use only while there is more to write.
        agents += [CITATION, RESEARCH] if stats.generation.started and to_write else [CITATION]
    if _critique_due(stats, to_write, first_wave):
        agents.append(META_REVIEW)
    writers = _writers(stats, to_write, first_wave)
    matches = [RANKING] if _wants_matches(stats) else []
    matches_are_ahead = stats.verdicts >= MATCHES_UP_FRONT * _verdicts_due(stats) and not stats.missing_opponents
    writing_first = matches_are_ahead or stats.generation.started < first_wave
    agents += writers + matches if writing_first else matches + writers
    if not stats.running and not _pool_is_complete(stats):
        agents += _last_resorts(stats)
    return Decision(tuple(dict.fromkeys(agents)), _review_depth(stats), _stop_reason(stats))


def research_room(calls_left: float) -> int:
    return int(max(0, min(MOST_SUBAGENTS, (calls_left - CALLS_BEFORE_RESEARCH) / CALLS_FOR_EACH_SUBAGENT)))


def _last_resorts(stats: Statistics) -> list[str]:
    """What to try before stopping, when the usual order has nothing to offer or nothing that the budget admits."""
    agents = []
    if stats.active and _needs_first_child(stats):
        agents += [EVOLUTION] if stats.critiques_started else [META_REVIEW, EVOLUTION]
    # A small pool runs out of matches before it runs out of budget.
    if stats.alive < 2 or _spare_calls(stats) >= _calls_before_matches(stats) + _placing_calls(stats):
        agents.append(GENERATION)
    return agents


def _pool_is_complete(stats: Statistics) -> bool:
    at_limit = stats.written >= (stats.hypothesis_limit or math.inf) and stats.alive >= 2
    return at_limit or stats.set_aside_in_a_row >= FRUITLESS_LIMIT


def _verdicts_due(stats: Statistics) -> float:
    """A settled table needs fewer matches, which frees calls for new ideas."""
    each = stats.verdicts_per_hypothesis * (0.8 if stats.settled else 1)
    return min(each * stats.alive, stats.alive * (stats.alive - 1))


def _calls_before_matches(stats: Statistics) -> int:
    return 2 + stats.extra_calls_per_hypothesis


def _placing_calls(stats: Statistics) -> float:
    return min(MIN_OPPONENTS, stats.alive) * stats.calls_per_match


def _spare_calls(stats: Statistics) -> float:
    """What is left once every living hypothesis has been reviewed and has met enough opponents."""
    opponents = stats.missing_opponents + min(MIN_OPPONENTS, stats.alive - 1) * (stats.alive - stats.active)
    # In a fresh pool every match places two at once.
    placing = opponents * stats.calls_per_match * (1 if stats.finished_verdicts else 0.5)
    return stats.calls_left - stats.reviews_to_start - placing - (not stats.critiques_started)


def _left_to_write(stats: Statistics) -> int:
    if _pool_is_complete(stats):
        return 0
    if stats.hypothesis_limit:
        affordable = _spare_calls(stats) / (_calls_before_matches(stats) + MIN_OPPONENTS * stats.calls_per_match / 2)
        wanted = min(affordable, stats.hypothesis_limit - stats.written)
    else:
        after_matches = stats.calls_left - stats.reviews_to_start - max(0, _verdicts_due(stats) - stats.verdicts)
        wanted = min(after_matches, _spare_calls(stats), 1e6) / (
            _calls_before_matches(stats) + stats.verdicts_per_hypothesis
        )
    return int(max(wanted, 2 - stats.alive, _needs_first_child(stats)))


def _needs_first_child(stats: Statistics) -> bool:
    return stats.can_evolve and not stats.living_children and stats.evolution.started < TRIES_FOR_A_FIRST_CHILD


def _first_wave(stats: Statistics, to_write: int) -> int:
    """How many hypotheses are generated before anything else is written."""
    total = stats.written + to_write
    return max(1, min(round(total * LARGEST_GENERATION_SHARE), total - 1, max(8, stats.slots)))


def _writers(stats: Statistics, to_write: int, first_wave: int) -> list[str]:
    if not to_write:
        return []
    if not stats.can_evolve or not stats.alive or stats.generation.started < first_wave:
        return [GENERATION]
    has_parents = stats.active and stats.critiques_ended and stats.finished_verdicts >= stats.active - 1
    evolution = [EVOLUTION] if has_parents or (stats.active and not stats.running) else []
    share = min(0.8, max(0.2, stats.evolution.rate / (stats.evolution.rate + stats.generation.rate)))
    after_first_wave = stats.generation.started - first_wave + stats.evolution.started + 1
    if not (_needs_first_child(stats) or stats.evolution.started < share * (after_first_wave + 1)):
        return [GENERATION]
    # While evolution waits for ranked parents, generation may fill the slots but not take its places.
    has_room = stats.generation.started + 1 <= (stats.written + to_write) * LARGEST_GENERATION_SHARE
    return evolution or ([GENERATION] if has_room else [])


def _wants_matches(stats: Statistics) -> bool:
    if stats.active < stats.alive and stats.active <= MIN_OPPONENTS and stats.running:
        # The first few to be reviewed would use up their matches on each other.
        return False
    if stats.missing_opponents:
        return True
    if _pool_is_complete(stats):
        return stats.verdicts < (1 if stats.settled else OVERTIME) * stats.verdicts_per_hypothesis * stats.alive
    return _spare_calls(stats) >= 1


def _critique_due(stats: Statistics, to_write: int, first_wave: int) -> bool:
    if stats.critiques_started > stats.critiques_ended or not stats.active:
        return False
    if not stats.critiques_started:
        return stats.active >= min(4, first_wave) or (stats.active == stats.alive and stats.written >= first_wave)
    return to_write > 1 and stats.reviews_since_critique >= max(8, stats.written // 5)


def _review_depth(stats: Statistics) -> int:
    """The more often a second review changes a verdict, the further down the table they go."""
    worthwhile = stats.second_review.rate * stats.active * 0.75
    has_leaders = stats.critiques_ended and stats.finished_verdicts >= 2 * stats.active
    if not (stats.can_review_twice and has_leaders and _spare_calls(stats) >= 2):
        return 0
    return math.ceil(min(worthwhile, 12 * stats.second_review.rate)) if stats.second_review.started < worthwhile else 0


def _stop_reason(stats: Statistics) -> StopReason:
    if not _pool_is_complete(stats) or (stats.calls_left < 1 and not stats.settled):
        return "budget"
    return "settled" if stats.settled and stats.set_aside_in_a_row < FRUITLESS_LIMIT else "no_progress"
