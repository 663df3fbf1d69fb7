"""An open AI co-scientist: a research goal in, reviewed and ranked hypotheses out.

The names in `__all__` and in `coscientist.testing` are public. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coscientist.domain.budget import Budget
    from coscientist.domain.contract import Agent, Context, Job, Result, StudyState
    from coscientist.domain.errors import CoscientistError, InputError, NoAnswer, RunError
    from coscientist.domain.events import Event
    from coscientist.domain.evidence import Citation, Paper, Passage
    from coscientist.domain.goal import Goal
    from coscientist.domain.records import Draft, Hypothesis, Match, Note, Review
    from coscientist.library import Library
    from coscientist.study import Study

__all__ = [
    "Agent", "Budget", "Citation", "Context", "CoscientistError", "Draft", "Event", "Goal", "Hypothesis", "InputError",
    "Job", "Library", "Match", "NoAnswer", "Note", "Paper", "Passage", "Result", "Review", "RunError", "Study",
    "StudyState",
]  # fmt: skip

# Lightest first. Names are imported on first use, which keeps `coscientist --help` quick.
_HOMES = (
    "domain.errors",
    "domain.budget",
    "domain.goal",
    "domain.evidence",
    "domain.records",
    "domain.events",
    "domain.contract",
    "library",
    "study",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"{__name__}.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
