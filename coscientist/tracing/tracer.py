"""The one wrapper through which a run makes spans. Each is stored, and also sent wherever the user asked."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from opentelemetry import context, trace
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

from coscientist.domain.errors import CoscientistError
from coscientist.domain.spans import Attribute, SpanRecord, SpanSink
from coscientist.tracing import attributes, otlp

# Jaeger's page gets slow beyond a few thousand spans.
SPANS_PER_TRACE = 2000

_current: ContextVar["Span"] = ContextVar("coscientist_span")


class Span:
    def __init__(self, record: SpanRecord, live: trace.Span) -> None:
        self.record = record
        self.live = live
        # Exported on request but not stored with the span, since the journal already holds the text.
        self.content: Mapping[str, Attribute] = {}

    def set(self, values: Mapping[str, Attribute]) -> None:
        self.record.attributes.update(values)

    def fail(self, kind: str, message: str) -> None:
        self.record.error = message or kind
        self.set({attributes.ERROR_TYPE: kind})


class RunTracer:
    """Where the application has set a tracer provider, that provider makes and exports the spans."""

    def __init__(self, study: str, sink: SpanSink) -> None:
        self._study = study
        self._sink = sink
        self._tracer = trace.get_tracer(attributes.SERVICE)
        endpoint = None if _application_has_provider() else otlp.configured_endpoint()
        self._export = otlp.LiveExport(endpoint) if endpoint else None
        self._ids = RandomIdGenerator()
        self._part = self._spans_in_part = 0
        self._root = self._start_part(trace.get_current_span(), None)

    def start_job(self, agent: str, values: Mapping[str, Attribute]) -> Span:
        if self._spans_in_part >= SPANS_PER_TRACE:
            full = self._root
            self.end(full)
            self._root = self._start_part(trace.INVALID_SPAN, (full.record.trace_id, full.record.span_id))
        return self._start("invoke_agent", agent, {attributes.AGENT: agent, **values}, self._root.live, None)

    @contextmanager
    def span(self, operation: str, subject: str, values: Mapping[str, Attribute]) -> Iterator[Span]:
        """A model call or a tool, under the running job."""
        parent = _current.get()
        shared = {k: v for k, v in parent.record.attributes.items() if k in (attributes.JOB, attributes.HYPOTHESES)}
        span = self._start(operation, subject, {**shared, **values}, parent.live, None)
        try:
            with self.within(span):
                yield span
        finally:
            self.end(span)

    def finish(self, stop_reason: str, fault: str | None) -> str | None:
        """Returns the collector's address if some spans did not reach it."""
        self._root.set({attributes.STOP_REASON: stop_reason})
        if fault:
            self._root.fail(stop_reason, "The run stopped on a fault; `coscientist show` gives the cause.")
        try:
            self.end(self._root)
        finally:
            delivered = self._export is None or self._export.finish()
        return None if delivered or not self._export else self._export.url

    def _start_part(self, parent: trace.Span, link: tuple[str, str] | None) -> Span:
        self._part += 1
        self._spans_in_part = 0
        values: dict[str, Attribute] = {attributes.WORKFLOW: attributes.SERVICE, attributes.PART: self._part}
        return self._start("invoke_workflow", attributes.SERVICE, values, parent, link)

    @contextmanager
    def within(self, span: Span) -> Iterator[None]:
        """Makes the span the parent of new ones, and records an error that passes through."""
        ours, theirs = _current.set(span), context.attach(trace.set_span_in_context(span.live))
        try:
            yield
        except BaseException as error:
            if not span.record.error:
                # Other errors' messages may quote a prompt or a reply.
                span.fail(type(error).__name__, str(error) if isinstance(error, CoscientistError) else "")
            raise
        finally:
            context.detach(theirs)
            _current.reset(ours)

    def _start(
        self,
        operation: str,
        subject: str,
        values: Mapping[str, Attribute],
        parent: trace.Span,
        link: tuple[str, str] | None,
    ) -> Span:
        name, start = f"{operation} {subject}", time.time_ns()
        values = {attributes.OPERATION: operation, attributes.STUDY: self._study, **values}
        links = [trace.Link(otlp.span_context(*link))] if link else None
        live = self._tracer.start_span(
            name, trace.set_span_in_context(parent), otlp.span_kind(name), values, links, start
        )
        above = parent.get_span_context()
        if not live.get_span_context().is_valid or live.get_span_context() == above:
            # No provider is recording, so the span needs ids of its own.
            trace_id = above.trace_id if above.is_valid else self._ids.generate_trace_id()
            live = trace.NonRecordingSpan(trace.SpanContext(trace_id, self._ids.generate_span_id(), False))
        ids = live.get_span_context()
        parent_id = trace.format_span_id(above.span_id) if above.is_valid else None
        record = SpanRecord(
            trace.format_trace_id(ids.trace_id),
            trace.format_span_id(ids.span_id),
            parent_id,
            name,
            start,
            values,
            link=link,
        )
        self._spans_in_part += 1
        self._sink.save_span(record)
        return Span(record, live)

    def end(self, span: Span) -> None:
        record = span.record
        record.end_ns = time.time_ns()
        exported = {**record.attributes, **span.content}
        span.live.set_attributes(exported)
        if record.error:
            span.live.set_status(trace.StatusCode.ERROR, record.error)
        span.live.end(record.end_ns)
        if self._export:
            self._export.submit(replace(record, attributes=exported))
        self._sink.save_span(record)


def _application_has_provider() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)
