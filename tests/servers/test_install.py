import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import GOAL, PROVIDERS, ROOT

pytestmark = pytest.mark.servers


def call(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def wheel(folder):
    call(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_runs_the_main_job_outside_the_checkout(server, tmp_path, source):
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    call(sys.executable, "-m", "venv", tmp_path / "env")
    try:
        call(programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", source(tmp_path))

        for model in (*PROVIDERS, "local:HuggingFaceTB/SmolLM2-135M-Instruct")[: 4 if source is wheel else 1]:
            report = json.loads(
                call(programs / "coscientist", "run", GOAL, "--model", model, "--max-calls", 20, "--json")
            )
            assert len(report["hypotheses"]) >= 2
        assert str(tmp_path) in call(programs / "python", "-c", "import coscientist; print(coscientist.__file__)")
        assert "torch" not in call(programs / "python", "-m", "pip", "list")
    finally:
        shutil.rmtree(tmp_path / "env")
