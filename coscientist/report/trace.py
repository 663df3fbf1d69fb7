"""A study's stored spans, made whole for a collector."""

from collections import defaultdict

from coscientist.domain.spans import SpanRecord
from coscientist.memory.database import StudyFile
from coscientist.memory.journal import Journal
from coscientist.memory.spans import Spans
from coscientist.memory.studies import find_study
from coscientist.tracing import attributes


def stored_trace(file: StudyFile, study: str, *, content: bool = False) -> list[SpanRecord]:
    journal = Journal(file, study)
    with file.transaction(writing=False):
        running = find_study(file, study).status == "running"
        spans = Spans(file, study).all()
        last_seen: defaultdict[str, int] = defaultdict(int)
        for span in spans:
            last_seen[span.trace_id] = max(last_seen[span.trace_id], span.end_ns or span.start_ns)
        for span in spans:
            if isinstance(id := span.attributes.get(attributes.CALL), int):
                # The journal is the record of spending, also where a kill came before the span's end.
                call = journal.call(id)
                span.attributes |= attributes.of_usage(call.usage, call.estimated)
                span.attributes |= attributes.of_content(call.system, call.user, call.reply) if content else {}
            if span.end_ns is None:
                span.end_ns = last_seen[span.trace_id]
                span.error = "Still running when it was sent." if running else "The process ended before this did."
                span.attributes[attributes.ERROR_TYPE] = "unfinished"
    return spans
