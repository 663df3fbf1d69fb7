import re
import shlex

import pytest

from coscientist import Goal
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "code", [code for page in PAGES for code in blocks(page, "python")], ids=lambda code: code[:30]
)
def test_python_examples_run(code, server):
    # The simulated replies are short, so a real budget would buy a long run.
    exec(code.replace("Budget(usd=2)", "Budget(usd=2, calls=30)"), {"__name__": "example"})


def test_the_budget_pages_commands_run(server, cli):
    for line in "".join(blocks(ROOT / "docs/budgets.md", "sh")).splitlines():
        limit = ["--max-calls", "30"] if " run " in line else []
        assert cli(*shlex.split(line)[1:], *limit)[0] == 0, line


def test_the_goal_files_are_valid(tmp_path):
    (tmp_path / "goal.toml").write_text(*blocks(ROOT / "docs/reference.md", "toml"))

    assert Goal.from_file("goal.toml").preferences and Goal.from_file(ROOT / "examples/goal.toml").text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))

    assert not [target for target in targets if not (page.parent / target).exists()]
