"""Opening a study file safely, and writing to it in transactions."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock
from sqlite_utils import Database

from coscientist.domain.errors import InputError, StorageError
from coscientist.memory.migrations import FORMAT_VERSION, migrations

APPLICATION_ID = int.from_bytes(b"CoSc")
BUSY_TIMEOUT_SECONDS = 30
_SMALLEST_DATABASE_BYTES = 512


def study_file_path(given: str | os.PathLike[str] | None) -> Path:
    """Absolute, so that a later change of directory does not lose the study."""
    return Path(given or os.environ.get("COSCIENTIST_DB") or "coscientist.db").expanduser().absolute()


class StudyFile:
    """One connection, for one thread."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        _check_path(path, create)
        try:
            self._connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)
        except sqlite3.Error as error:
            raise InputError(f"{path} cannot be opened ({error}); choose a writable place with --db.") from error
        self._connection.row_factory = sqlite3.Row
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def write(self, sql: str, *parameters: object) -> int:
        with self._explained():
            return self._connection.execute(sql, parameters).lastrowid or 0

    def insert(self, table: str, row: Mapping[str, object], *, replace: bool = False) -> int:
        # Not sqlite-utils' insert, which inspects the table each time and would double the CPU cost of a call.
        verb = "INSERT OR REPLACE" if replace else "INSERT"
        return self.write(f"{verb} INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """A writer takes the lock at once: upgrading a read later fails outright if another process has written."""
        self.write("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self.write("COMMIT")
        finally:
            self._connection.rollback()

    def check_integrity(self) -> str:
        return str(self.rows("PRAGMA quick_check(1)")[0][0])

    def _prepare(self) -> None:
        if self._version() < FORMAT_VERSION:
            # Switching to WAL does not wait for other connections, so processes that start together take turns.
            with FileLock(self.path.with_name(f".{self.path.name}.lock")):
                self.rows("PRAGMA journal_mode = WAL")
                with self.transaction(), self._explained():
                    migrations.apply(Database(self._connection, execute_plugins=False))
                    self.write(f"PRAGMA application_id = {APPLICATION_ID}")
                    self.write(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.write("PRAGMA foreign_keys = ON")
        # In WAL mode this survives any crash of the process; only a power cut can lose the last commits.
        self.write("PRAGMA synchronous = NORMAL")

    def _version(self) -> int:
        application, version, tables = self.rows(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )[0]
        if application != APPLICATION_ID and (tables or application):
            raise _not_a_study(self.path)
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer coscientist (format {version}); upgrade to open it.")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise _not_a_study(self.path) from error
            if code == sqlite3.SQLITE_CORRUPT:
                raise InputError(f"{self.path} is damaged ({error}); restore a copy, or name another --db.") from error
            if isinstance(error, sqlite3.OperationalError):
                raise StorageError(
                    f"{self.path} could not be written ({error}); what it held is whole, "
                    "so free some space or fix its permissions, then resume."
                ) from error
            raise


def _check_path(path: Path, create: bool) -> None:
    if not path.exists():
        if not create:
            raise InputError(f"There is no study file at {path}; start a study with `coscientist run`, or give --db.")
        if not path.parent.is_dir():
            raise InputError(f"The folder {path.parent} does not exist; create it, or name another file with --db.")
        return
    # SQLite would take a very short file for an empty database, and overwrite it.
    if not path.is_file() or 0 < path.stat().st_size < _SMALLEST_DATABASE_BYTES:
        raise _not_a_study(path)


def _not_a_study(path: Path) -> InputError:
    return InputError(f"{path} is not a study database; name another file with --db.")
