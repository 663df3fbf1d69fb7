"""Every Anthropic and Gemini body in the shared data, through the real SDKs."""

import json

import pytest

from coscientist.domain.model import ProviderError, Tokens
from tests.helpers import DATA, complete

pytestmark = pytest.mark.skipif(not (DATA / "http").is_dir(), reason="the public data is not here")

# The outcome, how the text starts, and the tokens in and out.
EXPECTED = {
    "anthropic/error_400_effort.json": "bad_request",
    "anthropic/error_400_prompt_too_long.json": "too_long",
    "anthropic/error_401.json": "bad_key",
    "anthropic/error_404_model.json": "unknown_model",
    "anthropic/error_429.json": "rate_limited",
    "anthropic/error_529.json": "unavailable",
    "anthropic/max_tokens.json": ("truncated", "# The Last", 29, 64),
    "anthropic/max_tokens_thinking.json": ("truncated", "1\n2\n", 61, 1025),
    "anthropic/redacted_thinking.json": ("ok", "I notice", 92, 196),
    "anthropic/stream_refusal.sse": ("refused", "", 20, 0),
    "anthropic/stream_structured_output.sse": ("ok", '{"name"', 230, 94),
    "anthropic/stream_thinking.sse": ("ok", "1. **Pou", 46, 133),
    "anthropic/structured_output.json": ("ok", '{"amount"', 222, 10),
    "anthropic/text.json": ("ok", "Capital", 757, 6),
    "anthropic/thinking.json": ("ok", "Here's how", 43, 321),
    "anthropic/tool_use.json": ("invalid", "", 497, 56),
    "gemini/error_400_bad_key.json": "bad_key",
    "gemini/error_404_model.json": "unknown_model",
    "gemini/error_429_quota.json": "rate_limited",
    "gemini/max_tokens.json": ("truncated", "The capital", 15, 5),
    "gemini/max_tokens_all_thought.json": ("truncated", "", 15, 60),
    "gemini/max_tokens_empty_thinking.json": ("truncated", "", 15, 2),
    "gemini/prompt_blocked_safety.json": ("refused", "", 0, 0),
    "gemini/safety_block.json": ("refused", "", 14, 0),
    "gemini/structured_output.json": ("ok", "{", 8, 20),
    "gemini/text.json": ("ok", "Hello!", 9, 43),
    "gemini/thinking.json": ("ok", "Crossing t", 29, 1737),
    "gemini/vertex_prompt_blocked.json": ("refused", "", 0, 0),
}


def statuses():
    entries = map(json.loads, (DATA / "http/index.jsonl").read_text().splitlines())
    return {e["file"]: e["status"] for e in entries if e["file"].startswith(("anthropic/", "gemini/"))}


def test_every_body_has_an_expectation():
    assert statuses().keys() == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_recorded_body(server, name):
    streamed, status = name.endswith(".sse"), statuses()[name]
    server.script(status, (DATA / "http" / name).read_text(), {"content-type": "text/event-stream"} if streamed else {})
    model = "anthropic:claude" if name.startswith("anthropic") else "google:gemini"

    if status != 200:
        with pytest.raises(ProviderError) as failure:
            complete(model)
        assert failure.value.outcome == EXPECTED[name]
        assert failure.value.retry_after == (48 if "quota" in name else None)
    else:
        reply = complete(model, max_tokens=20_000 if streamed else 100)
        outcome, start, *tokens = EXPECTED[name]
        assert (reply.outcome, reply.tokens) == (outcome, Tokens(*tokens))
        assert reply.text.startswith(start) and bool(reply.text) == bool(start)
    assert len(server.exchanges) == 1
