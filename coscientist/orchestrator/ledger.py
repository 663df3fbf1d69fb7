"""The budget while a study runs: what is spent, what is reserved, and about how many calls are left."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from coscientist.domain.budget import Budget, Usage
from coscientist.domain.errors import BudgetSpent
from coscientist.orchestrator.costs import Cost, Duty, Tariff

# Until calls have been seen, one is taken to cost this share of its worst case.
TYPICAL_SHARE_OF_WORST = 0.25
# The last match and the overview cannot overlap, and the overview is long.
CLOSING_CALLS_IN_SERIES = 5
OVERTIME_CALLS = 12
SHORTEST_OVERTIME_SECONDS = 5.0
UNTIMED_CALL_SECONDS = 5.0


class Ledger:
    def __init__(self, budget: Budget, spent: Usage, seconds_before: float, tariff: Tariff) -> None:
        self.budget = budget
        self.spent = spent
        self._limit = Cost.limit(budget)
        self._tariff = tariff
        self._reservations: list[Cost] = []
        self._settled = asyncio.Event()
        self._closed = False
        self._seconds_before = seconds_before
        self._started = time.monotonic()
        self._timed_calls = 0
        self._timed_seconds = 0.0

    @property
    def seconds(self) -> float:
        """Running time over all of the study's runs."""
        return self._seconds_before + time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return (self.budget.minutes or math.inf) * 60 - self.seconds

    @property
    def overtime_is_up(self) -> bool:
        """Past the time limit a run may still close, but not for as long as a server stays down."""
        latency = self._timed_seconds / self._timed_calls if self._timed_calls else UNTIMED_CALL_SECONDS
        overtime = min(-self.seconds_left, time.monotonic() - self._started)
        return overtime > max(SHORTEST_OVERTIME_SECONDS, OVERTIME_CALLS * latency)

    def has_room_for(self, cost: Cost) -> bool:
        return not self.overtime_is_up and (Cost.of(self.spent) + cost).within(self._limit)

    def times_that_fit(self, cost: Cost, beside: Cost) -> float:
        taken = Cost.of(self.spent) + beside
        parts = [(getattr(self._limit, unit), getattr(taken, unit), getattr(cost, unit)) for unit in Cost.__slots__]
        return float(min((limit - used) / each for limit, used, each in parts if each))

    async def wait_for_room(self, worst: Cost, kept_back: Callable[[], Cost]) -> None:
        """Calls in flight nearly always cost less than they reserved, so one that does not fit yet waits for them."""
        while not self._closed:
            if self.has_room_for(sum(self._reservations, worst + kept_back())):
                return
            if not self._reservations:
                break
            await self._settled.wait()
        raise BudgetSpent("The budget has no room for this call.")

    @contextmanager
    def reserved(self, worst: Cost) -> Iterator[None]:
        self._reservations.append(worst)
        try:
            yield
        finally:
            self._reservations.remove(worst)
            self._settled.set()
            self._settled = asyncio.Event()

    def charge(self, usage: Usage, seconds: float) -> None:
        self.spent += usage
        self._timed_calls += usage.calls
        self._timed_seconds += seconds * usage.calls

    async def close(self) -> None:
        """Lets no further call start, and waits for those in flight."""
        self._closed = True
        while self._reservations:
            await self._settled.wait()

    def calls_left(self, slots: int) -> float:
        """How many more calls of the usual size the tightest limit allows, with the overview set aside."""
        spent, verdict = Cost.of(self.spent), self._tariff.of_duty(Duty.PLACE)
        mean = (spent + self._tariff.of_duty(Duty.WRITE) * TYPICAL_SHARE_OF_WORST * 2) * (1 / (spent.calls + 2))
        # The last ordinary call needs room for its worst case, which it will not use.
        taken = spent + self._tariff.of_duty(Duty.OVERVIEW) + verdict
        return min(
            self._limit.calls - spent.calls - 1,
            (self._limit.tokens - taken.tokens) / mean.tokens + 1,
            (self._limit.usd - taken.usd) / mean.usd + 1 if mean.usd else math.inf,
            self._calls_in_time_left(slots),
        )

    def _calls_in_time_left(self, slots: int) -> float:
        if not self._timed_seconds:
            return math.inf if self.seconds_left > 0 else 0
        latency = self._timed_seconds / self._timed_calls
        rate = slots / latency
        if self._timed_calls > 3 * slots:
            rate = min(rate, 1.2 * self._timed_calls / (time.monotonic() - self._started))
        return (self.seconds_left - CLOSING_CALLS_IN_SERIES * latency) * rate
