import asyncio
import signal
import subprocess
import sys

import pytest
from pydantic import BaseModel

from coscientist import Agent, Budget, Hypothesis, InputError, Job, Note, Result, Review, Study
from coscientist.agents.ranking import _reviews_when_scheduled, match_job
from coscientist.testing import SimulatedModel
from coscientist.tournament.tournament import Pairing
from tests.helpers import GOAL, PROVIDERS, asking_for, asks_for, new_study, rows, start_cli, wait_until


class Word(BaseModel):
    word: str


def test_a_resumed_job_pays_only_for_the_calls_that_it_had_not_made():
    class TwoSteps(Agent):
        name = "two-steps"
        stall = True

        def schedule(self, state):
            return [Job(calls=3)]

        async def run(self, job, context):
            twins = await asyncio.gather(*(context.ask(step, "The same prompt.", Word) for step in ("left", "right")))
            halfway.set()
            await asyncio.sleep(60 * self.stall)
            last = await context.ask("last", "Another.", Word)
            return Result(notes=[Note(kind="warning", text=reply.word) for reply in (*twins, last)])

    async def interrupt():
        run = asyncio.create_task(study.arun(Budget(calls=60)))
        await halfway.wait()
        run.cancel()
        await asyncio.wait([run])

    halfway, model, agent = asyncio.Event(), SimulatedModel(), TwoSteps()
    study = new_study(model, agents=[agent])
    asyncio.run(interrupt())
    study.steer("A directive must not change the prompts of a job that had begun.")
    agent.stall = False

    study.run()

    assert len(asking_for(model, "word")) == 3
    assert len(rows("SELECT DISTINCT text FROM notes JOIN jobs ON jobs.id = job WHERE agent = 'two-steps'")) == 3


def test_a_match_that_failed_in_an_earlier_run_does_not_block_later_ones():
    def first_match_fails(request):
        return "?" if asks_for(request, "winner") and len(asking_for(model, "winner")) <= 6 else None

    model = SimulatedModel(respond=first_match_fails)
    study = new_study(model, hypotheses=4, concurrency=1).run(Budget(calls=24))

    assert len(study.run(Budget(calls=200)).report().matches) == 4 * 3 - 2


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_one_process_runs_a_study_while_others_use_the_file_and_ctrl_c_loses_nothing(server, cli):
    server.latency = 0.2
    process = start_cli("run", GOAL, "--model", PROVIDERS[2], "--max-calls", 5000, stderr=subprocess.PIPE, text=True)
    try:
        wait_until(lambda: len(server.exchanges) > 12)
        running = Study.open()
        assert running.report().study.status == "running"
        with pytest.raises(InputError, match="already running"):
            running.run()
        assert new_study().run(Budget(calls=12)).ranked()
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
    finally:
        process.kill()

    assert process.returncode == 130 and "coscientist resume" in errors and "Traceback" not in errors
    assert running.report().study.status == "interrupted"
    assert rows("SELECT outcome, count(*) FROM calls WHERE study = ? GROUP BY 1", running.id) == [
        ("ok", len(server.exchanges))
    ]
    server.latency = 0
    assert cli("resume", "--study", running.id, "--max-calls", len(server.exchanges) + 40)[0] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits")
def test_a_full_disk_stops_the_run_and_leaves_the_study_whole(server, cli):
    def fill_disk_at_a_megabyte():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    assert cli("run", GOAL, "--model", PROVIDERS[2], "--max-calls", 20)[0] == 0
    before = Study.open().ranked()
    process = start_cli(
        "resume", "--max-calls", 3000, stderr=subprocess.PIPE, text=True, preexec_fn=fill_disk_at_a_megabyte
    )
    errors = process.communicate(timeout=60)[1]

    assert process.returncode == 1 and "free some space" in errors and "Traceback" not in errors
    assert rows("PRAGMA integrity_check") == [("ok",)]
    assert {h.statement for h in before} <= {h.statement for h in Study.open().ranked()}
    assert cli("resume", "--max-calls", len(server.exchanges) + 40)[0] == 0
    assert Study.open().report().usage.calls >= len(server.exchanges)


def test_a_review_that_arrives_during_a_match_does_not_change_its_questions():
    def review(weakness):
        return Review(hypothesis="H1", weakness=weakness)

    def reviews_shown(*reviews):
        idea = Hypothesis(id="H1", title="", statement="", mechanism="", experiment="", origin=origin, reviews=reviews)
        return _reviews_when_scheduled(match_job(Pairing("H1", "H2", "judge", False), 4, {"H1": 1}), idea)

    origin = {"agent": "generation", "strategy": "explore"}
    assert reviews_shown(review("Early."), review("Late.")) == reviews_shown(review("Early.")) == "Weakness: Early."
