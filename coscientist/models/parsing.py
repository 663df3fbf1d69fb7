"""From a model's text to a validated reply. Wrappers are removed; content is never guessed."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from coscientist.models.schema import reply_schema

ReplyT = TypeVar("ReplyT", bound=BaseModel)

_THINKING_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)


class InvalidReply(Exception):
    """Its message names fields and never quotes the reply, because it goes into traces."""


def parse_reply(text: str, reply: type[ReplyT]) -> tuple[ReplyT, str]:
    """The reply, and the wrapper that had to be removed: "", "thinking", "fence" or "prose"."""
    body, repair = text.strip(), ""
    if not body.startswith("{"):
        *thoughts, body = _THINKING_END.split(body)
        if not thoughts and body.lower().startswith("<think"):
            raise InvalidReply("it ended while the model was still thinking")
        repair = "thinking" if thoughts else "fence" if "```" in body else "prose"
    start = body.find("{")
    if start < 0:
        raise InvalidReply("it holds no JSON object")
    try:
        data, _ = _DECODER.raw_decode(body, start)
    except (ValueError, RecursionError):
        raise InvalidReply("its JSON is malformed") from None
    try:
        return reply.model_validate(_match_enum_case(data, reply_schema(reply))), repair
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, problem['loc'])):.40} is {problem['type']}" for problem in error.errors()[:3])
        raise InvalidReply("it does not fit the schema: " + ", ".join(problems)) from None


def _match_enum_case(data: dict[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    for name, field in schema.get("properties", {}).items():
        for choice in field.get("enum", ()):
            if isinstance(data.get(name), str) and data[name].strip().lower() == choice:
                data[name] = choice
    return data
