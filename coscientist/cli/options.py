"""Flags that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from coscientist.domain.errors import InputError

if TYPE_CHECKING:
    from coscientist.domain.budget import Budget
    from coscientist.orchestrator.options import Options

Command = TypeVar("Command", bound=Callable[..., Any])


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


debug_option = click.option("--debug", is_flag=True, expose_value=False, help="Show tracebacks.")
common_options = _together(
    click.option("--db", metavar="FILE", help="The study file. Default: $COSCIENTIST_DB, or coscientist.db."),
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    debug_option,
)
study_option = click.option("--study", "study_id", metavar="ID", help="Default: the latest.")
model_options = _together(
    click.option(
        "--model",
        multiple=True,
        metavar="[ROLE=]M",
        help="local (the default), local:REPO_OR_PATH, anthropic:ID, google:ID or openai:ID. "
        "A role is an agent's name or judge. May be repeated.",
    ),
    click.option("--base-url", metavar="URL", help="The address of an OpenAI-compatible server, or of a proxy."),
)
run_options = _together(
    model_options,
    click.option("--papers", multiple=True, metavar="PATH", help="A file or folder of papers. May be repeated."),
    click.option("--library/--no-library", default=None, help="Let the study see every paper in the library."),
    click.option("--data", multiple=True, metavar="PATH", help="The lab's own tables or notes. May be repeated."),
    click.option(
        "--search",
        multiple=True,
        metavar="SERVICE,...",
        help="Ask europepmc, pubmed, arxiv, openalex, semanticscholar, crossref (for retractions), all or none.",
    ),
    click.option("--private", multiple=True, metavar="TERM", help="Keep this out of every query. May be repeated."),
    click.option("--before", metavar="DATE", help="Read only papers from before this year, month or day."),
    click.option("--price", multiple=True, metavar="[M=]IN,OUT", help="Dollars per million tokens in and out."),
    click.option("--profile", type=click.Choice(["standard", "small"]), help="small suits models under about 4B."),
    click.option("--hypotheses", type=int, metavar="N", help="How many to write in all, evolved ones included."),
    click.option("--concurrency", type=int, metavar="N", help="Model calls in flight."),
    click.option("--seed", type=int, metavar="N", help="Seeds pairing and the embedded model."),
    click.option("--max-usd", type=float, metavar="X", help="Limit on the study's total cost."),
    click.option("--max-tokens", type=int, metavar="N", help="Limit on its total tokens, in and out."),
    click.option("--max-calls", type=int, metavar="N", help="Limit on its total model calls."),
    click.option("--max-minutes", type=float, metavar="N", help="Limit on its total running time."),
)


def budget_from(flags: dict[str, Any]) -> "Budget":
    from coscientist.domain.budget import Budget

    return Budget(**{name: flags[f"max_{name}"] for name in Budget.model_fields})


def options_from(flags: dict[str, Any]) -> "Options":
    return {
        "model": _models(flags["model"]),
        "base_url": flags["base_url"],
        "price": dict(map(_price, flags.get("price", ()))),
        "profile": flags.get("profile"),
        "hypotheses": flags.get("hypotheses"),
        "concurrency": flags.get("concurrency"),
        "seed": flags.get("seed"),
        "papers": flags.get("papers") or None,
        "library": flags.get("library"),
        "data": flags.get("data") or None,
        "search": flags.get("search") or None,
        "private": flags.get("private"),
        "before": flags.get("before"),
    }


def _models(values: tuple[str, ...]) -> dict[str, list[str]]:
    models: dict[str, list[str]] = {}
    for value in values:
        role, equals, name = value.partition("=")
        has_role = equals and ":" not in role
        models.setdefault(role.strip() if has_role else "default", []).append(name if has_role else value)
    return models


def _price(value: str) -> tuple[str, tuple[float, float]]:
    model, _, rates = value.rpartition("=")
    try:
        input, output = (float(rate.strip().removeprefix("$")) for rate in rates.split(","))
    except ValueError:
        raise InputError(f"--price {value} is not two numbers; write dollars per million tokens like 0.5,2.") from None
    return model, (input, output)
