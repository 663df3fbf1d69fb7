"""The embedded model: llama.cpp's server inside this process."""

import os
import secrets
from typing import Any

import httpx2
import openai
import xllamacpp

from coscientist.domain.errors import InputError
from coscientist.domain.model import ModelInfo, Request
from coscientist.models.openai import Json, OpenAIModel
from coscientist.models.schema import for_grammar
from coscientist.models.weights import ensure_file

TEMPERATURE = 0.4
# A slow CPU can take many minutes over a long prompt, and there is no network to fail.
TIMEOUT_SECONDS = 3600
PROMPT_CACHE_MIB = 1024
_FLASH_ATTENTION_OFF = 0


class LocalModel(OpenAIModel):
    """It is reached over its loopback port, where dropping the connection also stops the computation."""

    def __init__(self, info: ModelInfo) -> None:
        key = secrets.token_urlsafe()
        self._server = _start_server(info, key)
        address = f"{self._server.listening_address}/v1"
        # A proxy named in the environment must never see these prompts.
        http = httpx2.AsyncClient(trust_env=False)
        client = openai.AsyncOpenAI(
            api_key=key, base_url=address, max_retries=0, timeout=TIMEOUT_SECONDS, http_client=http
        )
        super().__init__(info, address, client=client)

    async def aclose(self) -> None:
        await super().aclose()
        self._server = None

    def _body(self, request: Request) -> Json:
        body = super()._body(request)
        body["seed"] = request.seed
        body["temperature"] = 0 if request.is_verdict else TEMPERATURE
        body["response_format"]["json_schema"]["schema"] = for_grammar(request.schema)
        if any(field.get("type") == "array" for field in request.schema.get("properties", {}).values()):
            # Without it a small model fills a list with one item, over and over.
            body |= {"repeat_penalty": 1.15, "repeat_last_n": 128}
        body["chat_template_kwargs"] = {"enable_thinking": False}
        return body


def _start_server(info: ModelInfo, key: str) -> Any:
    path = ensure_file(info.id)
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_parallel = info.concurrency
    params.n_ctx = (info.context_tokens or 0) * info.concurrency
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.api_keys = [key]
    params.ui = False
    params.verbosity = 0
    if not any(device["type"] == xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU
               for device in xllamacpp.get_device_info()):  # fmt: skip
        # About a quarter faster on a CPU.
        params.flash_attn_type = _FLASH_ATTENTION_OFF
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise InputError(f"llama.cpp could not load {path}; it may be incomplete, so fetch it again.") from error


def _threads() -> int:
    """One for each physical core, roughly: more threads than cores slow llama.cpp badly."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return available if available <= 4 else max(4, available // 2)
