"""coscientist run"""

from typing import Any

import click

from coscientist.cli.options import budget_from, common_options, options_from, run_options
from coscientist.domain.errors import InputError


@click.command()
@click.argument("goal", required=False)
@click.option("--goal-file", metavar="FILE", help="Read the goal from a .toml, .md or .txt file.")
@run_options
@click.option("--estimate", is_flag=True, help="Print the expected calls, cost, time and hosts, and spend nothing.")
@common_options
def run(goal: str | None, goal_file: str | None, estimate: bool, db: str | None, as_json: bool, **flags: Any) -> None:
    """Start a new study of a research goal."""
    from coscientist.domain.goal import Goal

    if (goal is None) == (goal_file is None):
        raise InputError('Give one research goal: coscientist run "Why does ...?", or --goal-file FILE.')
    if goal and len(goal.split()) == 1 and goal.lower().endswith((".toml", ".md", ".txt")):
        raise InputError(f"The goal {goal!r} looks like a file name; use --goal-file {goal}.")
    stated = Goal(goal or "") if goal_file is None else Goal.from_file(goal_file)
    budget, options = budget_from(flags), options_from(flags)

    from coscientist.cli.progress import run_and_show
    from coscientist.study import Study

    # It also refuses a budget that is too small, before a study is left in the file.
    expected = Study.estimate(stated, budget, **options)
    if not estimate:
        run_and_show(Study.create(stated, db=db, **options), budget, as_json)
    elif as_json:
        click.echo(expected.model_dump_json(indent=2))
    else:
        click.echo(f"Limit:    {expected.limit}")
        click.echo(f"Expected: about {expected.usage}, in {expected.minutes:g} minutes")
        click.echo(f"Hosts:    {', '.join(expected.hosts) or 'none; nothing leaves this machine'}")
        click.echo("These are rough figures, and a model that thinks costs more for each call. Nothing was spent.")
