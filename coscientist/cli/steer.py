"""coscientist steer"""

import json

import click

from coscientist.cli.options import common_options, study_option


@click.command()
@click.argument("text")
@study_option
@common_options
def steer(text: str, study_id: str | None, db: str | None, as_json: bool) -> None:
    """Give a study a direction, between runs or during one."""
    from coscientist.study import Study

    study = Study.open(study_id, db=db)
    study.steer(text)
    click.echo(json.dumps({"study": study.id}) if as_json else f"Every later job of study {study.id} will be told.")
