"""Gemini, through Google's SDK."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2
from google import genai
from google.genai import errors, types

from coscientist.domain.model import ModelInfo, Outcome, Reply, Request, Tokens
from coscientist.models.failures import api_key, http_failure, http_timeout, timeout_seconds, transport_failure
from coscientist.models.schema import portable

_REFUSALS = {"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION",
             "PUP_LIMITED_DISABLED", "LANGUAGE"}  # fmt: skip
_FINISHES = {"STOP": Outcome.OK, "MAX_TOKENS": Outcome.TRUNCATED, "CONTINUATION": Outcome.TRUNCATED}


class GoogleModel:
    def __init__(self, info: ModelInfo, base_url: str | None) -> None:
        self.info = info
        self._key = api_key("GEMINI_API_KEY", "GOOGLE_API_KEY")
        # Left to itself the SDK switches to aiohttp where that is installed, and raises other errors.
        self._http = httpx2.AsyncClient(timeout=http_timeout(), limits=httpx2.Limits(max_connections=None))
        options = types.HttpOptions(
            base_url=base_url,
            timeout=round(timeout_seconds() * 1000),
            retry_options=types.HttpRetryOptions(attempts=1),
            httpx_async_client=self._http,
        )
        self._client = genai.Client(api_key=self._key, vertexai=False, http_options=options)

    async def complete(self, request: Request) -> Reply:
        config = types.GenerateContentConfig(
            system_instruction=request.system,
            max_output_tokens=request.max_tokens,
            response_mime_type="application/json",
            response_json_schema=portable(request.schema),
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            # It would send further billed requests that the budget never saw.
            automatic_continuation=False,
        )
        with self._translated_errors():
            response = await self._client.aio.models.generate_content(
                model=self.info.id, contents=request.user, config=config
            )
        return _reply(response)

    async def look_up(self) -> None:
        with self._translated_errors():
            await self._client.aio.models.get(model=self.info.id)

    async def aclose(self) -> None:
        await self._http.aclose()
        self._client.close()

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except errors.APIError as error:
            raise http_failure(error.code, error.details, getattr(error.response, "headers", {}), self._key) from error
        except httpx2.HTTPError as error:
            raise transport_failure(error) from error


def _reply(response: types.GenerateContentResponse) -> Reply:
    usage = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
    tokens = Tokens(
        input=usage.prompt_token_count or 0,
        output=(usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
        cached=usage.cached_content_token_count or 0,
    )
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return Reply("", tokens, Outcome.REFUSED, f"prompt blocked: {response.prompt_feedback.block_reason.value}")
    if not response.candidates:
        return Reply("", tokens, Outcome.INVALID, "no candidate")
    candidate = response.candidates[0]
    parts = (candidate.content.parts if candidate.content else None) or []
    text = "".join(part.text or "" for part in parts if not part.thought)
    finish = candidate.finish_reason.value if candidate.finish_reason else "STOP"
    outcome = Outcome.REFUSED if finish in _REFUSALS else _FINISHES.get(finish, Outcome.INVALID)
    return Reply(text, tokens if response.usage_metadata else None, outcome, "" if outcome is Outcome.OK else finish)
