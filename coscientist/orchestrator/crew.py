"""The jobs in flight: each an asyncio task that outlives the supervisor's steps."""

import asyncio
import contextvars
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import langsmith
from langchain_core.callbacks import Callbacks
from langchain_core.runnables import RunnableLambda

from coscientist.domain.contract import Agent, Job, Result
from coscientist.domain.spans import Attribute
from coscientist.memory.findings import StoredJob
from coscientist.orchestrator.context import JobContext, Services
from coscientist.orchestrator.costs import Duty
from coscientist.orchestrator.reserve import Reserve
from coscientist.tracing import attributes
from coscientist.tracing.tracer import RunTracer, Span


@dataclass(frozen=True)
class Running:
    stored: StoredJob
    context: JobContext
    duty: Duty | None

    @property
    def open_calls(self) -> int:
        return max(0, self.stored.job.calls - self.context.answers)


class Crew:
    def __init__(
        self, agents: Mapping[str, Agent], services: Services, reserve: Reserve, tracer: RunTracer, callbacks: Callbacks
    ) -> None:
        self.running: dict[asyncio.Task[Result], Running] = {}
        self._agents = agents
        self._services = services
        self._reserve = reserve
        self._tracer = tracer
        self._callbacks = callbacks
        self._spans: dict[int, Span] = {}

    def start(self, stored: StoredJob, duty: Duty | None) -> None:
        context = JobContext(self._services, stored, self._reserve, duty)
        # In the supervisor's own context the agent's graph would join the supervisor's graph run.
        task = asyncio.create_task(self._run(stored, context), context=contextvars.Context())
        self.running[task] = Running(stored, context, duty)

    def by_agent(self) -> Counter[str]:
        return Counter(running.stored.agent for running in self.running.values())

    def close_span(self, stored: StoredJob, new_hypotheses: list[str]) -> None:
        """A job's span ends once its result is stored, when the ids of its hypotheses are known."""
        if span := self._spans.pop(stored.id, None):
            if new_hypotheses:
                span.set({attributes.HYPOTHESES: [*stored.job.hypotheses, *new_hypotheses]})
            self._tracer.end(span)

    async def _run(self, stored: StoredJob, context: JobContext) -> Result:
        values: dict[str, Attribute] = {attributes.JOB: stored.id, attributes.JOB_KIND: stored.job.kind}
        if stored.job.hypotheses:
            values[attributes.HYPOTHESES] = list(stored.job.hypotheses)
        span = self._spans[stored.id] = self._tracer.start_job(stored.agent, values)

        async def run(job: Job) -> Result:
            result = await self._agents[stored.agent].run(job, context)
            # Anything else is refused when it is collected.
            return context.with_citations_checked(result) if isinstance(result, Result) else result

        # LangSmith would otherwise upload every prompt wherever its variables happen to be set.
        with self._tracer.within(span), langsmith.tracing_context(enabled=False):
            if self._callbacks:
                return await RunnableLambda(run, name=stored.agent).ainvoke(stored.job, {"callbacks": self._callbacks})
            return await run(stored.job)
