"""The three providers' wire formats, and the requests that their real APIs reject."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from coscientist.domain.model import Outcome, Reply, Request, Tokens

Json = dict[str, Any]


class Rejected(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Wire(Protocol):
    key_headers: tuple[str, ...]

    def read(self, body: Json) -> Request: ...
    def write(self, reply: Reply, tokens: Tokens, body: Json) -> Json: ...
    def error(self, status: int, message: str) -> Json: ...


class AnthropicWire:
    key_headers: tuple[str, ...] = ("x-api-key", "authorization")

    def read(self, body: Json) -> Request:
        _only(body, "model max_tokens messages system output_config stream metadata stop_sequences thinking tools")
        _require(isinstance(body.get("max_tokens"), int) and body["max_tokens"] > 0, "max_tokens: Field required")
        _require(all(m["role"] in ("user", "assistant") for m in body["messages"]), "messages: Unexpected role")
        _require(body["messages"][-1]["role"] == "user", "Prefilling is not supported with structured output")
        schema = body["output_config"]["format"]["schema"]
        for part in _parts(schema):
            _only(
                part,
                "type properties required additionalProperties items enum const anyOf allOf "
                "$ref $defs description title format",
            )
            _require(
                part.get("type") != "object" or part.get("additionalProperties") is False,
                "additionalProperties must be false",
            )
        system = _text(body["system"]) if "system" in body else ""
        return Request(system, _text(body["messages"][-1]["content"]), schema, body["max_tokens"])

    def write(self, reply: Reply, tokens: Tokens, body: Json) -> Json:
        stops = {Outcome.TRUNCATED: "max_tokens", Outcome.REFUSED: "refusal"}
        usage = {
            "input_tokens": tokens.input - tokens.cached - tokens.cache_written,
            "output_tokens": tokens.output,
            "cache_read_input_tokens": tokens.cached,
            "cache_creation_input_tokens": tokens.cache_written,
        }
        message = {"id": "msg_0", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
        return message | {
            "content": [{"type": "text", "text": reply.text}],
            "stop_reason": stops.get(reply.outcome, "end_turn"),
        }

    def error(self, status: int, message: str) -> Json:
        kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit", 529: "overloaded"}
        return {"type": "error", "error": {"type": f"{kinds.get(status, 'api')}_error", "message": message}}

    def events(self, message: Json) -> str:
        """The same message as a stream."""
        events: list[Json] = [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": message["content"][0] | {"type": "text_delta"}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
            {"type": "message_stop"},
        ]
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class GoogleWire:
    key_headers: tuple[str, ...] = ("x-goog-api-key",)

    def read(self, body: Json) -> Request:
        _only(body, "contents systemInstruction generationConfig safetySettings tools toolConfig cachedContent")
        config = body["generationConfig"]
        _only(config, "maxOutputTokens responseMimeType responseJsonSchema temperature topP topK seed thinkingConfig")
        _require(config.get("responseMimeType") == "application/json", "A schema needs the JSON response type")
        _require(all(turn.get("role") in ("user", "model") for turn in body["contents"]), "Please use a valid role")
        system = _text(body["systemInstruction"]["parts"]) if "systemInstruction" in body else ""
        user = _text(body["contents"][-1]["parts"])
        return Request(system, user, config["responseJsonSchema"], config.get("maxOutputTokens", 8192))

    def write(self, reply: Reply, tokens: Tokens, body: Json) -> Json:
        finish = {Outcome.TRUNCATED: "MAX_TOKENS", Outcome.REFUSED: "SAFETY"}.get(reply.outcome, "STOP")
        content = {"role": "model", "parts": [{"text": reply.text}]} if reply.text else {}
        usage = {
            "promptTokenCount": tokens.input,
            "candidatesTokenCount": tokens.output,
            "cachedContentTokenCount": tokens.cached,
        }
        return {"candidates": [{"content": content, "finishReason": finish}], "usageMetadata": usage}

    def error(self, status: int, message: str) -> Json:
        kinds = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": status, "message": message, "status": kinds.get(status, "UNAVAILABLE")}}


class OpenAIWire:
    key_headers: tuple[str, ...] = ("authorization",)

    def read(self, body: Json) -> Request:
        _only(
            body,
            "model messages response_format max_tokens max_completion_tokens "
            "logprobs top_logprobs temperature seed stream",
        )
        _require("top_logprobs" not in body or body.get("logprobs"), "top_logprobs needs logprobs")
        form = body["response_format"]["json_schema"]
        _require(form.get("name"), "Missing required parameter: response_format.json_schema.name")
        for part in _parts(form["schema"]) if form.get("strict") else ():
            _require("default" not in part, "'default' is not permitted")
            if part.get("type") == "object":
                _require(part.get("additionalProperties") is False, "'additionalProperties' must be false")
                _require(set(part.get("required", ())) == set(part["properties"]), "'required' must list every key")
        system = "".join(_text(m["content"]) for m in body["messages"] if m["role"] == "system")
        limit = body.get("max_completion_tokens") or body.get("max_tokens") or 8192
        return Request(system, _text(body["messages"][-1]["content"]), form["schema"], limit)

    def write(self, reply: Reply, tokens: Tokens, body: Json) -> Json:
        refused = reply.outcome is Outcome.REFUSED
        message = {
            "role": "assistant",
            "content": None if refused else reply.text,
            "refusal": "No." if refused else None,
        }
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "length" if reply.outcome is Outcome.TRUNCATED else "stop",
        }
        if body.get("logprobs") and reply.p_first is not None:
            odds = {"a": reply.p_first, "b": 1 - reply.p_first}
            top = [{"token": token, "logprob": math.log(max(p, 1e-12))} for token, p in odds.items()]
            pieces = [reply.text[:-3], reply.text[-3], reply.text[-2:]]
            choice["logprobs"] = {
                "content": [{"token": piece, "top_logprobs": top * (piece in odds)} for piece in pieces]
            }
        usage = {
            "prompt_tokens": tokens.input,
            "completion_tokens": tokens.output,
            "prompt_tokens_details": {"cached_tokens": tokens.cached},
        }
        return {"id": "0", "object": "chat.completion", "model": body["model"], "choices": [choice], "usage": usage}

    def error(self, status: int, message: str) -> Json:
        return {"error": {"message": message, "type": "invalid_request_error" if status < 500 else "server_error"}}


def wire_for(headers: Mapping[str, str]) -> Wire:
    if "anthropic-version" in headers:
        return AnthropicWire()
    return GoogleWire() if "x-goog-api-client" in headers or "x-goog-api-key" in headers else OpenAIWire()


def _require(condition: object, message: str) -> None:
    if not condition:
        raise Rejected(message)


def _only(fields: Json, allowed: str) -> None:
    unknown = fields.keys() - set(allowed.split())
    _require(not unknown, f"Unsupported fields: {', '.join(sorted(unknown))}")


def _text(content: str | list[Json]) -> str:
    text = content if isinstance(content, str) else "".join(block["text"] for block in content)
    _require(text.strip(), "Text content must not be empty")
    return text


def _parts(schema: Json) -> Iterator[Json]:
    yield schema
    nested = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for part in [*nested, schema["items"]] if "items" in schema else nested:
        yield from _parts(part)
