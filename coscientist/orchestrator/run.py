"""One run of a study, from taking its lock to recording why it stopped."""

import asyncio
import contextvars
import gc
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from langchain_core.callbacks import Callbacks

from coscientist.agents.team import assemble
from coscientist.domain.contract import GENERATION, Embeddings
from coscientist.domain.errors import CoscientistError, InputError, RunError, StorageError
from coscientist.domain.evidence import Finding
from coscientist.domain.model import FREE, Model, Outcome
from coscientist.domain.records import FINDING, cited_ids
from coscientist.domain.settings import Status, StopReason
from coscientist.domain.text import one_line
from coscientist.memory import studies
from coscientist.memory.database import StudyFile
from coscientist.memory.findings import Findings
from coscientist.memory.journal import Journal
from coscientist.memory.locks import run_lock
from coscientist.memory.spans import Spans
from coscientist.memory.tool_journal import ToolJournal
from coscientist.models.embeddings import MiniLM
from coscientist.orchestrator.asker import Asker
from coscientist.orchestrator.board import Board, carried_over
from coscientist.orchestrator.callbacks import ReportedModel
from coscientist.orchestrator.collect import Collector
from coscientist.orchestrator.context import Services
from coscientist.orchestrator.crew import Crew
from coscientist.orchestrator.dispatch import Dispatcher
from coscientist.orchestrator.ledger import Ledger
from coscientist.orchestrator.meter import Meter
from coscientist.orchestrator.neighbours import Neighbours
from coscientist.orchestrator.pool import Pool
from coscientist.orchestrator.reporter import Listener, Reporter
from coscientist.orchestrator.reserve import Reserve
from coscientist.orchestrator.retry import Gate, ModelFault
from coscientist.orchestrator.setup import Setup
from coscientist.orchestrator.sources import Sources, embed_sources
from coscientist.orchestrator.state import LiveState
from coscientist.orchestrator.supervisor import Supervisor
from coscientist.orchestrator.tool_runner import ToolRunner
from coscientist.tracing.tracer import RunTracer

GRACE_SECONDS = 5.0


def prepare(path: Path, study: str, setup: Setup) -> Embeddings:
    """The downloads and the papers' embeddings, which block for minutes the first time."""
    setup.roster.fetch_weights()
    embeddings = setup.objects.embeddings or MiniLM()
    embed_sources(path, study, setup.settings, embeddings)
    return embeddings


async def run_study(
    path: Path, study: str, setup: Setup, embeddings: Embeddings, callbacks: Callbacks, listener: Listener | None
) -> None:
    """Cancelling it stops the run cleanly. Cancelling it again does not wait for calls in flight."""
    async with AsyncExitStack() as stack:
        stack.enter_context(run_lock(path, study))
        file = stack.enter_context(StudyFile(path))
        models: dict[str, Model] = {}
        for name in setup.roster.models:
            model = await asyncio.to_thread(setup.roster.connect, name)
            stack.push_async_callback(model.aclose)
            models[name] = ReportedModel(model) if callbacks else model
        # The SDKs leave a great many objects that each full collection would walk, stalling the calls in flight.
        if not gc.get_freeze_count():
            gc.freeze()
            stack.callback(gc.unfreeze)
        run = _Run(file, study, setup, models, embeddings, listener, callbacks)
        stack.push_async_callback(run.sources.aclose)
        await run.execute()


