"""Every search and tool call passes through here, to be traced, journalled, and replayed on a resume."""

import json
from collections.abc import Awaitable, Callable, Mapping

from coscientist.domain.errors import NoAnswer
from coscientist.memory.tool_journal import ToolJournal
from coscientist.tracing import attributes
from coscientist.tracing.tracer import RunTracer


class ToolRunner:
    def __init__(self, journal: ToolJournal, tracer: RunTracer) -> None:
        self._journal = journal
        self._tracer = tracer

    async def run(
        self, job: int, step: str, tool: str, arguments: Mapping[str, object], work: Callable[[], Awaitable[str]]
    ) -> str:
        """`work` raises `NoAnswer` for a failure, which is journalled too."""
        asked = json.dumps(arguments, sort_keys=True)
        if (outcome := self._journal.replay(job, step, tool, asked)) is None:
            with self._tracer.span("execute_tool", tool, {attributes.TOOL: tool, attributes.STEP: step}) as span:
                try:
                    outcome = await work(), False
                except NoAnswer as error:
                    outcome = str(error), True
                    # Not its message, which may quote the arguments.
                    span.fail("tool_error", "The tool failed; the study's warnings give the cause.")
                id = self._journal.record(job, step, tool, asked, outcome[0], failed=outcome[1])
                span.set({attributes.TOOL_CALL: str(id)})
        result, failed = outcome
        if failed:
            raise NoAnswer(result)
        return result
