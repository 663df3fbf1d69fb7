"""Finds, downloads or builds the GGUF file behind a `local` model name."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import platformdirs
from filelock import FileLock

from coscientist.domain.errors import InputError, StorageError
from coscientist.models import hub

DEFAULT_REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?")
_PREFERRED_QUANTISATIONS = ("q4_k_m", "q4_0", "q8_0", "")
_SOURCE_FILES = ("tokenizer.json", "tokenizer_config.json", "model.safetensors")


def is_path(name: str) -> bool:
    named_as_file = name.lower().endswith(".gguf") and ":" not in name[2:]
    return named_as_file or Path(name).expanduser().exists() or not _REPOSITORY.fullmatch(name)


def stored_file(name: str) -> Path:
    """Where the model's GGUF file is, or will be once it is fetched."""
    if is_path(name):
        return Path(name).expanduser()
    cache = Path(os.environ.get("COSCIENTIST_CACHE") or platformdirs.user_cache_dir("coscientist"))
    return cache / "models" / (re.sub("[/:]", "--", name) + ".gguf")


def check_file(name: str) -> None:
    path = stored_file(name)
    if not path.is_file():
        raise InputError(f"The model file {path} does not exist; give local: a .gguf file or a hub repository.")
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF model; give local: a .gguf file or a hub repository.")


def ensure_file(name: str) -> Path:
    target = stored_file(name)
    if not is_path(name) and not target.exists():
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(target.with_suffix(".lock")):
                if not target.exists():
                    _fetch(name, target)
        except OSError as error:
            raise StorageError(
                f"The model could not be saved in {target.parent} ({error.strerror}); "
                "free some space, or set COSCIENTIST_CACHE to another folder."
            ) from error
    check_file(name)
    return target


def _fetch(name: str, target: Path) -> None:
    repository, _, wanted = name.partition(":")
    # Kept until the file is whole, so that a broken download can continue.
    scratch = target.with_suffix(".download")
    scratch.mkdir(exist_ok=True)
    files = hub.list_files(repository)
    if any(file.endswith(".gguf") for file in files):
        built = hub.fetch_file(repository, _choose_gguf(repository, files, wanted), scratch)
    else:
        built = _convert(repository, files, scratch)
    if built.is_relative_to(scratch):
        built.replace(target)
    else:
        shutil.copyfile(built, scratch / target.name).replace(target)
    shutil.rmtree(scratch)


def _choose_gguf(repository: str, files: list[str], wanted: str) -> str:
    whole = [file for file in files if file.endswith(".gguf") and not re.search(r"mmproj|-\d+-of-\d+", file)]
    for quantisation in (wanted.lower(),) if wanted else _PREFERRED_QUANTISATIONS:
        if matching := [file for file in whole if quantisation in file.lower()]:
            return min(matching, key=len)
    raise InputError(
        f"{repository} has no single-file GGUF model matching {wanted!r}; "
        f"name one of {whole[:8]} after a colon, or download a split model and give its first file."
    )


def _convert(repository: str, files: list[str], scratch: Path) -> Path:
    from rich.console import Console
    from rich.progress import track

    from coscientist.models import gguf_convert

    def progress(names: list[str]) -> Iterable[str]:
        return track(names, description="Preparing the model (once)", console=Console(stderr=True))

    config = hub.fetch_file(repository, "config.json", scratch) if {"config.json", *_SOURCE_FILES} <= {*files} else None
    if not config or not gguf_convert.is_convertible(config):
        shutil.rmtree(scratch)
        raise InputError(f"{repository} has no GGUF file; name a repository that has one, often {repository}-GGUF.")
    sources = [hub.fetch_file(repository, file, scratch) for file in _SOURCE_FILES]
    gguf_convert.convert(config, sources[0], sources[1], sources[2], scratch / "model.gguf", progress)
    return scratch / "model.gguf"
