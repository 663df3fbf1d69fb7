"""Progress of a long import on stderr: a bar in a terminal or a notebook, and a line now and then when piped."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
QUIET_SECONDS = 1.0
SECONDS_BETWEEN_LINES = 10.0


def with_progress(items: Sequence[Item], doing: str) -> Iterator[Item]:
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        yield from tqdm(items, doing, delay=QUIET_SECONDS, leave=False, bar_format="{l_bar}{bar}| {remaining} left")
        return
    due = time.monotonic() + 2 * QUIET_SECONDS
    for done, item in enumerate(items):
        if time.monotonic() > due:
            due = time.monotonic() + SECONDS_BETWEEN_LINES
            print(f"{doing}: {done / len(items):.0%}", file=sys.stderr, flush=True)
        yield item
