"""One attempt at a call: it takes a slot, is reserved on disk, traced, sent, and settled."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from coscientist.domain.budget import Usage
from coscientist.domain.model import Model, Outcome, ProviderError, Reply, Request, Tokens
from coscientist.domain.spans import Attribute
from coscientist.memory.journal import Journal
from coscientist.orchestrator.costs import Cost, worst_case
from coscientist.orchestrator.ledger import Ledger
from coscientist.tracing import attributes
from coscientist.tracing.tracer import RunTracer


@dataclass(frozen=True)
class Call:
    job: int
    step: str
    fingerprint: str
    request: Request
    # The part of the budget that this call may not touch.
    kept_back: Callable[[], Cost]
    # Validates a reply before it is journalled, so that only sound replies are ever replayed.
    check: Callable[[Reply], Reply]


class Meter:
    def __init__(self, journal: Journal, ledger: Ledger, tracer: RunTracer, slots: int) -> None:
        self._journal = journal
        self._ledger = ledger
        self._tracer = tracer
        self._slots = asyncio.Semaphore(slots)
        self._export_content = attributes.content_requested()

    async def attempt(self, model: Model, call: Call) -> Reply:
        worst = worst_case(model.info, call.request)
        async with self._slots:
            await self._ledger.wait_for_room(Cost.of(worst), call.kept_back)
            with self._ledger.reserved(Cost.of(worst)):
                return await self._send(model, call, worst)

    async def _send(self, model: Model, call: Call, worst: Usage) -> Reply:
        info, request = model.info, call.request
        values: dict[str, Attribute] = {
            attributes.PROVIDER: attributes.provider_name(info.provider),
            attributes.MODEL: info.id,
            attributes.MAX_TOKENS: request.max_tokens,
            attributes.STEP: call.step,
        }
        started = time.monotonic()
        reply = Reply("", None, Outcome.LOST, "the run stopped")
        with ExitStack() as stack:
            # One transaction, so that even after a kill the trace holds every call that the export counts.
            with self._journal.transaction():
                id = self._journal.reserve(call.job, call.step, info.label, call.fingerprint, request, worst)
                span = stack.enter_context(self._tracer.span("chat", info.id, values | {attributes.CALL: id}))
            try:
                reply = call.check(await model.complete(request))
            except ProviderError as error:
                reply = Reply("", None, error.outcome, str(error))
                raise
            except Exception as error:
                # The SDKs raise all sorts over a body that is not what the provider should send.
                reply = Reply("", None, Outcome.LOST, f"unreadable response, {type(error).__name__}")
                raise ProviderError(reply.outcome, reply.detail) from error
            finally:
                usage, estimated = _billed(model, reply, worst)
                self._ledger.charge(usage, time.monotonic() - started)
                self._journal.settle(id, reply, usage, estimated)
                span.set({attributes.OUTCOME: reply.outcome.value, **attributes.of_usage(usage, estimated)})
                if reply.outcome is not Outcome.OK:
                    span.fail(reply.outcome.value, reply.detail)
                if self._export_content:
                    span.content = attributes.of_content(request.system, request.user, reply.text)
        return reply


def _billed(model: Model, reply: Reply, worst: Usage) -> tuple[Usage, bool]:
    """What to count, and whether that is an upper bound in place of the provider's own figure."""
    # No prompt is free, so a zero means that the server does not count. A blocked prompt is the exception.
    if reply.tokens and (reply.tokens.input or reply.outcome is Outcome.REFUSED):
        return model.info.usage(reply.tokens), False
    if reply.outcome is Outcome.LOST:
        return worst, True
    if reply.outcome in (Outcome.OK, Outcome.TRUNCATED, Outcome.REFUSED, Outcome.INVALID):
        return model.info.usage(Tokens(worst.input_tokens, min(worst.output_tokens, len(reply.text.encode())))), True
    return Usage(), False
