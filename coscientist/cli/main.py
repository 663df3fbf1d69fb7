"""The entry point. Commands import the rest of the package only when they run, so that help is instant."""

import io
import logging
import signal
import sys
import traceback

import click

from coscientist.cli import doctor, export, listing, papers, resume, run, show, steer, trace
from coscientist.cli.options import debug_option
from coscientist.domain.errors import CoscientistError, InputError
from coscientist.domain.text import one_line


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="coscientist-lab")
@debug_option
def cli() -> None:
    """An AI co-scientist: state a research goal, and get reviewed and ranked hypotheses.

    \b
    coscientist run "Why do some coral reefs recover from bleaching?"
    coscientist export -o hypotheses.md
    """


for command in (
    run.run,
    resume.resume,
    listing.list_,
    show.show,
    export.export,
    steer.steer,
    papers.papers,
    trace.trace,
    doctor.doctor,
):
    cli.add_command(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe would otherwise get the legacy code page, and fail on the first Greek letter.
            stream.reconfigure(encoding="utf-8", errors="replace")
    # A scheduler's polite request to stop is handled like Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(invoke(sys.argv[1:]))


def invoke(arguments: list[str]) -> int:
    """Runs one command and returns its exit code."""
    debug = "--debug" in arguments
    # Libraries log their retries and advice; what matters to the user is reported in the product's own words.
    for library in ("opentelemetry", "huggingface_hub", "google_genai"):
        logging.getLogger(library).setLevel(logging.WARNING if debug else logging.CRITICAL)
    try:
        return cli.main(arguments, prog_name="coscientist", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        return _fail(f"{error.format_message()} See --help.", 2)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. Finished work is saved; `coscientist resume` continues it.", err=True)
        return 130
    except Exception as error:
        if debug:
            traceback.print_exc()
        if isinstance(error, CoscientistError):
            return _fail(str(error), 2 if isinstance(error, InputError) else 1)
        return _fail(f"Unexpected {error!r}; run it again with --debug to see where.", 1)


def _fail(message: str, code: int) -> int:
    click.echo(f"Error: {one_line(message)}", err=True)
    return code
