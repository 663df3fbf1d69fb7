"""A model whose hypotheses carry a planted quality, so that a test knows the true ranking."""

import asyncio
import json
import math
import random
import re
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coscientist.domain.model import FREE, ModelInfo, Reply, Request, Tokens
from coscientist.domain.words import sentences

_PLANTED = re.compile(r"planted quality ([-+]\d+\.\d+)")
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
_SOURCE = re.compile(rf'^\[(S\d+)\][^"\n]*{_QUOTED}: ({_QUOTED})', re.MULTILINE)
_WORDS = """acid alloy antigen axon basalt biofilm calcium catalyst chloroplast collagen coral cortex crystal dopamine
    electrode enzyme estuary ferment fungus glacier glucose graphene hormone insulin isotope keratin larva laser lignin
    lipid magma membrane methane mitochondria monsoon neuron nitrate ozone peptide photon plankton plasma pollen polymer
    protease quartz retina ribosome root salinity sediment silica soot spore sulfur telomere tundra vaccine virus zinc
""".split()  # noqa: SIM905
DIMENSIONS = 384


def planted_quality(statement: str) -> float:
    """The true strength, in logits, of a hypothesis that `SimulatedModel` wrote."""
    if planted := _PLANTED.search(statement):
        return float(planted[1])
    raise ValueError(f"No quality is planted in {statement!r:.60}.")


def count_tokens(*texts: str) -> int:
    return math.ceil(sum(len(text.encode()) for text in texts) / 4)


class SimulatedModel:
    """Pass it as a study's `model`, or serve it with `LoopbackServer`. It fills in any reply schema.

    As a judge it prefers the first with probability sigmoid(skill * difference in quality + order_bias), and with
    `soft` it reports those odds. A child's quality is its best parent's plus `evolution_gain`, with noise.
    It cites the sources that it is shown, truthfully.
    `respond` sees each request (`system`, `user`, `schema`) first, and may return the reply's text.
    """

    def __init__(
        self,
        name: str = "planted",
        *,
        seed: int = 0,
        skill: float = 1.0,
        order_bias: float = 0.0,
        soft: bool = False,
        evolution_gain: float = 0.0,
        latency: float = 0.0,
        respond: Callable[[Request], str | None] | None = None,
    ) -> None:
        self.info = ModelInfo("simulated", name, FREE, seconds_per_call=latency or 0.01)
        self.requests: list[Request] = []
        self._random = random.Random(seed)
        self._skill = skill
        self._order_bias = order_bias
        self._soft = soft
        self._evolution_gain = evolution_gain
        self._latency = latency
        self._respond = respond

    async def complete(self, request: Request) -> Reply:
        await asyncio.sleep(self._latency)
        return self.answer(request)

    async def aclose(self) -> None:
        """It holds nothing open."""

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        text, p_first = self._respond(request) if self._respond else None, None
        if text is None:
            data = self._fill(request.schema, request.schema)
            shown = [float(quality) for quality in _PLANTED.findall(request.user)]
            if "statement" in data:
                data["statement"] = self._statement(shown)
            if "winner" in data:
                data["winner"], p_first = self._verdict(shown)
            self._cite(data, request.user)
            text = json.dumps(data)
        return Reply(text, Tokens(count_tokens(request.system, request.user), count_tokens(text)), p_first=p_first)

    def _cite(self, data: dict[str, Any], prompt: str) -> None:
        """It quotes the first sentence of the first sources that it is shown."""
        cited = [
            {"claim": quote, "source": label, "quote": quote}
            for label, text in _SOURCE.findall(prompt)
            if (quote := sentences(json.loads(text))[0])
        ]
        for name in {"citations", "findings"} & data.keys():
            data[name] = cited[:2]
        if "closest_source" in data and cited:
            data |= {"closest_source": cited[-1]["source"], "closest_quote": cited[-1]["quote"]}
        if "follow_up" in data:
            data["follow_up"] = []

    def _statement(self, parents: list[float]) -> str:
        quality = (
            self._random.gauss(max(parents) + self._evolution_gain, 0.6) if parents else self._random.gauss(0, 1.2)
        )
        return f"{self._phrase(10)} (planted quality {quality:+.3f})."

    def _verdict(self, shown: list[float]) -> tuple[str, float | None]:
        logit = self._order_bias + (self._skill * (shown[0] - shown[1]) if len(shown) > 1 else 0)
        if self._soft:
            odds = _sigmoid(logit + self._random.gauss(0, 0.5))
            return "a" if odds > 0.5 else "b", odds
        return "a" if self._random.random() < _sigmoid(logit) else "b", None

    def _fill(self, schema: Mapping[str, Any], root: Mapping[str, Any]) -> Any:
        if "$ref" in schema:
            return self._fill(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
        if "anyOf" in schema:
            return self._fill(schema["anyOf"][0], root)
        if "enum" in schema or "const" in schema:
            return schema.get("enum", [schema.get("const")])[0]
        match schema.get("type"):
            case "object":
                return {name: self._fill(field, root) for name, field in schema.get("properties", {}).items()}
            case "array":
                count = min(max(6, schema.get("minItems", 0)), schema.get("maxItems", 99))
                return [self._fill(schema.get("items", {}), root) for _ in range(count)]
            case "integer" | "number":
                return schema.get("minimum", 1)
            case "boolean":
                return True
        return self._phrase(6)[: schema.get("maxLength")]

    def _phrase(self, length: int) -> str:
        return " ".join(self._random.sample(_WORDS, length)).capitalize()


class SimulatedEmbeddings:
    """Counts of hashed words. They are instant and need no download."""

    def embed_documents(self, texts: list[str]) -> NDArray[np.float32]:
        vectors = np.zeros((len(texts), DIMENSIONS), dtype=np.float32)
        for row, text in enumerate(texts):
            for word in re.findall(r"\w+", text.casefold()):
                vectors[row, zlib.crc32(word.encode()) % DIMENSIONS] += 1
        return vectors


def _sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
