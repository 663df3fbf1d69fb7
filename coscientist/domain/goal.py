"""What the scientist wants to find out, typed in or read from a file."""

import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from coscientist.domain.base import UserInput
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.text import clean, read_text

MAX_GOAL_CHARACTERS = 20_000
MAX_GOAL_FILE_BYTES = 200_000
DEFAULT_CRITERIA = ("fit to the goal", "plausibility", "novelty", "testability", "safety")
_FILE_KEYS = ("goal", "constraints", "preferences", "criteria", "private")


class Goal(UserInput):
    """A research goal. Hypotheses must meet `constraints`, should meet `preferences`, and are judged by `criteria`.

    Terms in `private` never appear in a query to a literature service.
    """

    text: str
    constraints: tuple[str, ...] = ()
    preferences: tuple[str, ...] = ()
    criteria: tuple[str, ...] = DEFAULT_CRITERIA
    private: tuple[str, ...] = ()

    def __init__(
        self,
        text: str = "",
        *,
        constraints: Sequence[str] = (),
        preferences: Sequence[str] = (),
        criteria: Sequence[str] = (),
        private: Sequence[str] = (),
        **unknown: Any,
    ) -> None:
        super().__init__(
            text=text,
            constraints=constraints,
            preferences=preferences,
            criteria=criteria or DEFAULT_CRITERIA,
            private=private,
            **unknown,
        )

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a .toml file with `goal` and any of the other fields as keys, or a whole .md or .txt file."""
        file = Path(path).expanduser()
        if file.suffix.lower() not in {".toml", ".md", ".markdown", ".txt", ""}:
            raise InputError(f"The goal file {file} has a type that cannot be read; use .toml, .md or .txt.")
        text = read_text(file, "goal file", MAX_GOAL_FILE_BYTES)
        fields = _parse_toml(text, file) if file.suffix.lower() == ".toml" else {"goal": text}
        try:
            return cls(fields.pop("goal"), **fields)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    @field_validator("text")
    @classmethod
    def _not_empty(cls, text: str) -> str:
        text = clean(text)
        if not any(character.isalnum() for character in text):
            raise ValueError("The goal is empty; state a research question, such as 'Why do some coral reefs recover?'")
        return text

    @field_validator("constraints", "preferences", "criteria", "private", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @field_validator("constraints", "preferences", "criteria", "private")
    @classmethod
    def _without_blanks(cls, items: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, map(clean, items)))

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        size = sum(map(len, (self.text, *self.constraints, *self.preferences, *self.criteria, *self.private)))
        if size > MAX_GOAL_CHARACTERS:
            raise ValueError(f"The goal has {size:,} characters; shorten it to {MAX_GOAL_CHARACTERS:,}.")
        return self


def _parse_toml(text: str, file: Path) -> dict[str, Any]:
    try:
        # Copied from a page or a chat, it may still be in its code fence.
        fields = tomllib.loads(re.sub(r"\A```\w*(\n.*\n)```\Z", r"\1", text, flags=re.DOTALL))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'The goal file {file} is not valid TOML: {error}; write lines like goal = "...", with straight quotes.'
        ) from None
    for key in fields:
        if key not in _FILE_KEYS:
            raise InputError(
                f"The goal file {file} has an unknown key {key!r}{did_you_mean(key, _FILE_KEYS)}; "
                f"use {', '.join(_FILE_KEYS)}."
            )
    if not isinstance(fields.get("goal"), str):
        raise InputError(f'The goal file {file} states no goal; add a line like goal = "Why does ...?"')
    return fields
