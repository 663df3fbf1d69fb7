"""One reading of HTTP failures for every provider."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

from coscientist.domain.errors import InputError
from coscientist.domain.model import Outcome, ProviderError
from coscientist.domain.text import one_line

DEFAULT_TIMEOUT_SECONDS = 300.0
CONNECT_TIMEOUT_SECONDS = 10.0

_BAD_KEY = re.compile(r"API_KEY_INVALID|api key (not valid|expired)", re.IGNORECASE)
_QUOTA = re.compile(r"insufficient_quota|credit balance|PerDay|billing_error|usage limits|spend limit", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"prompt is too long|context[ _](length|size|window|limit)|exceeds the maximum number of tokens", re.IGNORECASE
)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")


def timeout_seconds() -> float:
    value = os.environ.get("COSCIENTIST_TIMEOUT") or str(DEFAULT_TIMEOUT_SECONDS)
    with suppress(ValueError):
        if 0 < float(value) < 1e6:
            return float(value)
    raise InputError(f"COSCIENTIST_TIMEOUT is {value!r}; set it to a number of seconds, or unset it.")


def http_timeout() -> httpx2.Timeout:
    return httpx2.Timeout(timeout_seconds(), connect=CONNECT_TIMEOUT_SECONDS)


def api_key(*variables: str) -> str:
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds characters that no key has; copy the key again.")
            return key
    raise InputError(f"{variables[0]} is not set; set it to your key, or use --model local, which needs none.")


def http_failure(status: int, body: object, headers: Mapping[str, str], key: str = "") -> ProviderError:
    message = _message(body)
    # Some servers echo the key, and the message is stored.
    message = message.replace(key, "[key]") if len(key) > 7 else message
    delay = retry_after(headers, str(body))
    return ProviderError(_outcome(status, str(body)), f"HTTP {status}: {one_line(message, 300)}", delay)


def transport_failure(error: BaseException) -> ProviderError:
    """A request that never connected cannot have been billed. Any other might have been."""
    cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
    never_sent = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout)
    outcome = Outcome.UNREACHABLE if never_sent else Outcome.LOST
    return ProviderError(outcome, one_line(f"{type(cause).__name__}: {cause}", 200).rstrip(":"))


def _outcome(status: int, body: str) -> Outcome:
    if status >= 500 or status in (408, 409):
        return Outcome.UNAVAILABLE
    if status == 402 or _QUOTA.search(body):
        return Outcome.QUOTA_SPENT
    if status == 429:
        # Waiting cannot help a request that alone is over the limit for a minute.
        return Outcome.TOO_LONG if "Request too large" in body else Outcome.RATE_LIMITED
    if status in (401, 403) or _BAD_KEY.search(body):
        return Outcome.BAD_KEY
    if status == 404:
        return Outcome.UNKNOWN_MODEL
    return Outcome.TOO_LONG if status == 413 or _TOO_LONG.search(body) else Outcome.BAD_REQUEST


def _message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body)


def retry_after(headers: Mapping[str, str], body: str = "") -> float | None:
    if value := headers.get("retry-after"):
        with suppress(ValueError):
            return max(0.0, float(value))
        with suppress(ValueError, TypeError):
            return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    delay = _RETRY_DELAY.search(body)
    return float(delay[1]) if delay else None
