"""Errors that users see. Each message names the cause and the next step."""

import difflib
from collections.abc import Iterable


class CoscientistError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(CoscientistError, ValueError):
    """The user's mistake, found before anything was spent."""


class RunError(CoscientistError):
    """The run stopped on a fault or ranked nothing. Its work is saved and it can be resumed."""


class StorageError(RunError):
    """A file could not be written. What it held before is whole."""


class NoAnswer(CoscientistError):
    """A model gave no usable reply to one question. It fails the job, never the run."""


class BudgetSpent(NoAnswer):
    """The budget has no room for this call. A job that lets it through is kept for later."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause that suggests near names, or nothing."""
    near = difflib.get_close_matches(name.lower(), list(known), n=3, cutoff=0.7)
    return f" (did you mean {' or '.join(map(repr, near))}?)" if near else ""
