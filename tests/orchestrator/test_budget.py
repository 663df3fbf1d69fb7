import random
import re

import pytest

from coscientist import Budget, InputError, Study
from coscientist.domain.model import Reply, Tokens
from coscientist.models.schema import schema_text
from coscientist.testing import SimulatedModel
from tests.helpers import GOAL, PROVIDERS, asks_for, billed, new_study, reopen, rows

PRICE = (2.0, 10.0)


class Extravagant(SimulatedModel):
    """Bills as much as any provider could: a token for every byte, and every reply at its limit."""

    async def complete(self, request):
        reply = await super().complete(request)
        size = len((request.system + request.user + schema_text(request.schema)).encode())
        return Reply(reply.text, Tokens(size + 300, request.max_tokens))


def minimum(study, unit):
    with pytest.raises(InputError, match="too small") as refusal:
        study.run(Budget(**{unit: 1e-4 if unit == "usd" else 1}))
    number = re.search(r"minimum is \$?([\d.]+\d|\d)", str(refusal.value))[1]
    return float(number) if unit == "usd" else int(number)


@pytest.mark.parametrize("model", [SimulatedModel, Extravagant])
@pytest.mark.parametrize("unit", ["calls", "tokens", "usd"])
@pytest.mark.parametrize("times", [1, 1.3, 2, 5])
def test_any_accepted_budget_is_kept_and_gives_a_usable_result(model, unit, times):
    study = new_study(model(latency=0.001), price=PRICE, concurrency=random.Random(times).choice([1, 4, 16]))
    limit = minimum(study, unit) * times
    limit = limit if unit == "usd" else int(limit)
    assert study.report().usage.calls == 0

    report = study.run(Budget(**{unit: limit})).report()

    assert getattr(report.usage, unit) <= limit
    assert len(report.hypotheses) >= 2 and report.overview and not report.set_aside
    assert any(h.parents for h in report.hypotheses)
    assert report.study.stop_reason == "budget"


@pytest.mark.parametrize(("unit", "limit"), [("calls", 300), ("tokens", 150_000), ("usd", 0.7)])
def test_most_of_a_budget_is_put_to_use(unit, limit):
    usage = new_study(price=PRICE).run(Budget(**{unit: limit})).report().usage

    assert 0.85 * limit <= getattr(usage, unit) <= limit


def test_a_wordy_model_is_cut_down_to_close_within_the_budget():
    def wordy(request):
        if asks_for(request, "statement"):
            words = " ".join(f"w{random.Random(len(model.requests) + i).random():.6f}" for i in range(700))
            return f'{{"statement": "{words}", "mechanism": "M", "experiment": "E", "title": "T"}}'
        return None

    model = Extravagant(respond=wordy)
    study = new_study(model, embeddings=None)
    limit = minimum(study, "tokens")

    report = study.run(Budget(tokens=limit)).report()

    assert len(report.hypotheses) == 2 and report.overview and report.usage.tokens <= limit
    assert any("cut down to stay within the budget" in warning for warning in report.warnings)


def test_a_call_is_reserved_on_disk_before_it_is_sent():
    seen = []

    def look(request):
        seen.extend(rows("SELECT output_tokens FROM calls WHERE outcome = 'sent' ORDER BY id LIMIT 1"))
        assert seen[-1] == (request.max_tokens,)

    usage = new_study(SimulatedModel(respond=look), concurrency=1).run(Budget(calls=12)).report().usage

    assert len(seen) == usage.calls and rows("SELECT DISTINCT outcome FROM calls") == [("ok",)]


def test_billed_failures_count_and_unbilled_ones_do_not(server, quick_retries):
    server.error_rate = server.broken_rate = 0.15

    usage = new_study(PROVIDERS[0]).run(Budget(calls=80)).report().usage

    assert usage.calls == len(billed(server)) <= 80 < len(server.exchanges)


def test_cost_follows_the_cache_prices(server):
    usage = new_study(PROVIDERS[0], concurrency=1).run(Budget(calls=40)).report().usage

    written = sum(len(system.encode()) / 4 for (system,) in rows("SELECT DISTINCT system FROM prompts"))
    plain = usage.input_tokens - usage.cached_tokens - written
    assert usage.usd == pytest.approx(
        (plain * 2 + written * 2.5 + usage.cached_tokens * 0.2 + usage.output_tokens * 10) / 1e6, rel=1e-3
    )
    assert "% cached" in str(usage)


def test_a_dollar_limit_asks_for_an_unknown_price_and_then_counts_earlier_calls(server):
    study = new_study(PROVIDERS[2]).run(Budget(calls=12))
    with pytest.raises(InputError, match="--price"):
        study.run(Budget(usd=1))

    usage = reopen(study, price=PRICE).run(Budget(usd=1, calls=20)).report().usage

    assert usage.usd == pytest.approx((usage.input_tokens * 2 + usage.output_tokens * 10) / 1e6)


@pytest.mark.parametrize("budget", [None, Budget(usd=5)])
def test_the_default_limit_is_announced_where_no_other_would_end_the_run(budget):
    study = new_study()

    events = list(study.stream(budget))

    assert "150 calls (the default" in events[0].message
    assert 140 < events[-1].usage.calls <= 150
    assert study.report().study.budget.calls is None


def test_a_time_limit_ends_the_run_with_a_result_and_is_a_total():
    study = new_study(SimulatedModel(latency=0.02), concurrency=2)

    report = study.run(Budget(minutes=0.02)).report()
    study.run(Budget(minutes=report.study.minutes / 2))

    assert report.study.stop_reason == "budget" and report.hypotheses and report.overview
    assert report.usage.calls < 130
    assert study.report().usage == report.usage


def test_an_estimate_spends_nothing_and_names_every_host(server, monkeypatch, tmp_path):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.2:4318")

    estimate = Study.estimate(GOAL, Budget(usd=2), model=PROVIDERS[0])

    assert estimate.usage.usd == pytest.approx(2, rel=0.01) and estimate.usage.calls > 100 and estimate.minutes > 0
    assert {server.url.removeprefix("http://"), "127.0.0.2:4318"} <= set(estimate.hosts)
    assert not server.exchanges and not list(tmp_path.glob("*.db"))


@pytest.mark.parametrize(("role", "is_default"), [("supervisor", True), ("evolution", False)])
def test_a_dollar_limit_binds_or_the_default_does(role, is_default):
    estimate = Study.estimate(GOAL, Budget(usd=0.5), model={"default": SimulatedModel(), role: PROVIDERS[0]})

    assert ("default" in estimate.limit) == is_default and 0 < estimate.usage.usd <= 0.5


def test_a_price_stays_with_its_model_when_a_judge_is_added(server):
    study = new_study(PROVIDERS[2], price=PRICE).run(Budget(calls=12))

    assert reopen(study, model={"judge": PROVIDERS[0]}).run(Budget(usd=1, calls=25)).report().usage.usd > 0


def test_a_resume_that_a_remembered_limit_stops_says_so():
    study = new_study(price=PRICE).run(Budget(calls=20))

    assert any("Nothing new fitted" in e.message and "20 calls" in e.message for e in study.stream(Budget(usd=0.1)))
