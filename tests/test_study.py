import asyncio
import json

import pytest
from scipy.stats import spearmanr

from coscientist import Budget, Goal, InputError, RunError, Study
from coscientist.testing import SimulatedEmbeddings, SimulatedModel, planted_quality
from tests.helpers import GOAL, PROVIDERS, SIX_AGENTS, asking_for, asks_for, billed, new_study, reopen, rows


def agents_that_worked():
    return {agent for (agent,) in rows("SELECT agent FROM jobs WHERE status = 'done'")}


@pytest.mark.parametrize("model", PROVIDERS)
def test_the_main_job_runs_through_each_sdk(server, model):
    report = new_study(model).run(Budget(calls=70)).report()

    assert len(report.hypotheses) >= 6
    assert [h.rank for h in report.hypotheses] == list(range(1, len(report.hypotheses) + 1))
    assert all(h.matches >= 3 and h.reviews for h in report.hypotheses)
    assert any(h.parents for h in report.hypotheses)
    assert report.overview
    assert agents_that_worked() >= SIX_AGENTS
    assert len(billed(server)) == len(server.exchanges) == report.usage.calls
    assert report.usage.input_tokens == sum(exchange.input_tokens for exchange in server.exchanges)
    assert report.usage.output_tokens == sum(exchange.output_tokens for exchange in server.exchanges)
    assert report.usage.cached_tokens == sum(exchange.cached_tokens for exchange in server.exchanges) > 0
    assert (report.usage.usd is None) == model.startswith("openai")


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize(("options", "budget"), [({}, Budget(calls=9)), ({"hypotheses": 2}, None)])
def test_the_smallest_run_passes_through_all_six_agents(options, budget, concurrency):
    report = new_study(concurrency=concurrency, **options).run(budget).report()

    assert agents_that_worked() >= SIX_AGENTS
    assert sorted(h.origin.agent for h in report.hypotheses) == ["evolution", "generation"]
    assert {(match.first, match.second) for match in report.matches} == {("H1", "H2"), ("H2", "H1")}
    assert report.overview


def test_the_ranking_follows_the_planted_quality():
    ranked = new_study(SimulatedModel(skill=2, order_bias=0.6)).run(Budget(calls=250)).ranked()

    assert spearmanr([h.elo for h in ranked], [planted_quality(h.statement) for h in ranked]).statistic > 0.7
    assert all(h.elo_low < h.elo < h.elo_high for h in ranked)
    assert sum(h.p_best for h in ranked) == pytest.approx(1)


def test_hypotheses_is_the_number_written_and_the_run_then_settles():
    report = new_study(SimulatedModel(skill=4), hypotheses=16).run(Budget(calls=2000)).report()

    assert len(report.hypotheses) + len(report.set_aside) == 16
    assert report.study.stop_reason == "settled"
    assert report.usage.calls < 250


def test_more_budget_buys_more_science_and_a_budget_is_a_total():
    model = SimulatedModel()
    study = new_study(model)
    pilot = study.run(Budget(calls=40)).report()
    full = reopen(study, model=model).run(Budget(calls=120)).report()

    assert 38 <= pilot.usage.calls <= 40 and 115 <= full.usage.calls <= 120
    assert len(full.hypotheses) >= 2 * len(pilot.hypotheses)
    assert {h.statement for h in pilot.hypotheses} < {h.statement for h in full.hypotheses}
    assert len(full.study.trace_ids) == 2
    assert full.overview != pilot.overview


def test_resuming_a_spent_study_costs_nothing():
    study = new_study().run(Budget(calls=30))
    before = study.report()

    after = study.run().report()

    assert (after.usage, after.hypotheses, after.study.budget) == (before.usage, before.hypotheses, Budget(calls=30))


def test_the_same_goal_twice_gives_two_independent_studies(server):
    first, second = (new_study(PROVIDERS[2]).run(Budget(calls=25)).report() for _ in range(2))

    assert first.study.id != second.study.id == Study.open().id
    assert not {h.statement for h in first.hypotheses} & {h.statement for h in second.hypotheses}
    assert first.usage.calls + second.usage.calls == len(server.exchanges)


