"""Any LangChain chat model."""

import json
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable

from coscientist.domain.model import ModelInfo, Outcome, ProviderError, Reply, Request, Tokens
from coscientist.models.failures import http_failure, transport_failure
from coscientist.models.schema import portable, schema_text

_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
_FINISHES = {
    "length": Outcome.TRUNCATED,
    "max_tokens": Outcome.TRUNCATED,
    "refusal": Outcome.REFUSED,
    "content_filter": Outcome.REFUSED,
    "safety": Outcome.REFUSED,
}


def name_of(model: BaseChatModel) -> str:
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if name and isinstance(name, str)), type(model).__name__)


class LangChainModel:
    def __init__(self, info: ModelInfo, model: BaseChatModel) -> None:
        self.info = info
        self._model = model

    async def complete(self, request: Request) -> Reply:
        limit = {name: request.max_tokens for name in _LIMIT_FIELDS if name in type(self._model).model_fields}
        model = self._model.model_copy(update=limit) if limit else self._model
        schema = portable(request.schema)
        system = request.system
        runnable: Runnable[Any, Any] = model
        try:
            runnable = model.with_structured_output({"title": "reply", "description": "", **schema}, include_raw=True)
        except NotImplementedError:
            system += f"\n\nReply with one JSON object that fits this schema:\n{schema_text(schema)}"
        try:
            # The study reports every call to the callbacks itself, whatever the provider.
            output = await runnable.ainvoke([SystemMessage(system), HumanMessage(request.user)], {"callbacks": []})
        except Exception as error:
            raise _failure(error) from error
        return _reply(output["raw"], output["parsed"]) if isinstance(output, dict) else _reply(output, None)

    async def aclose(self) -> None:
        """The model is the caller's to close."""


def _failure(error: Exception) -> ProviderError:
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    if isinstance(status, int) and status >= 400:
        headers = getattr(getattr(error, "response", None), "headers", {})
        return http_failure(status, getattr(error, "body", None) or str(error), headers)
    return transport_failure(error)


def _reply(message: AIMessage, parsed: object) -> Reply:
    tokens = None
    if usage := message.usage_metadata:
        cache = usage.get("input_token_details", {})
        tokens = Tokens(
            usage["input_tokens"], usage["output_tokens"], cache.get("cache_read", 0), cache.get("cache_creation", 0)
        )
    metadata = message.response_metadata
    finish = str(metadata.get("finish_reason") or metadata.get("stop_reason") or metadata.get("done_reason")).lower()
    outcome = _FINISHES.get(finish, Outcome.OK)
    text = json.dumps(parsed) if isinstance(parsed, dict) else str(message.text)
    return Reply(text, tokens, outcome, "" if outcome is Outcome.OK else finish)
