"""Runs a study on a thread with its own event loop, for callers that are not async: scripts and notebooks alike."""

import asyncio
import contextvars
import threading
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from typing import Any

from coscientist.domain.events import Event
from coscientist.orchestrator.reporter import Listener

# Waking for every event would cost more CPU than making it, and Windows delivers Ctrl-C only between waits.
POLL_SECONDS = 0.1


def events_of(start: Callable[[Listener], Coroutine[Any, Any, object]]) -> Iterator[Event]:
    """Ctrl-C, or leaving the loop early, stops the run cleanly. A second Ctrl-C does not wait for calls in flight."""
    events: deque[Event] = deque()
    loop = asyncio.new_event_loop()
    task = loop.create_task(start(events.append), context=contextvars.copy_context())
    finished = threading.Event()

    def work() -> None:
        try:
            loop.run_until_complete(asyncio.wait([task]))
            loop.run_until_complete(loop.shutdown_asyncgens())
        finally:
            loop.close()
            finished.set()

    threading.Thread(target=work, name="coscientist", daemon=True).start()
    try:
        is_over = False
        while not is_over:
            is_over = finished.wait(POLL_SECONDS)
            while events:
                yield events.popleft()
    finally:
        while not finished.is_set():
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(task.cancel)
            with suppress(KeyboardInterrupt):
                while not finished.wait(POLL_SECONDS):
                    pass
    task.result()
