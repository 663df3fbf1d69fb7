"""Reply types as the strict JSON Schema that every provider accepts."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel

from coscientist.domain.model import OPENING

# Hosted providers reject these. A reply is still checked against them here, and a local grammar enforces them.
_BOUNDS = frozenset(
    {"minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems", "minimum", "maximum",
     "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
)  # fmt: skip


@cache
def reply_schema(reply: type[BaseModel]) -> Mapping[str, Any]:
    """Every field required, no other fields allowed, and no titles or defaults to pay for."""
    schema = _rewrite(reply.model_json_schema(), frozenset({"title", "default"}))
    schema.pop("description", None)
    return schema


def portable(schema: Mapping[str, Any]) -> dict[str, Any]:
    return _rewrite(schema, _BOUNDS | {OPENING})


def for_grammar(schema: Mapping[str, Any]) -> dict[str, Any]:
    """For llama.cpp, whose grammar can hold a model to the bounds and openings."""
    return _rewrite(schema, frozenset())


def schema_text(schema: Mapping[str, Any]) -> str:
    return json.dumps(schema, separators=(",", ":"))


def _rewrite(schema: Mapping[str, Any], dropped: frozenset[str]) -> dict[str, Any]:
    result = {key: value for key, value in schema.items() if key not in dropped}
    for key in ("properties", "$defs"):
        if key in result:
            result[key] = {name: _rewrite(part, dropped) for name, part in result[key].items()}
    for key in ("anyOf", "allOf", "oneOf"):
        if key in result:
            result[key] = [_rewrite(part, dropped) for part in result[key]]
    if not dropped and OPENING in result:
        # One line of plain text: left free, a small model nests JSON inside its strings.
        result["pattern"] = "^" + result.pop(OPENING) + r'[^"\\\n{}]+$'
    if "items" in result:
        result["items"] = _rewrite(result["items"], dropped)
    if "properties" in result:
        result |= {"required": list(result["properties"]), "additionalProperties": False}
    return result
