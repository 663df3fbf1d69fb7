"""A span as the study file keeps it."""

from dataclasses import dataclass, field
from typing import Protocol

Attribute = str | int | float | bool | list[str]


@dataclass
class SpanRecord:
    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    start_ns: int
    attributes: dict[str, Attribute] = field(default_factory=dict)
    end_ns: int | None = None
    error: str | None = None
    # The trace id and span id of the part of the run that this one continues.
    link: tuple[str, str] | None = None


class SpanSink(Protocol):
    def save_span(self, span: SpanRecord) -> None:
        """Called when the span starts and again when it ends."""
