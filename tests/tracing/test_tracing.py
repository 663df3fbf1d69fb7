import json
from collections import Counter

import langsmith.utils
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from coscientist import Budget
from tests.helpers import PROVIDERS, SIX_AGENTS, attributes_of, dead_address, new_study, otlp_collector, rows


@pytest.fixture(autouse=True)
def patient_flush(monkeypatch):
    monkeypatch.setattr("coscientist.tracing.otlp.FLUSH_SECONDS", 20)


def assert_one_whole_tree(spans, report):
    by_id = {span.span_id: span for span in spans}
    operation = {span.span_id: span.name.split()[0] for span in spans}
    assert {(operation.get(span.parent_span_id), operation[span.span_id]) for span in spans} == {
        (None, "invoke_workflow"),
        ("invoke_workflow", "invoke_agent"),
        ("invoke_agent", "chat"),
        ("invoke_agent", "execute_tool"),
    }
    assert {span.trace_id.hex() for span in spans} == set(report.study.trace_ids)
    assert all(by_id[span.parent_span_id].trace_id == span.trace_id for span in spans if span.parent_span_id)
    values = [attributes_of(span) for span in spans]
    assert {value["coscientist.study.id"] for value in values} == {report.study.id}
    assert {value.get("gen_ai.agent.name") for value in values} >= SIX_AGENTS
    assert sum(value.get("gen_ai.usage.input_tokens", 0) for value in values) == report.usage.input_tokens
    assert sum(value.get("gen_ai.usage.output_tokens", 0) for value in values) == report.usage.output_tokens


def test_spans_go_out_over_otlp_with_ids_tokens_and_errors_but_no_text(server, monkeypatch, quick_retries):
    server.script(503, '{"error": {"message": "Down"}}')
    with otlp_collector() as (url, spans):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        report = new_study(PROVIDERS[0]).run(Budget(calls=30)).report()

    assert_one_whole_tree(spans, report)
    assert len(report.study.trace_ids) == 1 and rows("SELECT count(*) FROM spans") == [(len(spans),)]
    assert [attributes_of(span)["error.type"] for span in spans if span.status.code == 2] == ["unavailable"]
    writers = [attributes_of(span) for span in spans if span.name == "invoke_agent generation"]
    assert all(span["coscientist.job.id"] and span["coscientist.hypothesis.ids"].values for span in writers)
    assert "coral reefs" not in str(spans) and "planted quality" not in str(spans)


def test_prompt_text_is_exported_on_request(monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    with otlp_collector() as (url, spans):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        new_study().run(Budget(calls=9))

    assert "coral reefs" in str(spans) and "planted quality" in str(spans)


def test_a_stored_run_is_sent_afterwards_and_open_spans_are_closed(cli):
    report = new_study().run(Budget(calls=20)).report()
    rows("UPDATE spans SET end_ns = NULL WHERE parent_id IS NULL")

    with otlp_collector() as (url, spans):
        code, out, _ = cli("trace", "--otlp", url, "--json")
        assert_one_whole_tree(spans, report)
        assert (code, json.loads(out)["spans"]) == (0, len(spans)) and "coral reefs" not in str(spans)
        assert (
            spans[0].end_time_unix_nano == max(span.end_time_unix_nano for span in spans) and spans[0].status.code == 2
        )
        assert cli("trace", "--otlp", f"{url}/v1/traces", "--content")[0] == 0 and "coral reefs" in str(spans)
        assert cli("trace", "--otlp", f"{url}/wrong")[0] == 1


def test_a_long_run_is_split_into_linked_traces(monkeypatch, cli):
    monkeypatch.setattr("coscientist.tracing.tracer.SPANS_PER_TRACE", 50)
    report = new_study().run(Budget(calls=80)).report()

    with otlp_collector() as (url, spans):
        cli("trace", "--otlp", url)

    assert_one_whole_tree(spans, report)
    roots = [span for span in spans if not span.parent_span_id]
    assert len(roots) > 2 and max(Counter(span.trace_id for span in spans).values()) < 80
    assert [root.links[0].span_id for root in roots[1:]] == [root.span_id for root in roots[:-1]]


def test_a_dead_collector_does_not_fail_the_run(monkeypatch):
    monkeypatch.setattr("coscientist.tracing.otlp.FLUSH_SECONDS", 0.05)
    with dead_address() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        study = new_study()
        events = list(study.stream(Budget(calls=12)))

    assert study.ranked() and any("coscientist trace --otlp" in event.message for event in events)


def test_an_applications_own_provider_is_respected(server, monkeypatch):
    provider, exported = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exported))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)

    with otlp_collector() as (url, sent), provider.get_tracer("app").start_as_current_span("request") as outer:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        report = new_study(PROVIDERS[0]).run(Budget(calls=12)).report()

    spans = exported.get_finished_spans()
    assert trace.get_tracer_provider() is provider and not sent
    assert report.study.trace_ids == (trace.format_trace_id(outer.get_span_context().trace_id),)
    assert rows("SELECT count(*) FROM spans") == [(len(spans) - 1,)]
    assert sum(span.attributes.get("gen_ai.usage.input_tokens", 0) for span in spans) == report.usage.input_tokens


def test_langsmith_stays_off_although_its_variables_are_set(server, monkeypatch):
    for name, value in {"TRACING": "true", "ENDPOINT": server.url, "API_KEY": "made-up"}.items():
        monkeypatch.setenv(f"LANGSMITH_{name}", value)
    langsmith.utils.get_env_var.cache_clear()
    tracers = []
    monkeypatch.setattr("langchain_core.tracers.langchain.LangChainTracer.__init__", lambda *a, **k: tracers.append(a))
    try:
        assert langsmith.utils.tracing_is_enabled()
        new_study().run(Budget(calls=12))
    finally:
        monkeypatch.delenv("LANGSMITH_TRACING")
        langsmith.utils.get_env_var.cache_clear()

    assert not tracers
