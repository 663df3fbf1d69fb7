"""Turns a publisher's SmolLM2-family safetensors into a GGUF file, without torch."""

import json
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

# Below this width, 4-bit weights visibly damage the replies and save little time.
SMALLEST_4BIT_WIDTH = 2048

Track = Callable[[list[str]], Iterable[str]]


def is_convertible(config_file: Path) -> bool:
    """The tokenizer settings written below are right for this family alone."""
    config = _read_json(config_file)
    return (config.get("model_type"), config.get("vocab_size")) == ("llama", 49152)


def convert(
    config_file: Path, tokenizer_file: Path, tokenizer_config_file: Path, weights_file: Path, target: Path, track: Track
) -> None:
    config = _read_json(config_file)
    writer = gguf.GGUFWriter(target, "llama")
    _add_architecture(writer, config)
    _add_tokenizer(writer, _read_json(tokenizer_file), config)
    writer.add_chat_template(_read_json(tokenizer_config_file)["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    kinds = gguf.GGMLQuantizationType
    body_kind = kinds.Q4_0 if config["hidden_size"] >= SMALLEST_4BIT_WIDTH else kinds.Q8_0
    for name, weights in _read_tensors(weights_file, track):
        if name.endswith("q_proj.weight"):
            weights = _interleave_heads(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = _interleave_heads(weights, config["num_key_value_heads"])
        kind = kinds.F32 if weights.ndim == 1 else body_kind if ".layers." in name else kinds.Q8_0
        gguf_name = names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor(gguf_name, gguf.quants.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _read_tensors(path: Path, track: Track) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The safetensors library cannot hand bfloat16 to numpy, so the format is read here."""
    with path.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
        header.pop("__metadata__", None)
        for name in track(list(header)):
            entry = header[name]
            start, end = entry["data_offsets"]
            file.seek(8 + header_size + start)
            raw = file.read(end - start)
            if entry["dtype"] == "BF16":
                values = (np.frombuffer(raw, "<u2").astype(np.uint32) << 16).view(np.float32)
            else:
                values = np.frombuffer(raw, {"F16": "<f2", "F32": "<f4"}[entry["dtype"]]).astype(np.float32)
            yield name, values.reshape(entry["shape"])


def _interleave_heads(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp pairs neighbouring rotary dimensions, where the checkpoint splits them in halves."""
    halves = weights.reshape(heads, 2, weights.shape[0] // heads // 2, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