def test_one_slot_and_a_seed_make_a_run_repeatable():
    first, second = (new_study(concurrency=1, seed=3).run(Budget(calls=60)).report() for _ in range(2))

    assert (first.hypotheses, first.matches) == (second.hypotheses, second.matches)


def test_each_role_gets_its_own_model():
    writer, judge, rest = SimulatedModel("writer"), SimulatedModel("judge"), SimulatedModel("rest", seed=1)

    report = new_study({"default": rest, "generation": writer, "judge": judge}).run(Budget(calls=40)).report()

    assert writer.requests == asking_for(writer, "statement") != []
    assert asking_for(judge, "winner") and not asking_for(rest, "winner")
    assert {match.judge for match in report.matches} == {"simulated:judge"}


def test_the_stream_tells_the_story_and_leaving_it_stops_the_run():
    study = new_study(SimulatedModel(latency=0.01))
    events = study.stream(Budget(calls=500))
    seen = []
    while not seen or seen[-1].kind != "match":
        seen.append(next(events))
    events.close()

    assert seen[0].kind == "started" and "500 calls" in seen[0].message
    assert {"job", "hypothesis", "review"} < {event.kind for event in seen}
    assert seen[-1].leaders and seen[-1].usage.calls and any(event.in_flight for event in seen)
    assert study.report().study.status == "interrupted"
    assert study.report().usage.calls < 400


def test_run_works_where_an_event_loop_is_running_and_so_does_arun():
    async def notebook():
        return new_study().run(Budget(calls=12)), await new_study().arun(Budget(calls=12))

    assert all(study.ranked() for study in asyncio.run(notebook()))


def test_a_study_will_not_run_without_the_objects_it_used_but_still_exports():
    study = Study.open(new_study().run(Budget(calls=12)).id)

    with pytest.raises(InputError, match=r"simulated:planted.*SimulatedEmbeddings.*Study.open"):
        study.run(Budget(calls=30))
    assert json.loads(study.export("out.json").read_text())["hypotheses"]


def test_a_directive_reaches_every_later_prompt():
    model = SimulatedModel()
    study = new_study(model).run(Budget(calls=25))
    study.steer("Consider the role of herbivorous fish.")
    model.requests.clear()

    study.run(Budget(calls=70))

    assert all("herbivorous fish" in request.system for request in model.requests)
    assert all(asking_for(model, field) for field in ("statement", "weakness", "winner", "summary"))


def test_a_directive_and_a_vote_are_taken_in_mid_run():
    def steer_once(request):
        if len(model.requests) == 70:
            elsewhere = Study.open()
            elsewhere.steer("Consider the role of herbivorous fish.")
            first, second = elsewhere.ranked(2)
            elsewhere.vote(first.id, second.id, winner=None, voter="me")

    model = SimulatedModel(respond=steer_once)
    report = new_study(model).run(Budget(calls=120)).report()

    assert all("herbivorous fish" in request.system for request in model.requests[95:])
    assert [match.p_first for match in report.matches if match.judge == "person:me"] == [0.5]


def test_a_run_that_ranks_nothing_says_so():
    def reject(request):
        if asks_for(request, "verdict"):
            return json.dumps({"strength": "None.", "weakness": "Off the goal.", "verdict": "reject"})
        return None

    study = new_study(SimulatedModel(respond=reject))
    with pytest.raises(RunError, match="Nothing was ranked"):
        study.run(Budget(calls=1000))

    report = study.report()
    assert (report.study.status, report.study.stop_reason) == ("failed", "no_progress")
    assert {h.reason for h in report.set_aside} == {"Rejected in review: Off the goal."}
    assert report.usage.calls < 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modle": "local"}, "did you mean 'model'"),
        ({"model": {"juge": "local"}}, "did you mean 'judge'"),
        ({"model": 3}, "not a model"),
        ({"hypotheses": 1}, "hypotheses cannot be 1"),
        ({"embeddings": object()}, "embed_documents"),
        ({"agents": [object()]}, "not an agent"),
        ({"base_url": "http://127.0.0.1:1"}, "needs a model"),
    ],
)
def test_bad_options_are_refused_before_a_file_is_made(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Study.create(Goal(GOAL), **{"model": SimulatedModel(), "embeddings": SimulatedEmbeddings(), **options})
    assert not list(tmp_path.glob("*.db"))
