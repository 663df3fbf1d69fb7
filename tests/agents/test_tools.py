import asyncio
import threading
from contextlib import closing

import pytest
from langchain_core.tools import tool

from coscientist import Budget, InputError
from coscientist.testing import SimulatedModel
from tests.helpers import PROVIDERS, asking_for, asks_for, new_study, reopen, rows
from tests.papers import corpus


def look_up(gene: str, copies: int = 1) -> dict:
    """Gives a gene's expression."""
    return {"level": "marker-42"}


@tool
async def assay(sample: str) -> str:
    """Runs an assay."""
    return "marker-42"


@pytest.mark.parametrize("given", [look_up, assay])
def test_a_tool_serves_only_its_agent_and_is_traced_and_journalled(given):
    model = SimulatedModel()

    new_study(model, tools={"reflection": [given]}).run(Budget(calls=40))

    assert "marker-42" in asking_for(model, "verdict")[0].user
    assert not any("marker-42" in request.user for request in asking_for(model, "statement"))
    ((name, calls),) = rows("SELECT tool, count(*) FROM tool_calls GROUP BY tool")
    assert rows("SELECT count(*) FROM spans WHERE name = ?", f"execute_tool {name}") == [(calls,)]


@pytest.mark.parametrize("name", PROVIDERS)
def test_tools_and_papers_work_through_each_provider(server, name):
    report = new_study(name, tools=[look_up, assay], papers=corpus()).run(Budget(calls=45)).report()

    assert {exchange.status for exchange in server.exchanges} == {200}
    assert rows("SELECT 1 FROM tool_calls WHERE tool = 'look_up' AND NOT failed") and report.hypotheses[0].citations


def test_a_tool_that_hangs_or_raises_is_reported_and_the_run_goes_on():
    over = threading.Event()

    def slow(text: str) -> str:
        """Never answers."""
        over.wait()

    def broken(text: str) -> str:
        """Always fails."""
        raise KeyError("gone")

    study = new_study(tools={"generation": [slow], "reflection": [broken]}, tool_seconds=0.3, hypotheses=3)
    report = study.run(Budget(calls=40)).report()
    over.set()

    warnings = " ".join(report.warnings)
    assert len(report.hypotheses) == 3 and "took over 0.3 s" in warnings and "KeyError('gone')" in warnings


def test_a_resume_replays_tool_results_and_needs_the_tools_again():
    asked, proposing = [], threading.Event()

    def count(text: str) -> int:
        """Counts."""
        asked.append(text)
        return len(asked)

    class Hanging(SimulatedModel):
        async def complete(self, request):
            if asks_for(request, "statement"):
                proposing.set()
                await asyncio.Event().wait()
            return await super().complete(request)

    study = new_study(Hanging(), tools={"generation": [count]}, concurrency=1)
    with closing(study.stream(Budget(calls=30))) as events:
        next(events)
        assert proposing.wait(60)
    before, model = list(asked), SimulatedModel(seed=1)

    with pytest.raises(InputError, match="the tool 'count'"):
        reopen(study, model=model).run()
    reopen(study, model=model, tools={"generation": [count]}).run()

    assert before and all(asked.count(text) == 1 for text in before)
    assert before[0] in asking_for(model, "statement")[0].user


@pytest.mark.parametrize(
    ("tools", "message"),
    [([lambda x: x], "cannot be a tool"), ({"rankin": [look_up]}, "takes no tools"), ([look_up] * 2, "same name")],
)
def test_a_bad_tool_is_refused(tools, message):
    with pytest.raises(InputError, match=message):
        new_study(tools=tools)


@pytest.mark.parametrize("calls", [60, 75, 90])
def test_choosing_tools_leaves_room_to_check_the_citations(calls):
    study = new_study(SimulatedModel(latency=0.005), tools=[look_up], papers=corpus()).run(Budget(calls=calls))

    assert {citation.support for h in study.ranked() for citation in h.citations} == {"supported"}
