"""Writes a report in the format that a file's extension names."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from coscientist.domain.errors import InputError, StorageError
from coscientist.report import bibtex, markdown, ris, table
from coscientist.report.document import Report


def as_json(report: Report) -> str:
    return report.model_dump_json(indent=2) + "\n"


FORMATS: dict[str, Callable[[Report], str]] = {
    ".md": markdown.render,
    ".json": as_json,
    ".csv": table.render,
    ".bib": bibtex.render,
    ".ris": ris.render,
}


def check_target(path: Path, study_file: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"The format of {path} is unknown; end its name with one of {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist; create it, or export somewhere else.")
    if path.is_dir() or path.resolve() == study_file.resolve():
        raise InputError(f"{path} is a folder or the study file itself; name another file.")


def write(report: Report, path: Path) -> None:
    """An earlier file of that name is replaced whole or not at all."""
    content = FORMATS[path.suffix.lower()](report).encode()
    if not content:
        raise InputError(f"Study {report.study.id} cites no paper; resume it with --papers, --library or --search.")
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(4)}.part")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise StorageError(
            f"{path} could not be written ({error.strerror}); the study is whole, so fix that and export again."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
