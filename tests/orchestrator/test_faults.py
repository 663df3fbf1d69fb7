import json
from dataclasses import replace
from itertools import pairwise

import pytest

from coscientist import Budget, InputError, RunError
from coscientist.domain.model import Tokens
from coscientist.orchestrator import retry
from coscientist.testing import SimulatedModel
from tests.helpers import PROVIDERS, asking_for, asks_for, billed, dead_address, new_study, reopen, rows
from tests.storm import assert_weathered

pytestmark = pytest.mark.usefixtures("quick_retries")
CLAUDE, GEMINI, SERVED = PROVIDERS


def at_call(number, action):
    """A model that does something as it takes its nth call."""
    model = SimulatedModel(respond=lambda request: action() if len(model.requests) == number else None)
    return model


@pytest.mark.parametrize("model", PROVIDERS)
def test_errors_broken_replies_and_an_outage_still_give_an_honest_ranking(server, model):
    server.error_rate = server.broken_rate = 0.1
    server.model = at_call(50, lambda: server.outage(0.5))

    assert_weathered(new_study(model).run(Budget(calls=150)).report(), server)


def test_an_outage_is_probed_one_call_at_a_time_and_fails_no_job(server):
    server.latency = 0.02
    server.model = at_call(40, lambda: server.outage(1))

    report = new_study(SERVED).run(Budget(calls=80)).report()

    probes = [exchange for exchange in server.exchanges if exchange.status == 503][16:]
    assert probes and all(earlier.ended <= later.started for earlier, later in pairwise(probes))
    assert not any("failed" in warning for warning in report.warnings)


def test_retry_after_is_respected(server):
    server.script(429, "{}", {"retry-after": "0.4"})

    new_study(CLAUDE).run(Budget(calls=9))

    assert server.exchanges[1].started - server.exchanges[0].ended >= 0.39


def test_concurrency_adapts_to_rate_limits(server):
    server.latency, server.max_in_flight = 0.03, 3

    report = new_study(SERVED, concurrency=16).run(Budget(calls=120)).report()

    assert report.usage.calls > 110
    assert len(server.exchanges) - len(billed(server)) < 40


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, '{"error": {"message": "bad key made-up-key-for-tests"}}', "refused the key"),
        (404, '{"error": {"message": "gone"}}', "Unknown model"),
        (429, '{"error": {"message": "No credit", "code": "insufficient_quota"}}', "quota"),
    ],
)
def test_a_hopeless_failure_stops_the_run_at_once_and_it_resumes(server, status, body, cause, tmp_path):
    server.model = at_call(20, lambda: server.script(status, body))
    study = new_study(SERVED, concurrency=4)

    with pytest.raises(RunError, match=cause):
        study.run(Budget(calls=60))

    report = study.report()
    assert len(server.exchanges) <= 28
    assert (report.study.status, report.study.stop_reason) == ("failed", "fault") and cause in report.warnings[0]
    assert study.run().report().overview
    assert not rows("SELECT 1 FROM jobs WHERE status = 'failed'")
    assert not any(b"made-up-key" in file.read_bytes() for file in tmp_path.glob("coscientist.db*"))


def test_a_mistyped_model_is_the_users_mistake_and_can_be_corrected(server):
    server.model_ids = ["claude-sonnet-5-6"]
    study = new_study("anthropic:claude-sonet-5-6")

    with pytest.raises(InputError, match="did you mean 'claude-sonnet-5-6'"):
        study.run(Budget(calls=9))
    assert reopen(study, model=CLAUDE).run().ranked()


def test_a_server_that_is_not_there_ends_the_run(monkeypatch):
    monkeypatch.setitem(retry.PATIENCE_BEFORE_FIRST_REPLY, "unreachable", 0.1)
    with dead_address() as url:
        study = new_study(SERVED, base_url=url)
        with pytest.raises(RunError, match="not answering"):
            study.run()
    assert study.report().usage.calls == 0


def test_a_timed_out_call_counts_at_its_worst_and_is_asked_again(server, monkeypatch):
    monkeypatch.setenv("COSCIENTIST_TIMEOUT", "1")
    server.model = SimulatedModel(respond=lambda _: setattr(server, "latency", 3 * (len(server.exchanges) == 1)))

    report = new_study(SERVED).run(Budget(calls=15)).report()

    assert rows("SELECT outcome, output_tokens FROM calls WHERE job = 1")[0] == ("lost", 1500)
    assert report.usage.calls == len(server.exchanges)
    assert any("may have been billed" in warning for warning in report.warnings)


@pytest.mark.parametrize("field", ["statement", "winner"])
def test_all_jobs_failing_ends_the_run_quickly(field):
    model = SimulatedModel(respond=lambda request: "I would rather chat." if asks_for(request, field) else None)
    study = new_study(model, concurrency=2)

    with pytest.raises(RunError, match="jobs failed in a row"):
        study.run(Budget(calls=5000))

    assert len(asking_for(model, field)) <= 40
    assert not study.report().matches


def test_failing_evolution_is_left_out_and_the_run_goes_on():
    model = SimulatedModel(respond=lambda r: "{}" if "Earlier hypothesis" in r.user else None)

    report = new_study(model).run(Budget(calls=300)).report()

    assert len(report.hypotheses) > 25 and any("went on without that agent" in w for w in report.warnings)


