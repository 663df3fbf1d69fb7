"""Model names as users write them: `PROVIDER:ID`, by role."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from coscientist.domain.contract import JUDGE
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.model import Model
from coscientist.domain.settings import DEFAULT_ROLE
from coscientist.models import weights

HOSTED = ("anthropic", "google", "openai")
LOCAL = "local"
_FORMS = "local, local:REPO_OR_PATH, anthropic:ID, google:ID or openai:ID"
_OTHER_NAMES = {"claude": "anthropic", "gemini": "google", "gpt": "openai", "ollama": "openai", "vllm": "openai"}


def name_models(choice: Any, roles: Iterable[str]) -> tuple[dict[str, tuple[str, ...]], dict[str, Any]]:
    """From the `model` argument to the names for each role, and the Python objects behind some of those names."""
    names: dict[str, tuple[str, ...]] = {}
    objects: dict[str, Any] = {}
    known = [DEFAULT_ROLE, JUDGE, *roles]
    for given_role, value in (choice if isinstance(choice, Mapping) else {DEFAULT_ROLE: choice}).items():
        role = given_role if given_role in known else str(given_role).lower().replace("_", "-")
        if role not in known:
            raise InputError(f"Unknown role {role!r}{did_you_mean(role, known)}; use one of {', '.join(known)}.")
        models = list(value) if isinstance(value, list | tuple) else [value]
        if not models or (len(models) > 1 and role != JUDGE):
            raise InputError(f"The role {role!r} was given {len(models)} models; give it one (judge may have several).")
        listed = (_checked(model) if isinstance(model, str) else _name_object(model, objects) for model in models)
        names[role] = tuple(dict.fromkeys(listed))
    return names, objects


def is_object_name(name: str) -> bool:
    return name.partition(":")[0] not in (*HOSTED, LOCAL)


def checked_url(url: str, what: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"The {what} {url!r} is not an address; write it in full, starting with http:// or https://.")
    if parts.username or parts.query:
        raise InputError(f"The {what} holds a password or a query, which may be secret; put keys in the environment.")
    return url.strip().rstrip("/")


def _checked(name: str) -> str:
    provider, _, id = (part.strip() for part in name.partition(":"))
    provider = provider.lower()
    if provider == LOCAL:
        if id and weights.is_path(id):
            weights.check_file(id)
            id = str(Path(id).expanduser().absolute())
        return f"{LOCAL}:{id or weights.DEFAULT_REPOSITORY}"
    if provider in HOSTED and id:
        return f"{provider}:{id}"
    raise InputError(f"Unknown model {name!r}{_suggestion(provider, id)}; use {_FORMS}.")


def _suggestion(provider: str, id: str) -> str:
    for alias, real in _OTHER_NAMES.items():
        if provider.startswith(alias):
            server = " with --base-url" if alias in ("ollama", "vllm") else ""
            return f" (did you mean '{real}:{id or provider}'{server}?)"
    if provider in HOSTED:
        return ""
    near = did_you_mean(provider, (*HOSTED, LOCAL))
    return near.replace("'?)", f":{id}'?)") if id else near


def _name_object(model: object, objects: dict[str, Any]) -> str:
    from langchain_core.language_models import BaseChatModel

    from coscientist.models.langchain import name_of

    if isinstance(model, BaseChatModel):
        base = f"langchain:{name_of(model)}"
    elif isinstance(model, Model):
        base = model.info.label
    else:
        raise InputError(f"{model!r:.60} is not a model; give a LangChain chat model or one of {_FORMS}.")
    name, count = base, 1
    while objects.setdefault(name, model) is not model:
        count += 1
        name = f"{base}#{count}"
    return name
