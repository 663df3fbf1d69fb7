"""One process at a time runs a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from coscientist.domain.errors import InputError, StorageError


@contextmanager
def run_lock(path: Path, study: str) -> Iterator[None]:
    """Held by the process that runs a study. The system releases it when that process dies."""
    lock = _lock(path, study)
    try:
        # A reader may hold it for an instant, to see whether the study is running.
        lock.acquire(timeout=1)
    except Timeout:
        raise InputError(f"Study {study} is already running; wait for it, or stop it with Ctrl-C there.") from None
    except OSError as error:
        raise StorageError(
            f"{path.parent} cannot be written ({error.strerror}); free space or move the file."
        ) from error
    try:
        yield
    finally:
        lock.release()


def is_running(path: Path, study: str) -> bool:
    lock = _lock(path, study)
    if not Path(lock.lock_file).exists():
        return False
    try:
        with lock.acquire(timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def _lock(path: Path, study: str) -> FileLock:
    real = path.resolve()
    return FileLock(real.with_name(f".{real.name}.{study.encode().hex()}.lock"), thread_local=False)
