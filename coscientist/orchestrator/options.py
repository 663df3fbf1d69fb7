"""The options of `Study.create` and `Study.open`, and how they become stored settings."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

from coscientist.agents.prompts import shipped_prompts, with_replacements
from coscientist.agents.team import check_agents
from coscientist.domain.contract import BUILT_IN_AGENTS, Agent, Embeddings
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.settings import DEFAULT_ROLE, Settings
from coscientist.literature.readers.walk import Paths
from coscientist.literature.services import service_names
from coscientist.models.names import HOSTED, LOCAL, checked_url, name_models
from coscientist.orchestrator.setup import Objects
from coscientist.orchestrator.toolbox import Toolbox, Tools

Rates = tuple[float, float]
_STORED_AS_GIVEN = ("profile", "hypotheses", "concurrency", "seed", "library", "tool_seconds")


class Options(TypedDict, total=False):
    # A name, a LangChain chat model, or a mapping from roles to those.
    model: Any
    base_url: str | None
    # Dollars per million tokens in and out, or a mapping from model names to those.
    price: Rates | Mapping[str, Rates] | None
    profile: Literal["standard", "small"] | None
    hypotheses: int | None
    concurrency: int | None
    seed: int | None
    agents: Sequence[Agent] | None
    prompts: Mapping[str, str] | None
    embeddings: Embeddings | None
    # Files and folders. They are imported at once, and stay with the study.
    papers: Paths | None
    data: Paths | None
    # Whether the study sees the whole library.
    library: bool | None
    # Names of literature services.
    search: str | Sequence[str] | None
    # More terms for the goal's `private` list. They are never forgotten.
    private: str | Sequence[str] | None
    before: str | int | date | None
    # Functions or LangChain tools, or a mapping from agents' names to those.
    tools: Tools | None
    tool_seconds: float | None


def first_settings() -> Settings:
    """A study keeps the prompts that it was created with, whatever later versions ship."""
    return Settings(prompts=dict(shipped_prompts()))


def apply_options(stored: Settings, options: Options) -> tuple[Settings, Objects]:
    known = Options.__annotations__
    for name in options.keys() - known.keys():
        raise InputError(f"There is no option {name!r}{did_you_mean(name, known)}; use {', '.join(known)}.")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    agents, embeddings = given.get("agents", ()), given.get("embeddings")
    agent_names = tuple(dict.fromkeys((*stored.agents, *check_agents(agents))))
    roles = (*BUILT_IN_AGENTS, *agent_names)
    named, model_objects = name_models(given.get("model", {}), roles)
    models = stored.models | named
    if DEFAULT_ROLE not in models:
        models = name_models(os.environ.get("COSCIENTIST_MODEL") or LOCAL, roles)[0] | models
    if embeddings is not None and not hasattr(embeddings, "embed_documents"):
        raise InputError(f"{embeddings!r:.60} has no embed_documents method; pass LangChain embeddings or the like.")
    in_use = {name for names in models.values() for name in names}
    price = given.get("price", {})
    # A stored price or address was given for the stored models, and says nothing of their successors.
    same_models = models == stored.models
    prices = {name: rates for name, rates in stored.prices.items() if name in in_use or same_models}
    if "" in stored.prices and not same_models:
        earlier = {name for names in stored.models.values() for name in names if not name.startswith(LOCAL)}
        prices |= {name: stored.prices[""] for name in earlier & in_use - prices.keys() if len(earlier) == 1}
    base_url = stored.base_url if _providers(models) == _providers(stored.models) else None
    tools = Toolbox(given.get("tools", ()), agent_names)
    private = given.get("private", ())
    fields = stored.model_dump() | {
        "private": tuple(dict.fromkeys((*stored.private, *([private] if isinstance(private, str) else private)))),
        "search": service_names(given.get("search", stored.search)),
        "before": _first_day(given["before"]) if "before" in given else stored.before,
        "tools": tuple(dict.fromkeys((*stored.tools, *tools.names))),
        "models": models,
        "base_url": checked_url(given["base_url"], "base URL") if "base_url" in given else base_url,
        "prices": prices | (dict(price) if isinstance(price, Mapping) else {"": price}),
        "prompts": with_replacements(stored.prompts, given.get("prompts", {})),
        "agents": agent_names,
        "embeddings": stored.embeddings if embeddings is None else type(embeddings).__name__,
    }
    fields |= {name: given[name] for name in _STORED_AS_GIVEN if name in given}
    if stored.models and fields["embeddings"] != stored.embeddings:
        raise InputError(
            "A study's embeddings cannot change, because its stored vectors would not compare; leave them out."
        )
    return Settings(**fields), Objects(model_objects, agents, embeddings, tools, named_base_url="base_url" in given)


def _first_day(when: object) -> str:
    text = when.isoformat()[:10] if isinstance(when, date) else str(when).strip()
    try:
        return date.fromisoformat(text + "0000-01-01"[len(text) :] if len(text) in (4, 7) else text).isoformat()
    except ValueError:
        raise InputError(f"{text!r:.40} is not a date; write it like 2024, 2024-06 or 2024-06-30.") from None


def _providers(models: Mapping[str, Sequence[str]]) -> set[str]:
    """Those that a base URL applies to."""
    hosted = {name.partition(":")[0] for names in models.values() for name in names} & set(HOSTED)
    return hosted & {"openai"} or hosted
