"""The default embeddings: MiniLM on ONNX Runtime, on this machine."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from coscientist.domain.contract import Embeddings
from coscientist.models import hub

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model.onnx", "tokenizer.json")
MAX_TOKENS = 256
FEWEST_IN_PARALLEL = 32


def is_downloaded() -> bool:
    return all(hub.cached_file(REPOSITORY, name) for name in _FILES)


def name_of(embeddings: Embeddings | None) -> str:
    """What its vectors are stored under. One LangChain class can serve many models."""
    if embeddings is None or isinstance(embeddings, MiniLM):
        return REPOSITORY
    details = (getattr(embeddings, name, None) for name in ("model", "model_name", "model_id", "dimensions", "size"))
    return " ".join([type(embeddings).__name__, *(str(detail) for detail in details if isinstance(detail, str | int))])


def unit_vectors(embeddings: Embeddings, texts: Sequence[str]) -> NDArray[np.float32]:
    return _unit(embeddings.embed_documents(list(texts)))


def query_vector(embeddings: Embeddings, query: str) -> NDArray[np.float32]:
    """Some models word a query differently from a document."""
    embed = getattr(embeddings, "embed_query", None)
    return _unit(embed(query) if embed else embeddings.embed_documents([query])[0])


def _unit(raw: object) -> NDArray[np.float32]:
    vectors = np.array(raw, dtype=np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return vectors


class MiniLM:
    def __init__(self) -> None:
        weights, tokenizer_file = (hub.fetch_file(REPOSITORY, name) for name in _FILES)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(tokenizer_file)).compile()
        self._truncation = Truncation(MAX_TOKENS)

    def embed_documents(self, texts: list[str]) -> NDArray[np.float32]:
        if len(texts) < FEWEST_IN_PARALLEL:
            return np.stack([self._embed(text) for text in texts])
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as threads:
            return np.stack(list(threads.map(self._embed, texts)))

    def _embed(self, text: str) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0][0].mean(axis=0))
