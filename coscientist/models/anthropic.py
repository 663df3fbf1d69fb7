"""Claude, through Anthropic's SDK."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from coscientist.domain.model import ModelInfo, Outcome, ProviderError, Reply, Request, Tokens
from coscientist.models.failures import api_key, http_failure, http_timeout, transport_failure
from coscientist.models.schema import portable

# A longer reply is streamed, because networks drop connections that stay silent for minutes.
LONGEST_UNSTREAMED_REPLY = 16_000
_STOPS = {
    "max_tokens": Outcome.TRUNCATED,
    "model_context_window_exceeded": Outcome.TRUNCATED,
    "refusal": Outcome.REFUSED,
    "schema_enforcement_failed": Outcome.INVALID,
    "tool_use": Outcome.INVALID,
    "pause_turn": Outcome.INVALID,
}


class AnthropicModel:
    def __init__(self, info: ModelInfo, base_url: str | None) -> None:
        self.info = info
        self._key = api_key("ANTHROPIC_API_KEY")
        # The SDK's own spans would count every token twice.
        self._client = anthropic.AsyncAnthropic(
            api_key=self._key, base_url=base_url, max_retries=0, timeout=http_timeout(), open_telemetry=False
        )

    async def complete(self, request: Request) -> Reply:
        arguments: dict[str, Any] = {
            "model": self.info.id,
            "max_tokens": request.max_tokens,
            "system": [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": request.user}],
            "output_config": {"format": {"type": "json_schema", "schema": portable(request.schema)}},
        }
        with self._translated_errors():
            if request.max_tokens <= LONGEST_UNSTREAMED_REPLY:
                return _reply(await self._client.messages.create(**arguments))
            async with self._client.messages.stream(**arguments) as stream:
                return _reply(await stream.get_final_message())

    async def look_up(self) -> None:
        with self._translated_errors():
            await self._client.models.retrieve(self.info.id)

    async def aclose(self) -> None:
        await self._client.close()

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            if error.status_code == 200:
                raise ProviderError(Outcome.LOST, "the stream broke off with an error") from error
            raise http_failure(error.status_code, error.body, error.response.headers, self._key) from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise transport_failure(error) from error


def _reply(message: Message) -> Reply:
    usage = message.usage
    cached, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    outcome = _STOPS.get(message.stop_reason or "", Outcome.OK)
    category = getattr(message.stop_details, "category", None)
    return Reply(
        text="".join(block.text for block in message.content if block.type == "text"),
        tokens=Tokens(usage.input_tokens + cached + written, usage.output_tokens, cached, written),
        outcome=outcome,
        detail="" if outcome is Outcome.OK else str(category or message.stop_reason),
    )
