"""coscientist list"""

import json

import click

from coscientist.cli.options import common_options


@click.command("list")
@common_options
def list_(db: str | None, as_json: bool) -> None:
    """List the studies in the file, with what each has cost."""
    from rich.table import Table

    from coscientist.cli.terminal import console
    from coscientist.domain.budget import Usage, dollars
    from coscientist.domain.text import one_line
    from coscientist.memory.database import StudyFile, study_file_path
    from coscientist.memory.journal import Journal
    from coscientist.memory.studies import list_studies

    path, rows = study_file_path(db), []
    if path.exists() or db:
        with StudyFile(path) as file:
            rows = [(record, Journal(file, record.id).usage()) for record in list_studies(file)]
    if as_json:
        fields = {"id", "created", "status", "stop_reason"}
        summaries = [
            {**record.model_dump(include=fields), "goal": record.goal.text, "usage": usage.model_dump()}
            for record, usage in rows
        ]
        click.echo(json.dumps(summaries, indent=2, ensure_ascii=False))
        return
    if not rows:
        click.echo(f"There is no study in {path} yet; start one with `coscientist run`.")
        return
    table = Table(box=None, pad_edge=False)
    for heading in ("Study", "Created", "Status", "Calls", "Tokens", "Cost"):
        table.add_column(heading, no_wrap=True, justify="right" if heading in ("Calls", "Tokens", "Cost") else "left")
    table.add_column("Goal")
    for record, usage in rows:
        spent = (f"{usage.calls:,}", f"{usage.tokens:,}", "unknown" if usage.usd is None else dollars(usage.usd))
        table.add_row(record.id, record.created[:10], record.status, *spent, one_line(record.goal.text, 70))
    console().print(table)
    total = sum((usage for _, usage in rows), Usage())
    known = sum(usage.usd or 0 for _, usage in rows)
    click.echo(f"\nIn all: {total}" + (f" (at least {dollars(known)})" if total.usd is None and known else ""))
