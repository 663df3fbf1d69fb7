"""The default embeddings: MiniLM on ONNX Runtime, on this machine."""

import os

import numpy as np
from numpy.typing import NDArray

from coscientist.models import hub

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model.onnx", "tokenizer.json")
MAX_TOKENS = 256


def is_downloaded() -> bool:
    return all(hub.cached_file(REPOSITORY, name) for name in _FILES)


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
        return np.stack([self._embed(text) for text in texts])

    def _embed(self, text: str) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0][0].mean(axis=0))
