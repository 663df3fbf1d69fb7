import json
import shutil
import subprocess
import sys

import pytest

from coscientist.testing import SimulatedModel
from tests.helpers import GOAL, PROVIDERS, dead_address, otlp_collector

CLAUDE, GEMINI, SERVED = PROVIDERS


def test_a_pilot_is_run_steered_resumed_listed_shown_and_exported(server, cli, tmp_path):
    (tmp_path / "goal.md").write_text(GOAL, encoding="utf-16")
    models = ("--model", CLAUDE, "--model", f"judge={GEMINI}")

    code, out, errors = cli("run", "--goal-file", "goal.md", *models, "--max-calls", 25, "--max-usd", 5, "--db", "a.db")
    assert code == 0 and "90% interval" in out and "can still be wrong" in " ".join(out.split())
    assert "H1 (generation)" in errors and "\x1b" not in errors + out

    assert cli("steer", "Think of fish.", "--db", "a.db")[0] == 0
    report = json.loads(cli("resume", "--max-calls", 50, "--db", "a.db", "--json")[1])
    assert report["study"]["budget"] == {"usd": 5, "tokens": None, "calls": 50, "minutes": None}
    assert {match["judge"] for match in report["matches"]} == {GEMINI}
    assert "Think of fish." in json.dumps(server.exchanges[-1].body)

    (listed,) = json.loads(cli("list", "--db", "a.db", "--json")[1])
    assert (listed["id"], listed["usage"]) == (report["study"]["id"], report["usage"])
    assert "In all: 50 calls" in cli("list", "--db", "a.db")[1]
    assert json.loads(cli("show", "--db", "a.db", "--study", listed["id"], "--json")[1]) == report
    assert cli("export", "--db", "a.db", "-o", "r.json")[0] == 0
    assert json.loads((tmp_path / "r.json").read_text()) == report


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "  "], "goal is empty"),
        (["run"], "Give one research goal"),
        (["run", "goal.toml"], "--goal-file goal.toml"),
        (["run", "--goal-file", "missing.toml"], "missing.toml does not exist"),
        (["run", GOAL, "--model", "antropic:claude-sonnet-5-6"], "did you mean 'anthropic:claude-sonnet-5-6'"),
        (["run", GOAL, "--model", "gemini-3.8-flash"], "did you mean 'google:gemini-3.8-flash'"),
        (["run", GOAL, "--model", "locl"], "did you mean 'local'"),
        (["run", GOAL, "--model", "local:missing.gguf"], "does not exist"),
        (["run", GOAL, "--model", CLAUDE], "ANTHROPIC_API_KEY is not set; set it to your key, or use --model local"),
        (["run", GOAL, "--model", GEMINI], "GEMINI_API_KEY is not set"),
        (["run", GOAL, "--model", SERVED], "OPENAI_API_KEY is not set"),
        (["run", GOAL, "--model", SERVED, "--base-url", "localhost:11434"], "starting with http://"),
        (["run", GOAL, "--model", SERVED, "--max-usd", 1], "--price"),
        (["run", GOAL, "--price", "2"], "not two numbers"),
        (["run", GOAL, "--max-calls", 3], "the minimum is 9 calls"),
        (["run", GOAL, "--max-minutes", 0.1], "too small"),
        (["run", GOAL, "--max-calls", "many"], "not a valid integer"),
        (["run", GOAL, "--concurrency", 0], "concurrency cannot be 0"),
        (["run", GOAL, "--db", "no/such.db"], "does not exist"),
        (["resume"], "no study file"),
        (["show"], "no study file"),
        (["rn"], "No such command"),
    ],
)
def test_bad_input_is_one_sentence_and_exit_2(cli, tmp_path, arguments, message):
    code, out, errors = cli(*arguments)

    assert (code, out, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not list(tmp_path.glob("*.db"))


def test_a_run_that_ranks_nothing_exits_1_and_only_debug_shows_a_traceback(server, cli):
    server.model = SimulatedModel(respond=lambda request: "No JSON today.")

    code, _, errors = cli("run", GOAL, "--model", SERVED)

    assert code == 1 and "failed in a row" in errors and "Traceback" not in errors
    assert "Traceback" in cli("resume", "--debug")[2]


def test_a_file_from_someone_else_sends_nothing_until_its_address_is_named(server, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_state_path", lambda name: tmp_path / "state")
    assert cli("run", GOAL, "--model", SERVED, "--base-url", server.url, "--max-calls", 9)[0] == 0
    assert cli("resume", "--max-calls", 15)[0] == 0
    shutil.rmtree(tmp_path / "state")
    server.exchanges.clear()

    code, _, errors = cli("resume", "--max-calls", 30)

    assert code == 2 and "--base-url" in errors and not server.exchanges
    assert cli("show")[0] == cli("resume", "--max-calls", 30, "--base-url", server.url)[0] == 0


def test_the_environment_gives_defaults_and_flags_win(server, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("COSCIENTIST_MODEL", GEMINI)
    monkeypatch.setenv("COSCIENTIST_DB", "lab.db")

    for flags, model in (((), GEMINI), (("--model", CLAUDE), CLAUDE)):
        assert json.loads(cli("run", GOAL, "--max-calls", 9, "--json", *flags)[1])["study"]["models"] == {
            "default": [model]
        }
    assert [path.name for path in tmp_path.glob("*.db")] == ["lab.db"]


def test_an_estimate_needs_no_key(cli):
    code, out, _ = cli("run", GOAL, "--model", CLAUDE, "--estimate")

    assert code == 0 and "150 calls" in out and "$0." in out and "api.anthropic.com" in out


@pytest.mark.parametrize("model", PROVIDERS)
def test_doctor_checks_the_model_and_the_key_for_free(server, cli, model):
    def verdict():
        code, out, _ = cli("doctor", "--model", model)
        return code, out

    server.model_ids = [model.partition(":")[2]]
    assert verdict()[0] == 0
    server.model_ids = ["another"]
    assert verdict()[0] == 1 and "check --model" in verdict()[1]
    server.key = "another"
    assert verdict()[0] == 1 and "set a valid key" in verdict()[1]
    assert not server.exchanges


def test_doctor_says_how_to_fix_each_problem(cli, monkeypatch, tmp_path):
    (tmp_path / "coscientist.db").write_text("notes")
    with otlp_collector() as (url, _):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        assert "takes spans" in cli("doctor")[1]
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{url}/wrong")
        code, out, _ = cli("doctor", "--model", CLAUDE, "--json")

    problems = {check["name"]: check["detail"] for check in json.loads(out) if not check["ok"]}
    assert code == 1
    assert "ANTHROPIC_API_KEY" in problems["key"] and "--db" in problems["database"] and "4318" in problems["tracing"]


def test_doctor_finds_a_server_that_is_down(cli):
    with dead_address() as url:
        assert "that the server is up" in cli("doctor", "--model", SERVED, "--base-url", url)[1]


def test_a_terminal_gets_the_live_display(server, cli, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")

    errors = cli("run", GOAL, "--model", SERVED, "--max-calls", 30)[2]

    assert all(part in errors for part in ("Elo", "Working:", "Spent:"))


def test_help_imports_nothing_heavy_and_importing_makes_no_file(tmp_path):
    script = "import sys; from coscientist.cli.main import invoke; invoke(['run', '--help']); print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()

    assert not {"pydantic", "numpy", "langgraph", "rich", "sqlite3"} & set(loaded)
    assert "--max-usd" in loaded and not list(tmp_path.iterdir())
