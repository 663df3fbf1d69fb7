"""The files behind the paths that a user names."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from coscientist.domain.errors import InputError

MAX_FILES = 50_000
FilePath = str | os.PathLike[str]
Paths = FilePath | Sequence[FilePath]
# What lies beside papers in a folder: pictures, web snapshots, code and databases.
_PASSED_OVER = frozenset(
    """.png .jpg .jpeg .gif .svg .tif .tiff .html .htm .css .js .py .r .zip .gz
    .db .db-wal .db-shm .sqlite .ini .lock .bak .sav .enl""".split()  # noqa: SIM905
)


def files_in(paths: Paths, what: str, max_bytes: int) -> list[Path]:
    """A named file that is missing or too large is refused before anything is read."""
    found: dict[Path, Path] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not isinstance(given, str | os.PathLike) or not str(given).strip():
            raise InputError(f"{given!r:.60} is not a path; give the {what} as files or folders.")
        path = Path(given).expanduser()
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path of the {what}.")
        if path.is_file() and path.stat().st_size > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes // 10**6} MB for a file of {what}; split it.")
        for file in _walk(path) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
            if len(found) > MAX_FILES:
                raise InputError(f"{path} holds over the limit of {MAX_FILES:,} files; name a smaller folder.")
    return list(found.values())


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from (path for path in paths if path.suffix.lower() not in _PASSED_OVER and path.is_file())
