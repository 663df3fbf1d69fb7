import httpx2
import pytest

from coscientist.testing import LoopbackServer

SCHEMA = {"type": "object", "properties": {"x": {"type": "string"}}, "required": ["x"], "additionalProperties": False}
USER = [{"role": "user", "content": "Hello"}]


def claude(schema=SCHEMA, **changes):
    body = {"model": "m", "max_tokens": 50, "messages": USER, "output_config": {"format": {"schema": schema}}}
    return "/v1/messages", {"anthropic-version": "2023-06-01", "x-api-key": "k"}, body | changes


def gemini(**changes):
    config = {"responseMimeType": "application/json", "responseJsonSchema": SCHEMA} | changes
    body = {"contents": [{"role": "user", "parts": [{"text": "Hello"}]}], "generationConfig": config}
    return "/v1beta/models/m:generateContent", {"x-goog-api-key": "k"}, body


def openai(schema=SCHEMA, **changes):
    form = {"json_schema": {"name": "r", "strict": True, "schema": schema}}
    return (
        "/v1/chat/completions",
        {"authorization": "Bearer k"},
        {"model": "m", "messages": USER, "response_format": form} | changes,
    )


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (claude(), 200),
        (claude(max_tokens=None), 400),
        (claude(temperature=1), 400),
        (claude(messages=[{"role": "system", "content": "x"}, *USER]), 400),
        (claude(SCHEMA | {"additionalProperties": True}), 400),
        (claude(SCHEMA | {"properties": {"x": {"type": "string", "maxLength": 3}}}), 400),
        (gemini(), 200),
        (gemini(responseMimeType="text/plain"), 400),
        (gemini(max_tokens=5), 400),
        (openai(), 200),
        (openai(SCHEMA | {"required": []}), 400),
        (openai(top_logprobs=5), 400),
        ((openai()[0], {}, openai()[2]), 401),
    ],
)
def test_it_rejects_what_the_real_apis_reject(call, status):
    path, headers, body = call
    with LoopbackServer() as server:
        assert httpx2.post(server.url + path, headers=headers, json=body).status_code == status
