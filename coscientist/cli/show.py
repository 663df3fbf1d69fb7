"""coscientist show"""

import json

import click

from coscientist.cli.options import common_options, study_option
from coscientist.domain.errors import InputError


@click.command()
@click.argument("hypothesis", required=False)
@click.option("--queries", is_flag=True, help="List every query that was sent to a literature service.")
@study_option
@common_options
def show(hypothesis: str | None, queries: bool, study_id: str | None, db: str | None, as_json: bool) -> None:
    """Show a study's ranking, or one HYPOTHESIS (such as H3) with its reviews and matches."""
    from coscientist.cli.terminal import print_hypothesis, print_report
    from coscientist.study import Study

    report = Study.open(study_id, db=db).report()
    if queries:
        lines = [f"{query.sent}  {query.service}: {query.query}  ({query.outcome})" for query in report.queries]
        as_text = "\n".join(lines) or "No query has left this machine."
        click.echo(json.dumps([query.model_dump() for query in report.queries], indent=2) if as_json else as_text)
        return
    if hypothesis is None:
        print_report(report, as_json)
        return
    found = next((h for h in (*report.hypotheses, *report.set_aside) if h.id == hypothesis.upper()), None)
    if found is None:
        raise InputError(f"Study {report.study.id} has no hypothesis {hypothesis!r}; for another study use --study ID.")
    if as_json:
        click.echo(found.model_dump_json(indent=2))
    else:
        print_hypothesis(found, report)
