"""The proximity graph: an embedding of each hypothesis's statement, made once and stored."""

import asyncio
from collections.abc import Sequence

import numpy as np

from coscientist.domain.contract import Embeddings
from coscientist.domain.goal import Goal
from coscientist.domain.records import Hypothesis
from coscientist.memory.findings import GOAL_SUBJECT, Findings
from coscientist.models.embeddings import unit_vectors
from coscientist.orchestrator.pool import Pool
from coscientist.tournament.clusters import apart_from_goal
from coscientist.tournament.fit import Floats
from coscientist.tracing import attributes
from coscientist.tracing.tracer import RunTracer


class Neighbours:
    def __init__(self, embeddings: Embeddings, goal: Goal, pool: Pool, findings: Findings, tracer: RunTracer) -> None:
        self._embeddings = embeddings
        self._goal = goal
        self._pool = pool
        self._findings = findings
        self._tracer = tracer
        self._vectors = findings.vectors()
        self._lock = asyncio.Lock()

    async def nearest(self, id: str) -> tuple[Hypothesis, float] | None:
        """Only earlier hypotheses count, so that of two twins written at once exactly one survives."""
        await self._embed_new()
        ids = list(self._pool.hypotheses)
        earlier = ids[: ids.index(id)]
        if not earlier:
            return None
        # Not a matrix product, which would wake BLAS threads that then spin.
        similarity = np.einsum("ij,j->i", np.array([self._vectors[other] for other in earlier]), self._vectors[id])
        return self._pool.hypotheses[earlier[int(similarity.argmax())]], float(similarity.max())

    def similarity(self, ids: Sequence[str]) -> Floats:
        goal = self._vectors.get(GOAL_SUBJECT)
        if goal is None:
            return np.zeros((len(ids), len(ids)))
        points = apart_from_goal(np.array([self._vectors.get(id, goal * 0) for id in ids]), goal)
        return np.asarray(points @ points.T, dtype=np.float64)

    async def _embed_new(self) -> None:
        async with self._lock:
            texts = {GOAL_SUBJECT: self._goal.text} | {id: h.statement for id, h in self._pool.hypotheses.items()}
            new = {subject: text for subject, text in texts.items() if subject not in self._vectors}
            if not new:
                return
            with self._tracer.span("execute_tool", "embed", {attributes.TOOL: "embed"}):
                vectors = await asyncio.to_thread(unit_vectors, self._embeddings, list(new.values()))
            embedded = dict(zip(new, vectors, strict=True))
            self._findings.add_vectors(embedded)
            self._vectors |= embedded
