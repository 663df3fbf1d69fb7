"""Sending spans to a collector over OTLP/HTTP, live or afterwards."""

import os
import threading
from collections.abc import Sequence
from functools import cache

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from coscientist.domain.errors import RunError
from coscientist.domain.spans import SpanRecord
from coscientist.tracing import attributes

BATCH = 256
# All that a run's end waits for a collector that has not failed yet.
FLUSH_SECONDS = 1.0


def configured_endpoint() -> str | None:
    base = os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    return os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or (traces_url(base) if base else None)


def traces_url(url: str) -> str:
    return url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"


@cache
def _resource() -> Resource:
    return Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", attributes.SERVICE)})


def span_context(trace_id: str, span_id: str) -> trace.SpanContext:
    return trace.SpanContext(int(trace_id, 16), int(span_id, 16), False, trace.TraceFlags(trace.TraceFlags.SAMPLED))


def span_kind(name: str) -> trace.SpanKind:
    return trace.SpanKind.CLIENT if name.startswith("chat ") else trace.SpanKind.INTERNAL


def readable(spans: Sequence[SpanRecord]) -> list[ReadableSpan]:
    """Stored spans in the SDK's form, for any exporter."""
    service, scope = _resource(), InstrumentationScope(attributes.SERVICE)
    return [
        ReadableSpan(
            name=span.name,
            context=span_context(span.trace_id, span.span_id),
            parent=span_context(span.trace_id, span.parent_id) if span.parent_id else None,
            resource=service,
            attributes=span.attributes,
            links=[trace.Link(span_context(*span.link))] if span.link else (),
            kind=span_kind(span.name),
            status=trace.Status(trace.StatusCode.ERROR, span.error) if span.error else trace.Status(),
            start_time=span.start_ns,
            end_time=span.end_ns,
            instrumentation_scope=scope,
        )
        for span in spans
    ]


def send(spans: Sequence[SpanRecord], url: str) -> None:
    exporter = _exporter(traces_url(url))
    try:
        # An empty batch still tests the collector.
        for start in range(0, len(spans) or 1, BATCH):
            if exporter.export(readable(spans[start : start + BATCH])) is not SpanExportResult.SUCCESS:
                raise RunError(
                    f"{traces_url(url)} did not take the spans; check that a collector is up there "
                    "and that this is its OTLP/HTTP port, usually 4318."
                )
    finally:
        exporter.shutdown()


class LiveExport(SpanExporter):
    """Exports from a background thread, and knows whether every span arrived."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._exporter = _exporter(url)
        self._submitted = 0
        self._sent = 0
        self._failed = False
        self._processor = BatchSpanProcessor(self, schedule_delay_millis=1000, max_export_batch_size=BATCH)

    def submit(self, span: SpanRecord) -> None:
        self._submitted += 1
        self._processor.on_end(readable([span])[0])

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = self._exporter.export(spans)
        self._failed = result is not SpanExportResult.SUCCESS
        self._sent += 0 if self._failed else len(spans)
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()

    def finish(self) -> bool:
        """Whether all spans were delivered. A dead collector is left to a thread that nothing waits for."""
        flusher = threading.Thread(target=self._processor.shutdown, daemon=True)
        flusher.start()
        flusher.join(0 if self._failed else FLUSH_SECONDS)
        return self._sent == self._submitted


def _exporter(url: str) -> SpanExporter:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    return OTLPSpanExporter(endpoint=url, timeout=5)