class _Run:
    def __init__(
        self,
        file: StudyFile,
        study: str,
        setup: Setup,
        models: dict[str, Model],
        embeddings: Embeddings,
        listener: Listener | None,
        callbacks: Callbacks,
    ) -> None:
        self._file, self._study, self._setup, self._callbacks = file, study, setup, callbacks
        roster, tariff, slots = setup.roster, setup.tariff, setup.roster.concurrency
        findings, journal = Findings(file, study), Journal(file, study)
        _bring_up_to_date(journal, setup)
        with file.transaction(writing=False):
            jobs = carried_over(findings.jobs())
            self._pool = pool = Pool(findings, jobs, setup.settings.seed)
        board = Board(jobs)
        self._before = studies.find_study(file, study)
        self._ledger = ledger = Ledger(setup.budget, journal.usage(), self._before.seconds, tariff)
        self._reporter = reporter = Reporter(listener, pool, ledger, findings)
        self._tracer = tracer = RunTracer(study, Spans(file, study))
        self._gates = {
            name: Gate(info, roster.slots_for(name), reporter.notice) for name, info in roster.models.items()
        }
        lines = {name: (model, self._gates[name]) for name, model in models.items()}
        seed = setup.settings.seed + (ledger.spent.calls << 32)
        asker = Asker(lines, Meter(journal, ledger, tracer, slots), journal, tariff, seed, reporter.warn)
        neighbours = Neighbours(embeddings, setup.goal, pool, findings, tracer)
        self.sources = sources = Sources(file, study, setup.goal, setup.settings, embeddings, reporter.warn)
        tools = (setup.objects.tools, ToolRunner(ToolJournal(file, study), tracer), setup.settings.tool_seconds)
        services = Services(setup.goal, roster, setup.prompts, pool, asker, neighbours, sources, *tools)
        agents, schedules = assemble(setup.objects.agents)
        reserve = Reserve(pool, board, ledger, tariff)
        crew = Crew(agents, services, reserve, tracer, callbacks)
        reporter.in_flight = crew.by_agent
        state = LiveState(services, board, setup.settings.hypotheses)
        self._dispatcher = Dispatcher(schedules, state, pool, board, crew, reserve, ledger, findings, reporter, slots)
        collector = Collector(state, pool, board, crew, ledger, findings, reporter, self._dispatcher.benched)
        self._supervisor = Supervisor(self._dispatcher, collector, crew, ledger, self._heartbeat)
        self._saved_seconds = ledger.seconds
        self._calls_before = ledger.spent.calls

    @property
    def _calls_made(self) -> int:
        return self._ledger.spent.calls - self._calls_before

    async def execute(self) -> None:
        studies.begin_run(self._file, self._study, self._setup.settings, self._setup.stated_budget)
        try:
            self._announce()
            # A fresh context, or inside the user's own graph the supervisor would become its subgraph.
            await asyncio.create_task(self._supervisor.run(self._callbacks), context=contextvars.Context())
            self._require_ranking()
            await self._look_up_retractions()
        except BaseException as error:
            await self._stop_early(error)
            if (reported := self._as_reported(error)) is error:
                raise
            raise reported from error
        if not self._calls_made and self._dispatcher.stop_reason == "budget":
            self._reporter.notice(
                f"Nothing new fitted. Limits are totals and are remembered ({self._setup.budget}); "
                "raise each one that is nearly reached."
            )
        self._finish("finished", self._dispatcher.stop_reason, None)

    def _announce(self) -> None:
        setup = self._setup
        self._reporter.emit(
            "started", f"Study {self._study} on {', '.join(setup.roster.models)}. Limit: {setup.limit_in_words}."
        )
        self.sources.announce(self._reporter.notice)
        for name in dict.fromkeys((setup.roster.name_for(GENERATION), *setup.roster.judges)):
            info = setup.roster.models[name]
            if info.provider == "simulated":
                self._reporter.warn(f"{name} is a simulated model, and its output is not science.")
            elif not info.profile.reasons_well:
                self._reporter.warn(
                    f"{name} is a small model. It gives a first look, not research-grade ideas, and gets facts wrong."
                )
        if self.sources.has_literature and not setup.roster.info_for(GENERATION).profile.reasons_well:
            self._reporter.warn(
                "A supported citation shows what its source says; a small model's idea may not follow from it."
            )

    def _heartbeat(self) -> None:
        # An agent may have swallowed the error, but the run must still stop.
        for gate in self._gates.values():
            if gate.fault:
                raise gate.fault
        if self._ledger.seconds - self._saved_seconds > 1:
            self._saved_seconds = self._ledger.seconds
            studies.save_running_time(self._file, self._study, self._saved_seconds)

    async def _look_up_retractions(self) -> None:
        """For all that the report names, since the citation agent sees only new citations. It costs no model call."""
        briefing = map(Finding.model_validate_json, self._pool.notes(FINDING))
        for id in cited_ids(self._pool.hypotheses.values(), briefing):
            await self.sources.is_retracted(id)

    def _require_ranking(self) -> None:
        tournament = self._pool.tournament
        if tournament.size == len(tournament.unplayed):
            written, left = len(self._pool.hypotheses), tournament.size
            raise NothingRanked(
                f"Nothing was ranked: {left} of the {written} written reached the tournament. "
                "`coscientist show` says what was set aside or failed; resume with a larger budget or another model."
            )

    async def _stop_early(self, error: BaseException) -> None:
        paid = any(info.price != FREE for info in self._setup.roster.models.values())
        try:
            await self._supervisor.wind_down(GRACE_SECONDS if paid else 0)
        finally:
            # With the disk full there is no recording it. A study left as running then reads as interrupted.
            with suppress(StorageError):
                if not isinstance(error, Exception):
                    self._finish("interrupted", "interrupted", None)
                else:
                    reason = self._dispatcher.stop_reason if isinstance(error, NothingRanked) else "fault"
                    self._finish("failed", reason, str(self._as_reported(error)))
                    if isinstance(self._as_reported(error), InputError) and self._calls_before:
                        # A typing mistake must not replace settings that worked.
                        studies.restore(self._file, self._before)

    def _as_reported(self, error: BaseException) -> BaseException:
        if isinstance(error, ModelFault) and error.outcome is Outcome.UNKNOWN_MODEL and not self._calls_made:
            return InputError(str(error))
        if isinstance(error, CoscientistError) or not isinstance(error, Exception):
            return error
        return RunError(f"The run stopped on {one_line(repr(error), 300)}; its work is saved, and --debug shows where.")

    def _finish(self, status: Status, reason: StopReason, fault: str | None) -> None:
        undelivered = self._tracer.finish(reason, fault)
        studies.save_running_time(self._file, self._study, self._ledger.seconds)
        studies.end_run(self._file, self._study, status, reason, fault)
        if undelivered:
            self._reporter.notice(f"Some spans did not reach {undelivered}; `coscientist trace --otlp URL` sends them.")
        if self._ledger.seconds_left < -1:
            self._reporter.warn("A run went past its time limit to rank what existed and write the overview.")
        self._reporter.emit("finished", f"Stopped: {reason.replace('_', ' ')}. {self._ledger.spent}.")


class NothingRanked(RunError):
    pass


def _bring_up_to_date(journal: Journal, setup: Setup) -> None:
    journal.mark_unsettled_lost()
    for name in journal.unpriced_models():
        info = setup.roster.models.get(name)
        if info and info.price:
            journal.price_unpriced(name, info.price.input, info.price.output)
        elif setup.budget.usd:
            raise InputError(
                f"Earlier calls to {name} have no price, so dollars cannot be limited; limit tokens or calls."
            )
