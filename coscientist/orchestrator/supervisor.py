"""The supervisor: a graph that loops dispatch and collect, with no rounds and no barriers.

Its state holds counters only. The job table is its checkpoint.
"""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypedDict

import langsmith
from langchain_core.callbacks import Callbacks
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from coscientist.domain.errors import RunError
from coscientist.orchestrator.collect import Collector
from coscientist.orchestrator.crew import Crew
from coscientist.orchestrator.dispatch import Dispatcher
from coscientist.orchestrator.ledger import Ledger

HEARTBEAT_SECONDS = 1.0


class Counters(TypedDict):
    running: int


class Supervisor:
    def __init__(
        self, dispatcher: Dispatcher, collector: Collector, crew: Crew, ledger: Ledger, heartbeat: Callable[[], None]
    ) -> None:
        self._dispatcher = dispatcher
        self._collector = collector
        self._crew = crew
        self._ledger = ledger
        self._heartbeat = heartbeat

    async def run(self, callbacks: Callbacks) -> None:
        graph = StateGraph(Counters)
        graph.add_node("dispatch", self._dispatch, destinations=("collect", END))
        graph.add_node("collect", self._collect)
        graph.add_edge(START, "dispatch")
        graph.add_edge("collect", "dispatch")
        compiled = graph.compile(checkpointer=False, name="supervisor")
        self._dispatcher.resume_open_jobs()
        with langsmith.tracing_context(enabled=False):
            await compiled.ainvoke({"running": 0}, {"recursion_limit": sys.maxsize, "callbacks": callbacks})

    async def wind_down(self, grace_seconds: float) -> None:
        """Gives calls that are already paid for a moment to come back. Unfinished jobs stay in the table."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(grace_seconds):
                    await self._ledger.close()
                    if self._crew.running:
                        await asyncio.wait(self._crew.running, timeout=0.1)
        finally:
            tasks = list(self._crew.running)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for task in tasks:
                # The run already has its cause for stopping.
                with suppress(RunError):
                    self._collector.collect(task)

    async def _dispatch(self, state: Counters) -> Command[str]:
        self._collector.read_inbox()
        self._collector.keep_fitted()
        self._dispatcher.fill()
        return Command(goto="collect" if self._crew.running else END)

    async def _collect(self, state: Counters) -> Counters:
        running = self._crew.running
        done, _ = await asyncio.wait(running, timeout=HEARTBEAT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        for task in sorted(done, key=lambda task: running[task].stored.id):
            self._collector.collect(task)
        self._heartbeat()
        if self._ledger.seconds_left <= 0:
            for task, job in running.items():
                if (job.duty is None and job.open_calls) or self._ledger.overtime_is_up:
                    task.cancel()
        return {"running": len(running)}