def test_a_failed_review_is_no_review():
    model = SimulatedModel(
        respond=lambda r: "{}" if asks_for(r, "verdict") and len(asking_for(model, "verdict")) <= 3 else None
    )

    report = new_study(model, concurrency=1).run(Budget(calls=40)).report()

    assert [h.id for h in report.hypotheses if not h.reviews] == ["H1"]
    assert "1 hypothesis competed without a review: H1." in report.warnings


def test_a_refusal_is_shown_and_not_paid_for_again(server):
    refusal = {"choices": [{"message": {"refusal": "No."}}], "usage": {"prompt_tokens": 5, "completion_tokens": 1}}
    server.model = at_call(1, lambda: server.script(200, json.dumps(refusal)))
    study = new_study(SERVED, prompts={"generation": "$goal\n---\nPropose."}, concurrency=1)

    with pytest.raises(RunError, match="refused the same request"):
        study.run()

    assert len(server.exchanges) == 2
    assert any("refusal from the provider" in warning for warning in study.report().warnings)


def test_a_model_that_needs_longer_replies_gets_them_from_then_on(server):
    long = json.dumps({"strength": "Good. " * 1200, "weakness": "Weak.", "verdict": "pass"})
    server.model = SimulatedModel(respond=lambda request: long if asks_for(request, "verdict") else None)

    report = new_study(SERVED, concurrency=1).run(Budget(calls=40)).report()

    assert all(h.reviews for h in report.hypotheses)
    assert rows("SELECT count(*) FROM calls WHERE outcome = 'truncated'") == [(1,)]


def test_a_prompt_is_cut_to_a_window_that_the_server_reveals(server):
    server.context_tokens = 700

    report = new_study(SERVED, goal="Why do reefs recover? " + "Background. " * 400).run(Budget(calls=40)).report()

    assert len(report.hypotheses) >= 3 and report.overview
    assert len(server.exchanges) - len(billed(server)) <= 3
    assert any("too long" in warning and "cut" in warning for warning in report.warnings)


def test_a_prompt_is_never_sent_past_a_known_window():
    model = SimulatedModel()
    model.info = replace(model.info, context_tokens=2048)

    new_study(model, goal="Why do reefs recover? " + "Background. " * 1500).run(Budget(calls=20))

    assert all(len(r.system + r.user) / 2.5 + r.max_tokens <= 2048 for r in model.requests)
    assert all("Why do reefs recover?" in r.system and "Reply in JSON" in r.system + r.user for r in model.requests)


def test_a_server_that_reports_no_tokens_cannot_escape_the_budget():
    class Silent(SimulatedModel):
        async def complete(self, request):
            return replace(await super().complete(request), tokens=Tokens())

    report = new_study(Silent()).run(Budget(tokens=70_000, calls=500)).report()

    assert report.usage.calls < 60 and any("no token usage" in warning for warning in report.warnings)


@pytest.mark.parametrize("junk", range(1, 10))
def test_the_smallest_budget_still_ranks_after_one_bad_reply(junk):
    assert len(new_study(at_call(junk, lambda: "?")).run(Budget(calls=9)).ranked()) == 2


def test_a_failed_plan_review_and_overview_are_tried_again_on_resume():
    broken = {"focus_areas", "verdict", "summary"}
    model = SimulatedModel(respond=lambda request: "?" if broken & request.schema["properties"].keys() else None)
    study = new_study(model, hypotheses=3).run(Budget(calls=200))
    assert "No overview was written." in study.report().warnings
    broken.clear()

    report = study.run().report()

    assert report.overview and all(h.reviews for h in report.hypotheses)
    assert not rows(
        "SELECT 1 FROM jobs WHERE status != 'done' AND agent != 'meta-review' AND identity NOT LIKE 'recur%'"
    )
    broken.add("summary")
    stale = reopen(study, model=model, hypotheses=6).run().report()
    assert any("overview is from an earlier run" in warning for warning in stale.warnings)


def test_a_broken_second_judge_is_left_out():
    broken = SimulatedModel("broken", respond=lambda request: "?")

    report = new_study({"default": SimulatedModel(), "judge": [SimulatedModel("good"), broken]}).run().report()

    assert len(broken.requests) < 40 and any("simulated:broken kept failing" in w for w in report.warnings)


def test_a_mistyped_model_on_resume_changes_nothing(server):
    server.model_ids = ["served-model"]
    study = new_study(SERVED).run(Budget(calls=12))

    with pytest.raises(InputError, match="Unknown model"):
        reopen(study, model="openai:typo").run(Budget(calls=30))

    assert study.report().study.status == "finished"
    assert reopen(study).run(Budget(calls=30)).report().usage.calls > 20


def test_a_time_limit_ends_a_run_whose_server_stays_down(server, monkeypatch):
    monkeypatch.setattr("coscientist.orchestrator.ledger.SHORTEST_OVERTIME_SECONDS", 0.1)
    server.model = at_call(60, lambda: server.outage(600))
    study = new_study(SERVED).run(Budget(calls=30))

    report = study.run(Budget(calls=500, minutes=study.report().study.minutes + 0.04)).report()

    assert report.study.stop_reason == "budget" and report.hypotheses
