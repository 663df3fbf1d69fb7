import random
import subprocess
from collections import Counter

import pytest

from coscientist import Budget, Study
from coscientist.memory.database import StudyFile
from coscientist.report.trace import stored_trace
from coscientist.testing import SimulatedModel
from tests.helpers import GOAL, PROVIDERS, billed, new_study, rows, start_cli, wait_until
from tests.storm import assert_weathered

pytestmark = pytest.mark.servers
SLOTS = 6
RESULTS = ("id, body FROM hypotheses", "* FROM reviews", "* FROM matches", "* FROM notes")
LIMITS = {"calls": 90, "tokens": 110_000, "usd": 0.55}


def kill_at(server, exchanges, delay, *arguments):
    process = start_cli(*arguments)
    try:
        wait_until(lambda: len(server.exchanges) >= exchanges or process.poll() is not None)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(delay)
    finally:
        process.kill()
        process.wait()


def counted_at_server(server):
    tokens_in, tokens_out = (
        sum(getattr(e, name) for e in billed(server)) for name in ("input_tokens", "output_tokens")
    )
    return {
        "calls": len(billed(server)),
        "tokens": tokens_in + tokens_out,
        "usd": (tokens_in * 2 + tokens_out * 10) / 1e6,
    }


@pytest.mark.parametrize("seed", range(20))
def test_a_killed_run_resumes_without_loss_or_overspending(server, cli, seed):
    chance = random.Random(seed)
    unit = list(LIMITS)[seed % 3]
    server.latency, server.latency_sigma = 0.03, 0.6
    flags = ("--model", PROVIDERS[2], "--price", "2,10", "--concurrency", SLOTS, f"--max-{unit}", LIMITS[unit])

    kill_at(server, 1 + seed * 4 + chance.randrange(4), chance.random() * 0.02, "run", GOAL, *flags)
    committed = [set(rows(f"SELECT {result}")) for result in RESULTS]
    in_flight = rows("SELECT job, step FROM calls WHERE outcome = 'sent'")
    assert Study.open().report().study.status == "interrupted"

    assert cli("resume")[0] == 0

    study = Study.open()
    report = study.report()
    assert report.study.status == "finished" and len(report.hypotheses) >= 5 and report.overview
    assert all(before <= set(rows(f"SELECT {result}")) for before, result in zip(committed, RESULTS, strict=True))
    repeated = [step for step, count in Counter(rows("SELECT job, step FROM calls")).items() if count > 1]
    assert set(repeated) <= set(in_flight) and len(in_flight) <= SLOTS
    assert len(billed(server)) - rows("SELECT count(*) FROM calls WHERE outcome = 'ok'")[0][0] <= len(in_flight)
    assert counted_at_server(server)[unit] <= getattr(report.usage, unit) + 1e-9 <= LIMITS[unit] + 1e-9
    with StudyFile(study.path) as file:
        spans = stored_trace(file, study.id)
    assert all(span.end_ns for span in spans) and any(span.error for span in spans)
    assert sum(span.attributes.get("gen_ai.usage.output_tokens", 0) for span in spans) == report.usage.output_tokens


@pytest.mark.parametrize("unit", LIMITS)
def test_no_limit_is_exceeded_across_repeated_kills(server, cli, unit):
    server.latency, server.latency_sigma, server.broken_rate = 0.03, 0.6, 0.1
    flags = ("--model", PROVIDERS[2], "--price", "2,10", "--concurrency", 4, f"--max-{unit}", LIMITS[unit])

    kill_at(server, 15, 0.001, "run", GOAL, *flags)
    for point in (30, 45):
        kill_at(server, point, 0.001, "resume")

    assert cli("resume")[0] == 0
    assert counted_at_server(server)[unit] <= LIMITS[unit]


def test_a_storm_with_a_fifteen_second_outage(server):
    server.latency, server.latency_sigma, server.error_rate, server.broken_rate = 0.05, 0.6, 0.1, 0.1
    server.model = SimulatedModel(respond=lambda _: server.outage(15) if len(server.model.requests) == 80 else None)

    assert_weathered(new_study(PROVIDERS[0]).run(Budget(calls=200)).report(), server)
