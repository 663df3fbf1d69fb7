"""Which model plays which role, and how each is connected."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from coscientist.domain.contract import JUDGE, RANKING
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.model import FREE, Model, ModelInfo, Reply, Request
from coscientist.domain.profile import PROFILES, SMALL, STANDARD
from coscientist.domain.settings import DEFAULT_ROLE, Settings
from coscientist.models import hub, prices, weights
from coscientist.models.failures import api_key
from coscientist.models.names import HOSTED, LOCAL

# About four billion parameters at four bits. Smaller models get the small profile.
SMALLEST_STANDARD_FILE_BYTES = 2_300_000_000
LOCAL_SECONDS_PER_CALL_AND_GB = 5.5
# Each slot has its own context, which takes most of a gigabyte.
MOST_LOCAL_SLOTS = 4
_ADDRESSES = {
    "anthropic": ("ANTHROPIC_BASE_URL", "api.anthropic.com"),
    "google": ("GOOGLE_GEMINI_BASE_URL", "generativelanguage.googleapis.com"),
    "openai": ("OPENAI_BASE_URL", "api.openai.com"),
}


class Roster:
    def __init__(self, settings: Settings, objects: Mapping[str, Any]) -> None:
        self._settings = settings
        self._objects = objects
        self._names = list(dict.fromkeys(name for names in settings.models.values() for name in names))
        if settings.base_url and not any(name.partition(":")[0] in HOSTED for name in self._names):
            raise InputError("A base URL needs a model that is served there; add --model openai:ID.")
        for name in settings.prices.keys() - {"", *self._names}:
            raise InputError(f"A price is given for {name!r}, which this study does not use; use one of {self._names}.")
        self.models = {name: self._describe(name) for name in self._names}

    def name_for(self, role: str) -> str:
        if role in (JUDGE, RANKING):
            return self.judges[0]
        return self._settings.models.get(role, self._settings.models[DEFAULT_ROLE])[0]

    def info_for(self, role: str) -> ModelInfo:
        return self.models[self.name_for(role)]

    @property
    def judges(self) -> tuple[str, ...]:
        models = self._settings.models
        return models.get(JUDGE) or models.get(RANKING) or models[DEFAULT_ROLE]

    @property
    def concurrency(self) -> int:
        return self._settings.concurrency or max(info.concurrency for info in self.models.values())

    def slots_for(self, name: str) -> int:
        info = self.models[name]
        return info.concurrency if info.provider == LOCAL else self.concurrency

    def check_keys(self) -> None:
        for info in self.models.values():
            if info.provider == "anthropic":
                api_key("ANTHROPIC_API_KEY")
            elif info.provider == "google":
                api_key("GEMINI_API_KEY", "GOOGLE_API_KEY")
            elif info.provider == "openai" and not self._address("openai"):
                api_key("OPENAI_API_KEY")

    def fetch_weights(self) -> None:
        """Downloads what is missing. A file's size decides its profile, so the models are described again."""
        for name, info in self.models.items():
            if info.provider == LOCAL:
                weights.ensure_file(info.id)
                self.models[name] = self._describe(name)

    def connect(self, name: str) -> Model:
        """Each SDK takes up to a second to import, so only those in use are imported."""
        info = self.models[name]
        if isinstance(given := self._objects.get(name), Model):
            return _Described(info, given)
        if given is not None:
            from coscientist.models.langchain import LangChainModel

            return LangChainModel(info, given)
        if info.provider == LOCAL:
            from coscientist.models.local import LocalModel

            return LocalModel(info)
        if info.provider == "anthropic":
            from coscientist.models.anthropic import AnthropicModel

            return AnthropicModel(info, self._address(info.provider))
        if info.provider == "google":
            from coscientist.models.google import GoogleModel

            return GoogleModel(info, self._address(info.provider))
        from coscientist.models.openai import OpenAIModel

        return OpenAIModel(info, self._address(info.provider))

    def _address(self, provider: str) -> str | None:
        """Beside a hosted model, a base URL is for the OpenAI-compatible server alone."""
        has_openai = any(name.startswith("openai:") for name in self._names)
        named = self._settings.base_url if provider == "openai" or not has_openai else None
        return named or os.environ.get(_ADDRESSES[provider][0]) or None

    def _describe(self, name: str) -> ModelInfo:
        provider, _, id = name.partition(":")
        if provider == LOCAL:
            info = self._describe_local(id)
        elif provider in HOSTED:
            address = self._address(provider)
            # Someone's own server does not charge OpenAI's prices.
            price, window = (None, None) if provider == "openai" and address else prices.look_up(provider, id)
            host = urlsplit(address).netloc if address else _ADDRESSES[provider][1]
            info = ModelInfo(provider, id, price, context_tokens=window, hosts=(host,))
        else:
            given = self._objects[name]
            info = (
                replace(given.info, id=id)
                if isinstance(given, Model)
                else ModelInfo(provider, id, hosts=(f"wherever {name} sends its calls",))
            )
        only_one_can_cost = provider != LOCAL and sum(not name.startswith(LOCAL) for name in self._names) == 1
        for_any = self._settings.prices.get("") if info.price is None or only_one_can_cost else None
        if rates := self._settings.prices.get(name) or for_any:
            info = replace(info, price=prices.stated_price(provider, rates))
        return replace(info, profile=PROFILES[self._settings.profile]) if self._settings.profile else info

    def _describe_local(self, id: str) -> ModelInfo:
        file = weights.stored_file(id)
        size = file.stat().st_size if file.exists() else 10**9
        small = size < SMALLEST_STANDARD_FILE_BYTES
        return ModelInfo(
            LOCAL,
            id,
            FREE,
            profile=SMALL if small else STANDARD,
            context_tokens=4096 if small else 12288,
            concurrency=min(self._settings.concurrency or 1, MOST_LOCAL_SLOTS),
            hosts=() if file.exists() else (hub.hub_host(),),
            seconds_per_call=LOCAL_SECONDS_PER_CALL_AND_GB * size / 1e9 * (1 if small else 4),
        )


@dataclass
class _Described:
    """A model object under this study's name, price and profile for it."""

    info: ModelInfo
    model: Model

    async def complete(self, request: Request) -> Reply:
        return await self.model.complete(request)

    async def aclose(self) -> None:
        """The model is the caller's to close."""


def near_models(info: ModelInfo) -> str:
    return did_you_mean(info.id, (id for id in prices.known_ids(info.provider) if id != info.id))
