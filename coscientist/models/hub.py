"""Files from the Hugging Face hub: fetched once, and afterwards read with no network."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from coscientist.domain.errors import InputError, RunError
from coscientist.domain.text import one_line


def hub_host() -> str:
    return urlsplit(os.environ.get("HF_ENDPOINT", "https://huggingface.co")).netloc


def cached_file(repository: str, name: str) -> Path | None:
    _no_telemetry()
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, name)
    return Path(path) if isinstance(path, str) else None


def fetch_file(repository: str, name: str, folder: Path | None = None) -> Path:
    """Downloads with a progress bar, into `folder` or else the hub's own cache."""
    if cached := cached_file(repository, name):
        return cached
    from huggingface_hub import hf_hub_download

    with _explained(repository):
        return Path(hf_hub_download(repository, name, local_dir=folder))


def list_files(repository: str) -> list[str]:
    _no_telemetry()
    from huggingface_hub import list_repo_files

    with _explained(repository):
        return list_repo_files(repository)


def _no_telemetry() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or "Validation" in type(error).__name__:
            raise InputError(
                f"The model {repository!r} is not on {hub_host()} or is not open to you; "
                "check its name, or set HF_TOKEN for a gated one."
            ) from error
        raise RunError(
            f"{repository} could not be downloaded from {hub_host()} ({one_line(str(error), 150)}); "
            "check the connection and the free disk space, then try again."
        ) from error
