"""What `doctor` checks. Nothing here is billed, downloaded or written."""

import asyncio
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from coscientist.domain.errors import CoscientistError, RunError
from coscientist.domain.model import HostedModel, Outcome, ProviderError
from coscientist.domain.text import counted
from coscientist.memory.database import StudyFile
from coscientist.memory.studies import list_studies
from coscientist.models import embeddings, hub, weights
from coscientist.models.names import LOCAL
from coscientist.models.roster import Roster, near_models
from coscientist.orchestrator.options import Options, apply_options, first_settings
from coscientist.tracing import otlp

LOOK_UP_SECONDS = 15


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def check_up(options: Options, path: Path) -> Iterator[Check]:
    try:
        roster = Roster(apply_options(first_settings(), options)[0], {})
    except CoscientistError as error:
        yield Check("model", False, str(error))
    else:
        key = _check("key", partial(_keys, roster))
        yield key
        for name in roster.models if key.ok else ():
            yield _check("model", partial(_model, roster, name))
    yield _check("embeddings", _embeddings)
    yield _check("database", partial(_database, path))
    yield _check("tracing", _tracing)


def _check(name: str, test: Callable[[], str]) -> Check:
    try:
        return Check(name, True, test())
    except CoscientistError as error:
        return Check(name, False, str(error))


def _keys(roster: Roster) -> str:
    roster.check_keys()
    return (
        "Every key that is needed is set."
        if any(i.provider != LOCAL for i in roster.models.values())
        else "None is needed."
    )


def _model(roster: Roster, name: str) -> str:
    info = roster.models[name]
    if info.provider != LOCAL:
        return asyncio.run(_hosted_model(roster, name))
    try:
        import xllamacpp  # noqa: F401
    except ImportError as error:
        raise RunError(f"llama.cpp does not load here ({error}); reinstall xllamacpp, or use a server.") from error
    if not weights.stored_file(info.id).exists():
        return f"{name} will be downloaded from {hub.hub_host()} at the first run."
    weights.check_file(info.id)
    return f"{name} is at {weights.stored_file(info.id)}."


async def _hosted_model(roster: Roster, name: str) -> str:
    model = roster.connect(name)
    where = model.info.hosts[0]
    try:
        if isinstance(model, HostedModel):
            await asyncio.wait_for(model.look_up(), LOOK_UP_SECONDS)
    except TimeoutError:
        raise RunError(f"{where} did not answer in {LOOK_UP_SECONDS} s; check the address and the network.") from None
    except ProviderError as error:
        advice = {
            Outcome.BAD_KEY: "set a valid key",
            Outcome.UNKNOWN_MODEL: f"check --model{near_models(model.info)} and --base-url",
        }
        fix = advice.get(error.outcome, "check the address, and that the server is up")
        raise RunError(f"{name} at {where} failed ({error}); {fix}.") from error
    finally:
        await model.aclose()
    return f"{name} is served at {where}." + ("" if model.info.price else " A dollar limit will need --price.")


def _embeddings() -> str:
    state = (
        "is downloaded" if embeddings.is_downloaded() else f"(90 MB) will come from {hub.hub_host()} at the first run"
    )
    return f"{embeddings.REPOSITORY} {state}."


def _database(path: Path) -> str:
    if not all(os.access(place, os.W_OK) for place in ([path.parent, path] if path.exists() else [path.parent])):
        raise RunError(f"{path} cannot be written; create its folder, fix its permissions, or give --db.")
    if not path.exists():
        return f"{path} will be created."
    with StudyFile(path) as file:
        if (problem := file.check_integrity()) != "ok":
            raise RunError(f"{path} is damaged ({problem}); restore a copy, or give another --db.")
        return f"{path} is sound, with {counted(len(list_studies(file)), 'study', 'studies')}."


def _tracing() -> str:
    endpoint = otlp.configured_endpoint()
    if endpoint is None:
        return "Spans are kept in the study file. Set OTEL_EXPORTER_OTLP_ENDPOINT to send them as well."
    otlp.send([], endpoint)
    return f"{endpoint} takes spans."
