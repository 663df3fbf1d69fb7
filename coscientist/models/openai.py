"""OpenAI, and any server that speaks its chat completions: Ollama, vLLM, llama.cpp."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from coscientist.domain.model import ModelInfo, Outcome, ProviderError, Reply, Request, Tokens
from coscientist.models.failures import api_key, http_failure, http_timeout, transport_failure
from coscientist.models.schema import portable

_FINISHES = {"length": Outcome.TRUNCATED, "content_filter": Outcome.REFUSED}
_PUNCTUATION = ' \n":,}'
Json = dict[str, Any]


class OpenAIModel:
    def __init__(self, info: ModelInfo, base_url: str | None, *, client: openai.AsyncOpenAI | None = None) -> None:
        self.info = info
        if client is None:
            keyless = base_url and not os.environ.get("OPENAI_API_KEY", "").strip()
            key = "none" if keyless else api_key("OPENAI_API_KEY")
            client = openai.AsyncOpenAI(api_key=key, base_url=base_url, max_retries=0, timeout=http_timeout())
        self._client = client
        # Ollama silently ignores the newer name, and OpenAI's newer models refuse the older one.
        self._limit_name = "max_tokens" if base_url else "max_completion_tokens"
        self._gives_odds = True

    async def complete(self, request: Request) -> Reply:
        body = self._body(request)
        try:
            with self._translated_errors():
                # The typed wrappers would cost more CPU than the rest of a call, and validate nothing.
                completion = await self._client.post("/chat/completions", body=body, cast_to=object)
        except ProviderError as error:
            if error.outcome in (Outcome.BAD_REQUEST, Outcome.BAD_KEY) and self._adapt(body, str(error)):
                return await self.complete(request)
            raise
        return self._reply(completion if isinstance(completion, dict) else {}, request)

    async def look_up(self) -> None:
        with self._translated_errors():
            served = [model.id async for model in self._client.models.list()]
        if served and not {self.info.id, f"{self.info.id}:latest"} & set(served):
            raise ProviderError(Outcome.UNKNOWN_MODEL, f"the server lists {', '.join(served[:8])}")

    async def aclose(self) -> None:
        await self._client.close()

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            raise http_failure(error.status_code, error.body, error.response.headers, self._client.api_key) from error
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise transport_failure(error) from error

    def _body(self, request: Request) -> Json:
        schema = {"name": "reply", "strict": True, "schema": portable(request.schema)}
        body = {
            "model": self.info.id,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
            "response_format": {"type": "json_schema", "json_schema": schema},
            self._limit_name: request.max_tokens,
        }
        return body | ({"logprobs": True, "top_logprobs": 5} if request.is_verdict and self._gives_odds else {})

    def _adapt(self, body: Json, complaint: str) -> bool:
        """Drops an option that this server has just refused, unbilled."""
        if "logprobs" in body and "logprob" in complaint.lower():
            self._gives_odds = False
            return True
        if "max_tokens" in body and "max_completion_tokens" in complaint and "context" not in complaint:
            self._limit_name = "max_completion_tokens"
            return True
        return False

    def _reply(self, completion: Json, request: Request) -> Reply:
        tokens = None
        if usage := completion.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            input = usage.get("prompt_tokens") or 0
            # Some servers count reasoning in the total alone.
            output = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - input)
            tokens = Tokens(input, output, cached)
        if not completion.get("choices"):
            return Reply("", tokens, Outcome.INVALID, "it is not a chat completion")
        choice = completion["choices"][0]
        message = choice.get("message") or {}
        if message.get("refusal"):
            return Reply(message["refusal"], tokens, Outcome.REFUSED, "refusal")
        outcome = _FINISHES.get(choice.get("finish_reason"), Outcome.OK)
        logprobs = (choice.get("logprobs") or {}).get("content")
        p_first = _odds_of_first(logprobs, request) if logprobs and request.is_verdict else None
        detail = "" if outcome is Outcome.OK else choice["finish_reason"]
        content = message.get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
        return Reply(text, tokens, outcome, detail, p_first)


def _odds_of_first(tokens: list[Json], request: Request) -> float | None:
    """The first choice against the others, read at the token that begins the reply's last field."""
    name, field = list(request.schema["properties"].items())[-1]
    choices = [str(choice).lower() for choice in field.get("enum", ())]
    before_choice = re.compile(rf'"{re.escape(name)}"\s*:\s*"?$')

    def choice_of(token: Json) -> str | None:
        word = token["token"].strip(_PUNCTUATION).lower()
        begun = [choice for choice in choices if word and choice.startswith(word)]
        return begun[0] if len(begun) == 1 else None

    text, odds = "", None
    for token in tokens:
        chosen = choice_of(token)
        if chosen and before_choice.search(text[-100:] + re.split(r"\w", token["token"])[0]):
            chances = dict.fromkeys(choices, 0.0)
            for option in token.get("top_logprobs") or ():
                if choice := choice_of(option):
                    chances[choice] += math.exp(option["logprob"])
            odds = chances[choices[0]] / sum(chances.values()) if chances[chosen] else None
        text += token["token"]
    return odds
