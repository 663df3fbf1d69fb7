"""One rate limiter for each host, shared by every study in the process."""

import threading
import time
from functools import cache


class Pace:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next = 0.0

    def take_turn(self, gap: float) -> float:
        """0 if the caller may send now, and otherwise how long to wait before asking again."""
        with self._lock:
            now = time.monotonic()
            if now < self._next:
                return self._next - now
            self._next = now + gap
            return 0

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)


@cache
def pace_of(host: str) -> Pace:
    return Pace()
