"""coscientist doctor"""

import json
from dataclasses import asdict
from typing import Any

import click

from coscientist.cli.options import common_options, model_options, options_from


@click.command()
@model_options
@common_options
def doctor(db: str | None, as_json: bool, **flags: Any) -> int:
    """Check the model, key, database and trace endpoint, and say how to fix each. It spends nothing."""
    from coscientist.memory.database import study_file_path
    from coscientist.orchestrator.checkup import check_up

    checks = list(check_up(options_from(flags), study_file_path(db)))
    if as_json:
        click.echo(json.dumps([asdict(check) for check in checks], indent=2))
    else:
        for check in checks:
            click.echo(f"{'ok  ' if check.ok else 'FAIL'}  {check.name:<10}  {check.detail}")
    return 0 if all(check.ok for check in checks) else 1
