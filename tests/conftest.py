import os

import pytest
from hypothesis import settings

from coscientist.literature.services import SERVICES
from coscientist.testing import LoopbackServer
from tests.literature.server import serving

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

AMBIENT = (
    "ANTHROPIC_",
    "OPENAI_",
    "GEMINI_",
    "GOOGLE_",
    "OTEL_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "COSCIENTIST_",
    "NCBI_",
    "OPENALEX_",
    "S2_",
    "CROSSREF_",
)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No key or endpoint of the machine's is ever used, and each test has its own folder."""
    for name in list(os.environ):
        if name.startswith(AMBIENT) and name != "COSCIENTIST_CACHE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in SERVICES:
        # A test that names a service without serving it is refused, and never reaches the real one.
        monkeypatch.setenv(f"COSCIENTIST_{name.upper()}_URL", "not-served")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(monkeypatch):
    """A loopback provider, with made-up keys that can go nowhere else."""
    with LoopbackServer() as running:
        for name in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY"):
            monkeypatch.setenv(name, "made-up-key-for-tests")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


@pytest.fixture
def services(monkeypatch):
    with serving(monkeypatch) as running:
        yield running


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("coscientist.orchestrator.retry.FIRST_BACKOFF_SECONDS", 0.005)
    monkeypatch.setattr("coscientist.orchestrator.retry.LONGEST_BACKOFF_SECONDS", 0.05)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its exit code, stdout and stderr."""
    from coscientist.cli.main import invoke

    def run(*arguments):
        code = invoke([str(argument) for argument in arguments])
        return (code, *capsys.readouterr())

    return run
