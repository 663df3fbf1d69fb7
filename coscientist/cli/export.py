"""coscientist export"""

import json

import click

from coscientist.cli.options import common_options, study_option


@click.command()
@click.option(
    "-o",
    "--output",
    "outputs",
    metavar="FILE",
    multiple=True,
    required=True,
    help="A .md, .json or .csv file, or .bib or .ris for the cited papers.",
)
@study_option
@common_options
def export(outputs: tuple[str, ...], study_id: str | None, db: str | None, as_json: bool) -> None:
    """Write a study's results to a file, in the format of its extension."""
    from coscientist.study import Study

    study = Study.open(study_id, db=db)
    written = [str(study.export(output)) for output in outputs]
    click.echo(json.dumps({"study": study.id, "files": written}) if as_json else f"Wrote {', '.join(written)}")
