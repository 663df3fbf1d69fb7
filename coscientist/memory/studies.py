"""The studies in a file: creating, finding and updating them."""

import secrets
from datetime import UTC, datetime
from typing import Any

from coscientist.domain.budget import Budget
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.goal import Goal
from coscientist.domain.settings import Settings, Status, StopReason, StudyRecord
from coscientist.memory.database import StudyFile
from coscientist.memory.locks import is_running


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def create_study(file: StudyFile, goal: Goal, settings: Settings) -> str:
    # It starts with a letter so that a spreadsheet never reads it as a number.
    id = "s" + secrets.token_hex(4)
    row = {"id": id, "created": now(), "goal": goal.model_dump_json(), "settings": settings.model_dump_json()}
    file.insert("studies", {**row, "budget": "{}", "status": "created"})
    return id


def list_studies(file: StudyFile) -> list[StudyRecord]:
    """Newest first."""
    return [_record(file, row) for row in file.rows("SELECT * FROM studies ORDER BY rowid DESC")]


def find_study(file: StudyFile, id: str | None) -> StudyRecord:
    """The study with this id, or the latest."""
    rows = file.rows("SELECT * FROM studies WHERE ?1 IS NULL OR id = ?1 ORDER BY rowid DESC LIMIT 1", id)
    if rows:
        return _record(file, rows[0])
    if id is None:
        raise InputError(f"{file.path} holds no study yet; start one with `coscientist run`.")
    known = [row["id"] for row in file.rows("SELECT id FROM studies")]
    raise InputError(f"{file.path} holds no study {id!r}{did_you_mean(id, known)}; `coscientist list` shows them.")


def begin_run(file: StudyFile, id: str, settings: Settings, budget: Budget) -> None:
    file.write(
        "UPDATE studies SET settings = ?, budget = ?, status = 'running', stop_reason = NULL, fault = NULL "
        "WHERE id = ?",
        settings.model_dump_json(),
        budget.model_dump_json(),
        id,
    )


def save_running_time(file: StudyFile, id: str, seconds: float) -> None:
    file.write("UPDATE studies SET seconds = ? WHERE id = ?", seconds, id)


def end_run(file: StudyFile, id: str, status: Status, reason: StopReason | None, fault: str | None) -> None:
    file.write("UPDATE studies SET status = ?, stop_reason = ?, fault = ? WHERE id = ?", status, reason, fault, id)


def restore(file: StudyFile, record: StudyRecord) -> None:
    begin_run(file, record.id, record.settings, record.budget)
    end_run(file, record.id, record.status, record.stop_reason, record.fault)


def _record(file: StudyFile, row: Any) -> StudyRecord:
    fields = dict(row)
    if row["status"] == "running" and not is_running(file.path, row["id"]):
        fields |= {"status": "interrupted", "stop_reason": "interrupted"}
    types: dict[str, Any] = {"goal": Goal, "settings": Settings, "budget": Budget}
    return StudyRecord(**fields | {name: type.model_validate_json(row[name]) for name, type in types.items()})
