"""Span attribute names: OpenTelemetry's GenAI conventions, and our own under `coscientist.`."""

import json
import os

from coscientist.domain.budget import Usage
from coscientist.domain.spans import Attribute

SERVICE = "coscientist"
OPERATION = "gen_ai.operation.name"
WORKFLOW = "gen_ai.workflow.name"
AGENT = "gen_ai.agent.name"
TOOL = "gen_ai.tool.name"
TOOL_CALL = "gen_ai.tool.call.id"
PROVIDER = "gen_ai.provider.name"
MODEL = "gen_ai.request.model"
MAX_TOKENS = "gen_ai.request.max_tokens"
ERROR_TYPE = "error.type"
STUDY = "coscientist.study.id"
JOB = "coscientist.job.id"
JOB_KIND = "coscientist.job.kind"
HYPOTHESES = "coscientist.hypothesis.ids"
CALL = "coscientist.call.id"
STEP = "coscientist.call.step"
OUTCOME = "coscientist.call.outcome"
STOP_REASON = "coscientist.stop_reason"
PART = "coscientist.trace.part"

_PROVIDER_NAMES = {"google": "gcp.gemini", "local": "llama.cpp"}


def provider_name(provider: str) -> str:
    return _PROVIDER_NAMES.get(provider, provider)


def of_usage(usage: Usage, estimated: bool) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "coscientist.usage.estimated": estimated,
    }
    return attributes if usage.usd is None else attributes | {"coscientist.usage.usd": usage.usd}


def of_content(system: str, user: str, reply: str) -> dict[str, Attribute]:
    def text(content: str) -> list[dict[str, str]]:
        return [{"type": "text", "content": content}]

    messages = {
        "gen_ai.system_instructions": text(system),
        "gen_ai.input.messages": [{"role": "user", "parts": text(user)}],
        "gen_ai.output.messages": [{"role": "assistant", "parts": text(reply)}],
    }
    return {name: json.dumps(value, ensure_ascii=False) for name, value in messages.items()}


def content_requested() -> bool:
    setting = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower()
    return setting in ("true", "span_only", "span_and_event")
