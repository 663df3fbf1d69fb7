"""The one retry policy: backoff, Retry-After, concurrency that adapts to 429s, and one probe at a time in an outage."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from coscientist.domain.errors import RunError
from coscientist.domain.model import ModelInfo, Outcome, ProviderError, Reply
from coscientist.models.roster import near_models

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 8.0
# Outside an outage. A lost call may have been billed, so it gets fewer tries.
ATTEMPTS = {Outcome.RATE_LIMITED: 30, Outcome.UNAVAILABLE: 9, Outcome.UNREACHABLE: 9, Outcome.LOST: 3}
FAILURES_THAT_MEAN_OUTAGE = 4
# How long a model may give nothing but failures before the run stops. One that has never answered gets less.
PATIENCE_SECONDS = 300.0
PATIENCE_BEFORE_FIRST_REPLY = {Outcome.UNREACHABLE: 3.0, Outcome.UNAVAILABLE: 20.0, Outcome.LOST: 20.0}


class ModelFault(RunError):
    """A failure that no retry can cure. It stops the run at once."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


class Gate:
    """Every attempt on one model passes through its gate."""

    def __init__(self, info: ModelInfo, concurrency: int, notify: Callable[[str], None]) -> None:
        self.fault: ModelFault | None = None
        self._info = info
        self._most = concurrency
        self._limit = float(concurrency)
        self._notify = notify
        self._in_flight = 0
        self._changed = asyncio.Event()
        self._not_before = self._last_cut = 0.0
        self._has_answered = False
        self._failing_since: float | None = None
        # The calls that have failed since the last reply, with how often.
        self._failures: Counter[object] = Counter()
        self._probes = 0

    async def call(self, attempt: Callable[[], Awaitable[Reply]]) -> Reply:
        """Raises `ProviderError` where this call has failed, and `ModelFault` where every call would."""
        failures: Counter[Outcome] = Counter()
        while True:
            await self._enter()
            started, is_probe = time.monotonic(), self._in_outage
            try:
                reply = await attempt()
            except ProviderError as error:
                self._note_failure(error, attempt, started, is_probe)
                if not self._in_outage:
                    failures[error.outcome] += 1
                    if failures[error.outcome] == ATTEMPTS.get(error.outcome):
                        raise
            else:
                self._note_reply()
                return reply
            finally:
                self._in_flight -= 1
                self._changed.set()
            await asyncio.sleep(_backoff(failures.total()))

    @property
    def _in_outage(self) -> bool:
        # One request that always fails is not an outage.
        return len(self._failures) > 1 and self._failures.total() >= FAILURES_THAT_MEAN_OUTAGE

    async def _enter(self) -> None:
        while True:
            if self.fault:
                raise self.fault
            pause = self._not_before - time.monotonic()
            if pause <= 0 and self._in_flight < (1 if self._in_outage else int(self._limit)):
                self._in_flight += 1
                return
            self._changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if pause > 0 else None):
                    await self._changed.wait()

    def _note_reply(self) -> None:
        if self._probes > 1:
            self._notify(f"{self._info.label} is answering again.")
        self._has_answered = True
        self._failing_since = None
        self._failures.clear()
        self._probes = 0
        self._limit = min(self._most, self._limit + 0.1)

    def _note_failure(self, error: ProviderError, call: object, started: float, is_probe: bool) -> None:
        if error.outcome in (Outcome.TOO_LONG, Outcome.BAD_REQUEST):
            raise error
        now, pause = time.monotonic(), error.retry_after or 0.0
        self._failing_since = self._failing_since or now
        self._stop_if_hopeless(error, now - self._failing_since)
        if error.outcome is Outcome.RATE_LIMITED:
            # Calls that were already in flight report the same overload, so they cut nothing.
            if started > self._last_cut:
                self._limit, self._last_cut = max(1.0, min(self._limit, self._in_flight) * 0.7), now
        else:
            self._failures[call] += 1
        if is_probe:
            self._probes += 1
            pause = max(pause, _backoff(self._probes))
            if self._probes == 2:
                self._notify(f"{self._info.label} is not answering ({error}); trying one call at a time.")
        self._not_before = max(self._not_before, now + pause)

    def _stop_if_hopeless(self, error: ProviderError, failing_for: float) -> None:
        label, outcome = self._info.label, error.outcome
        patience = (
            PATIENCE_SECONDS if self._has_answered else PATIENCE_BEFORE_FIRST_REPLY.get(outcome, PATIENCE_SECONDS)
        )
        if outcome is Outcome.BAD_KEY:
            message = f"{label} refused the key ({error}); set a valid key, then resume."
        elif outcome is Outcome.UNKNOWN_MODEL:
            message = f"Unknown model {label}{near_models(self._info)}: {error}; check --model and --base-url."
        elif outcome is Outcome.QUOTA_SPENT or (error.retry_after or 0) > PATIENCE_SECONDS:
            message = f"The quota for {label} is spent ({error}); raise it or wait, then resume."
        elif failing_for > patience:
            where = f" at {self._info.hosts[0]}" if self._info.hosts else ""
            message = f"{label}{where} is not answering ({error}); check that it is up, then resume."
        else:
            return
        self.fault = self.fault or ModelFault(outcome, message)
        raise self.fault from error


def _backoff(failures: int) -> float:
    longest = min(LONGEST_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2.0 ** min(failures - 1, 10))
    return longest * random.uniform(0.5, 1)
