import ast
import asyncio
from typing import TypedDict

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

import coscientist
from coscientist import Agent, Budget, Draft, InputError, Job, Match, Note, Result, Review, Study
from coscientist.testing import SimulatedModel
from examples import own_graph
from tests.helpers import ROOT, SIX_AGENTS, asking_for, new_study, reopen


class Word(BaseModel):
    word: str


def agent(name, run, schedule=lambda self, state: [Job()]):
    return type("Custom", (Agent,), {"name": name, "run": run, **({"schedule": schedule} if schedule else {})})()


def test_the_example_adds_an_agent_replaces_another_and_runs_in_its_own_graph():
    model = SimulatedModel()

    state = own_graph.build(model).invoke({})

    kinds = {review.kind for h in state["hypotheses"] for review in h.reviews}
    assert kinds == {"rules", "cost"}
    assert asking_for(model, "most_expensive_step") and not asking_for(model, "weakness")
    assert state["memo"].startswith(f"Test {Study.open().ranked(1)[0].id} first")


def test_the_example_uses_public_names_only():
    tree = ast.parse((ROOT / "examples/own_graph.py").read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and "coscientist" in node.module]

    assert [node.module for node in imports] == ["coscientist"]
    assert {alias.name for alias in imports[0].names} <= set(coscientist.__all__)
    assert all(getattr(coscientist, name) for name in coscientist.__all__)


class Recorder(BaseCallbackHandler):
    def __init__(self):
        self.chains, self.tokens, self.calls = set(), 0, 0

    def on_chain_start(self, serialized, inputs, **kwargs):
        self.chains.add(kwargs.get("name"))

    def on_chat_model_start(self, serialized, messages, **kwargs):
        self.calls += 1

    def on_llm_end(self, response, **kwargs):
        self.tokens += response.generations[0][0].message.usage_metadata["total_tokens"]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_callbacks_of_a_checkpointed_outer_graph_see_every_agent_and_call(asynchronous):
    study, recorder = new_study(), Recorder()
    outer = StateGraph(TypedDict("State", {"best": list}))
    outer.add_node("study", study.as_graph(Budget(calls=20), key="best")).add_edge(START, "study")
    graph, config = outer.compile(InMemorySaver()), {"callbacks": [recorder], "configurable": {"thread_id": "1"}}

    state = asyncio.run(graph.ainvoke({"best": []}, config)) if asynchronous else graph.invoke({"best": []}, config)

    usage = study.report().usage
    assert state["best"] == study.ranked()
    assert recorder.chains >= SIX_AGENTS | {"dispatch", "collect"}
    assert (recorder.calls, recorder.tokens) == (usage.calls, usage.tokens)


def test_an_added_writer_with_its_own_model_competes_like_any_other():
    async def run(self, job, context):
        word = (await context.ask("pick", "Pick a word. It costs $5 {x}.", Word)).word
        return Result(hypotheses=[Draft(title="Mine", statement=word)], notes=[Note(kind="warning", text="A guess.")])

    own = SimulatedModel("own", seed=5)
    study = new_study({"default": SimulatedModel(), "muse": own}, agents=[agent("muse", run)])
    report = study.run(Budget(calls=40)).report()

    (mine,) = [h for h in report.hypotheses if h.origin.agent == "muse"]
    assert mine.reviews and mine.matches >= 3
    assert [request.user for request in own.requests] == ["Pick a word. It costs $5 {x}."]
    assert "A guess." in report.warnings
    with pytest.raises(InputError, match="the agent 'muse'"):
        reopen(study).run()


def test_a_replaced_ranking_needs_no_model():
    async def run(self, job, context):
        first, second = map(context.hypothesis, job.hypotheses)
        return Result(
            matches=[Match(first=first.id, second=second.id, p_first=first.title < second.title, judge="abc")]
        )

    model = SimulatedModel()
    report = new_study(model, agents=[agent("ranking", run, None)], hypotheses=6).run().report()

    assert report.hypotheses[0].title == min(h.title for h in report.hypotheses)
    assert not asking_for(model, "winner")


def test_a_greedy_agent_cannot_starve_the_rest():
    async def run(self, job, context):
        await context.ask("pick", "Pick.", Word)
        return Result()

    greedy = agent("greedy", run, lambda self, state: [Job(key=str(len(state.jobs("greedy"))))])
    report = new_study(agents=[greedy]).run(Budget(calls=100)).report()

    assert len(report.hypotheses) >= 6 and report.overview and report.usage.calls <= 100


async def crashes(self, job, context):
    raise KeyError("oops")


async def names_a_stranger(self, job, context):
    return Result(reviews=[Review(hypothesis="H999")])


async def returns_nothing(self, job, context):
    pass


async def repeats_a_step(self, job, context):
    await context.ask("same", "One.", Word)
    await context.ask("same", "Two.", Word)


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (crashes, "KeyError"),
        (names_a_stranger, "H999"),
        (returns_nothing, "not a Result"),
        (repeats_a_step, "own name"),
    ],
)
def test_a_faulty_agent_costs_its_job_and_not_the_run(run, cause):
    report = new_study(agents=[agent("faulty", run)]).run(Budget(calls=25)).report()

    assert report.hypotheses
    assert any("1 faulty job failed" in warning and cause in warning for warning in report.warnings)


def test_an_agent_whose_schedule_crashes_is_left_out():
    report = new_study(agents=[agent("faulty", crashes, lambda self, state: 1 / 0)]).run(Budget(calls=25)).report()

    assert report.hypotheses and any("ZeroDivisionError" in warning for warning in report.warnings)


def test_an_agent_that_could_never_run_is_refused():
    with pytest.raises(InputError, match=r"did you mean 'reflection'.*would never run"):
        new_study(agents=[agent("reflexion", crashes, None)])
