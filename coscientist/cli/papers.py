"""coscientist papers"""

import json
from typing import TYPE_CHECKING

import click

from coscientist.cli.options import common_options

if TYPE_CHECKING:
    from coscientist.library import Library

_study_option = click.option("--study", "study_id", metavar="ID", help="Keep to one study's papers.")
_EMPTY = "There are no papers here yet; `coscientist papers add FILE` imports some."
WORDS_SHOWN = 50


@click.group()
def papers() -> None:
    """Add to, list and search the library in the study file."""


@papers.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@_study_option
@common_options
def add(paths: tuple[str, ...], study_id: str | None, db: str | None, as_json: bool) -> None:
    """Import PDFs, reference exports, tables of papers and notes, or folders of them."""
    imported = _library(db, study_id).add(paths)
    if as_json:
        click.echo(imported.model_dump_json(indent=2, exclude={"data"}))
    else:
        click.echo(
            str(imported) + ("" if study_id else "\n`coscientist run --library` gives a study the whole library.")
        )


@papers.command("list")
@_study_option
@common_options
def list_(study_id: str | None, db: str | None, as_json: bool) -> None:
    """List the papers."""
    from coscientist.report.evidence import reference

    library = _library(db, study_id)
    found = library.papers() if library.path.exists() or db else []
    if as_json:
        click.echo(json.dumps([paper.model_dump() for paper in found], indent=2, ensure_ascii=False))
    else:
        click.echo("\n".join(f"{paper.id}  {reference(paper)}" for paper in found) or _EMPTY)


@papers.command(context_settings={"ignore_unknown_options": True})
@click.argument("query")
@click.option("--limit", type=int, default=10, show_default=True, metavar="N", help="How many papers.")
@_study_option
@common_options
def search(query: str, limit: int, study_id: str | None, db: str | None, as_json: bool) -> None:
    """Find the papers closest to QUERY, by its words and its meaning."""
    from coscientist.domain.words import excerpt
    from coscientist.report.evidence import reference

    found = _library(db, study_id).search(query, limit)
    if as_json:
        rows = [{**p.paper.model_dump(), "location": p.location, "passage": p.text} for p in found]
        click.echo(json.dumps(rows, indent=2, ensure_ascii=False))
        return
    hits = (f"{p.paper.id}  {reference(p.paper)}\n  {p.location}: {excerpt(p.text, query, WORDS_SHOWN)}" for p in found)
    click.echo("\n\n".join(hits) or (_EMPTY if query.strip() else "An empty query finds nothing."))


def _library(db: str | None, study: str | None) -> "Library":
    from coscientist.library import Library

    return Library(db, study=study)
