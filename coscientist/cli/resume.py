"""coscientist resume"""

from typing import Any

import click

from coscientist.cli.options import budget_from, common_options, options_from, run_options, study_option


@click.command()
@study_option
@run_options
@common_options
def resume(study_id: str | None, db: str | None, as_json: bool, **flags: Any) -> None:
    """Continue a study. Limits are totals, and whatever is not given is remembered."""
    from coscientist.cli.progress import run_and_show
    from coscientist.study import Study

    run_and_show(Study.open(study_id, db=db, **options_from(flags)), budget_from(flags), as_json)
