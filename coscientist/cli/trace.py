"""coscientist trace"""

import json

import click

from coscientist.cli.options import common_options, study_option


@click.command()
@click.option("--otlp", "url", metavar="URL", required=True, help="An OTLP/HTTP collector, like http://localhost:4318.")
@click.option("--content", is_flag=True, help="Also send the prompts and replies.")
@study_option
@common_options
def trace(url: str, content: bool, study_id: str | None, db: str | None, as_json: bool) -> None:
    """Send a study's stored traces to Jaeger or another collector."""
    from coscientist.memory.database import StudyFile, study_file_path
    from coscientist.memory.studies import find_study
    from coscientist.models.names import checked_url
    from coscientist.report.trace import stored_trace
    from coscientist.tracing import attributes, otlp

    url = checked_url(url, "collector's address")
    with StudyFile(study_file_path(db)) as file:
        spans = stored_trace(file, find_study(file, study_id).id, content=content or attributes.content_requested())
    otlp.send(spans, url)
    trace_ids = list(dict.fromkeys(span.trace_id for span in spans))
    if as_json:
        click.echo(json.dumps({"spans": len(spans), "trace_ids": trace_ids}))
    else:
        click.echo(f"Sent {len(spans):,} spans to {url}. Trace ids: {', '.join(trace_ids) or 'none'}")
