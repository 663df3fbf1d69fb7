import json
import socket

import pytest

from coscientist import InputError, Study
from coscientist.models import hub, weights
from coscientist.models.embeddings import MiniLM
from tests.helpers import GOAL, SIX_AGENTS, rows

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.real_model
def test_a_short_run_on_the_real_135m_model_stays_on_this_machine(cli, monkeypatch):
    weights.ensure_file(TINY)
    MiniLM()
    contacted, connect = set(), socket.socket.connect

    def only_loopback(self, address):
        contacted.add(address[0])
        assert address[0] == "127.0.0.1"
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", only_loopback)

    code, out, _ = cli("run", GOAL, "--model", f"local:{TINY}", "--max-calls", 24, "--json")

    report = json.loads(out)
    assert code == 0 and len(report["hypotheses"]) >= 2
    assert {agent for (agent,) in rows("SELECT agent FROM jobs")} >= SIX_AGENTS
    assert any(word in h["statement"].lower() for h in report["hypotheses"] for word in ("coral", "reef"))
    assert all(0 < match["p_first"] < 1 for match in report["matches"])
    assert any("first look, not research-grade" in warning for warning in report["warnings"])
    assert report["usage"]["usd"] == 0 and report["usage"]["cached_tokens"] > 0
    assert contacted == {"127.0.0.1"}


@pytest.fixture
def fake_hub(monkeypatch, tmp_path):
    files = []

    def fetch(repository, name, folder):
        (folder / name).write_bytes(b"GGUF" + name.encode())
        return folder / name

    monkeypatch.setenv("COSCIENTIST_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "list_files", lambda repository: files)
    monkeypatch.setattr(hub, "fetch_file", fetch)
    return files


@pytest.mark.parametrize(("name", "chosen"), [("lab/m-GGUF", "m-Q4_K_M.gguf"), ("lab/m-GGUF:q8_0", "m-Q8_0.gguf")])
def test_a_repository_of_gguf_files_is_downloaded_once(fake_hub, name, chosen):
    fake_hub += ["m-Q8_0.gguf", "mmproj-Q4_K_M.gguf", "m-Q4_K_M.gguf", "README.md"]

    assert weights.ensure_file(name).read_bytes() == b"GGUF" + chosen.encode()
    fake_hub.clear()
    assert weights.ensure_file(name).exists()


def test_a_repository_without_gguf_says_what_to_use(fake_hub):
    with pytest.raises(InputError, match="lab/m-GGUF"):
        weights.ensure_file("lab/m")


def test_a_large_file_gets_the_standard_profile(tmp_path):
    with (tmp_path / "big.gguf").open("wb") as file:
        file.write(b"GGUF")
        file.truncate(3 * 10**9)

    assert Study.estimate(GOAL, model="local:big.gguf").usage.calls == 150
    assert Study.estimate(GOAL, model="local:big.gguf", profile="small").usage.calls < 100


def test_a_broken_gguf_file_is_the_users_mistake(tmp_path, cli):
    (tmp_path / "half.gguf").write_bytes(b"GGUF" + bytes(100))

    code, _, errors = cli("run", GOAL, "--model", "local:half.gguf")

    assert code == 2 and "could not load" in errors
