"""The server addresses that this user has named.

A study file remembers its server, but a file from someone else must not decide where a key is sent.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from coscientist.domain.errors import InputError


def remember(url: str) -> None:
    # With a read-only home the user simply names the address again.
    with suppress(OSError):
        marker = _marker(url)
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def require_named(url: str) -> None:
    if not _marker(url).exists():
        raise InputError(
            f"This study would send its prompts and your key to {url}, which you have not named on this machine; "
            f"if you trust it, pass it again with --base-url."
        )


def _marker(url: str) -> Path:
    return platformdirs.user_state_path("coscientist") / "addresses" / hashlib.sha256(url.encode()).hexdigest()
