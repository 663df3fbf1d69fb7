"""The options of `Study.create` and `Study.open`, and how they become stored settings."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from coscientist.agents.prompts import shipped_prompts, with_replacements
from coscientist.agents.team import check_agents
from coscientist.domain.contract import BUILT_IN_AGENTS, Agent, Embeddings
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.settings import DEFAULT_ROLE, Settings
from coscientist.models.names import HOSTED, LOCAL, checked_url, name_models
from coscientist.orchestrator.setup import Objects

Rates = tuple[float, float]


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
    fields = stored.model_dump() | {
        "models": models,
        "base_url": checked_url(given["base_url"], "base URL") if "base_url" in given else base_url,
        "prices": prices | (dict(price) if isinstance(price, Mapping) else {"": price}),
        "prompts": with_replacements(stored.prompts, given.get("prompts", {})),
        "agents": agent_names,
        "embeddings": stored.embeddings if embeddings is None else type(embeddings).__name__,
    }
    fields |= {name: given[name] for name in ("profile", "hypotheses", "concurrency", "seed") if name in given}
    if stored.models and fields["embeddings"] != stored.embeddings:
        raise InputError(
            "A study's embeddings cannot change, because its stored vectors would not compare; leave them out."
        )
    return Settings(**fields), Objects(model_objects, agents, embeddings, named_base_url="base_url" in given)


def _providers(models: Mapping[str, Sequence[str]]) -> set[str]:
    """Those that a base URL applies to."""
    hosted = {name.partition(":")[0] for names in models.values() for name in names} & set(HOSTED)
    return hosted & {"openai"} or hosted
