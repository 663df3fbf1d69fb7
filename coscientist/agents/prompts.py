"""Prompts are named text files. A user's replacements are checked against the placeholders that each one is given."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from string import Template

from coscientist.agents.graph import headed
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.goal import Goal
from coscientist.domain.profile import Profile
from coscientist.domain.prompt import has_divider
from coscientist.domain.text import bullets, clean

SHARED_PLACEHOLDERS = ("goal", "criteria", "directives", "critique")
_EVIDENCE = ("citing", "sources")
_WITHOUT_GOAL = ("sources", "support")
# What each prompt is given besides. Without the first of the two groups it could not do its job.
PLACEHOLDERS = {
    "plan": ((), ("count",)),
    "generation": ((), ("focus", "existing", *_EVIDENCE)),
    "proximity": (("earlier", "new"), ()),
    "reflection": (("hypothesis",), ("reviews", *_EVIDENCE)),
    "ranking": (("a", "b"), ("reviews_a", "reviews_b", "debate")),
    "debate": (("a", "b", "side"), ("reviews_a", "reviews_b", "debate")),
    "evolution": (("parents",), ("task", "existing", *_EVIDENCE)),
    "critique": (("reviews",), ()),
    "overview": (("leaders",), ()),
    "lead": ((), ("count",)),
    "findings": (("task",), _EVIDENCE),
    "sources": (("passages",), ()),
    "tools": (("tools", "task"), ("count",)),
    "support": (("claims",), ()),
}
# Wraps the plain text that an added agent asks with.
_DEFAULT = "You are helping a scientist with this research goal. Reply in JSON.\n\n$goal\n\n$directives\n---\n$text"


class PromptSet:
    def __init__(self, stored: Mapping[str, str]) -> None:
        self._templates = {**shipped_prompts(), "default": _DEFAULT, **stored}

    def template(self, name: str, profile: Profile) -> str:
        return self._templates.get(f"{name}.{profile.name}") or self._templates[name]


@cache
def shipped_prompts() -> Mapping[str, str]:
    """By name. "generation.small" is the small profile's version of "generation"."""
    agents = (entry for entry in files(__package__).iterdir() if entry.is_dir())
    prompts = (file for agent in agents for file in agent.iterdir() if file.name.endswith(".txt"))
    return {file.name.removesuffix(".txt"): file.read_text(encoding="utf-8") for file in prompts}


def with_replacements(current: Mapping[str, str], replacements: Mapping[str, str]) -> dict[str, str]:
    """A replacement serves every profile."""
    prompts = dict(current)
    for name, text in replacements.items():
        prompts[name] = checked(name, text)
        prompts |= {variant: prompts[name] for variant in shipped_prompts() if variant.startswith(f"{name}.")}
    return prompts


def checked(name: str, text: str) -> str:
    if name not in PLACEHOLDERS:
        raise InputError(
            f"There is no prompt {name!r}{did_you_mean(name, PLACEHOLDERS)}; use {', '.join(PLACEHOLDERS)}."
        )
    template = Template(clean(text))
    if not template.is_valid():
        raise InputError(f"The prompt {name!r} has a $ that starts no placeholder; write $$ for a dollar sign.")
    required, optional = PLACEHOLDERS[name]
    known, used = (*SHARED_PLACEHOLDERS, *required, *optional), template.get_identifiers()
    for placeholder in used:
        if placeholder not in known:
            raise InputError(
                f"The prompt {name!r} has an unknown placeholder ${placeholder}{did_you_mean(placeholder, known)}; "
                f"use {', '.join(known)}."
            )
    for placeholder in required if name in _WITHOUT_GOAL else ("goal", *required):
        if placeholder not in used:
            raise InputError(
                f"The prompt {name!r} lacks ${placeholder}; add it, or the model will never see that text."
            )
    # Or the model would be asked to cite what it cannot see.
    whole = template.template + "".join(f"\n\n${name}" for name in _EVIDENCE if name in optional and name not in used)
    return whole if has_divider(whole) else f"You are a research scientist. Reply in JSON.\n---\n{whole}"


def describe_goal(goal: Goal) -> str:
    sections = (
        f"Research goal: {goal.text}",
        headed("Constraints that every hypothesis must meet:", bullets(goal.constraints)),
        headed("Preferences:", bullets(goal.preferences)),
    )
    return "\n".join(filter(None, sections))


def shared_values(goal: Goal, directives: Sequence[str], critiques: Sequence[str]) -> dict[str, str]:
    return {
        "goal": describe_goal(goal),
        "criteria": "; ".join(goal.criteria),
        "directives": headed("The scientist's directions, which come before all else:", bullets(directives)),
        "critique": headed("Advice from the reviews so far:", critiques[-1] if critiques else ""),
    }
