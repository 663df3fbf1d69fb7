"""The facade: one durable, named study. The command line is a client of it."""

import asyncio
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from coscientist.domain.budget import Budget
from coscientist.domain.errors import InputError
from coscientist.domain.events import Event
from coscientist.domain.goal import Goal
from coscientist.domain.records import DIRECTIVE, PERSON, Hypothesis, Match, Note
from coscientist.domain.text import clean, one_line
from coscientist.literature.readers.walk import FilePath
from coscientist.memory import studies
from coscientist.memory.database import StudyFile, study_file_path
from coscientist.memory.findings import Findings
from coscientist.memory.papers import Papers
from coscientist.orchestrator.background import events_of
from coscientist.orchestrator.estimate import Estimate, estimate
from coscientist.orchestrator.importing import Imported, Intake
from coscientist.orchestrator.options import Options, apply_options, first_settings
from coscientist.orchestrator.run import prepare, run_study
from coscientist.orchestrator.setup import Setup
from coscientist.report import export
from coscientist.report.build import build_report
from coscientist.report.document import Report

MAX_DIRECTIVE_CHARACTERS = 2000


class Study:
    """A research goal and all the work done on it, kept in one SQLite file. Get one from `create` or `open`."""

    def __init__(self, path: Path, id: str, goal: Goal, options: Options, imported: Imported) -> None:
        self.path = path
        self.id = id
        self.goal = goal
        # What came of the `papers` and `data` options.
        self.imported = imported
        self._options = options

    @classmethod
    def create(cls, goal: Goal | str, *, db: FilePath | None = None, **options: Unpack[Options]) -> Self:
        """Starts a new study. It spends nothing until it is run."""
        goal = goal if isinstance(goal, Goal) else Goal(goal)
        setup = Setup(goal, *apply_options(first_settings(), options), Budget())
        setup.check_access()
        path, intake = study_file_path(db), Intake.read(options.get("papers"), options.get("data"))
        with StudyFile(path, create=True) as file:
            id = studies.create_study(file, goal, setup.settings)
            return cls(path, id, goal, options, intake.store(file, id))

    @classmethod
    def open(cls, id: str | None = None, *, db: FilePath | None = None, **options: Unpack[Options]) -> Self:
        """Opens a study, by default the latest. Options that are given replace the stored ones at its next run."""
        path = study_file_path(db)
        with StudyFile(path) as file:
            record = studies.find_study(file, id)
            apply_options(record.settings, options)
            imported = Intake.read(options.get("papers"), options.get("data")).store(file, record.id)
        return cls(path, record.id, record.goal, options, imported)

    @staticmethod
    def estimate(goal: Goal | str, budget: Budget | None = None, **options: Unpack[Options]) -> Estimate:
        """The expected calls, cost and time of a new study, and the hosts that it would contact. It spends nothing."""
        goal = goal if isinstance(goal, Goal) else Goal(goal)
        has_files = bool(options.get("papers") or options.get("data"))
        return estimate(Setup(goal, *apply_options(first_settings(), options), budget or Budget(), has_files=has_files))

    def run(self, budget: Budget | None = None) -> Self:
        """Runs or resumes it. `budget` limits its totals over all runs. Raises `RunError` if nothing is ranked."""
        for _ in self.stream(budget):
            pass
        return self

    def stream(self, budget: Budget | None = None) -> Generator[Event, None, None]:
        """Like `run`, yielding events as they happen. Leaving the loop stops the run."""
        setup = self._setup(budget)
        # On the caller's thread, where Ctrl-C can stop a download.
        embeddings = prepare(self.path, self.id, setup)
        yield from events_of(partial(run_study, self.path, self.id, setup, embeddings, None))

    async def arun(self, budget: Budget | None = None, config: RunnableConfig | None = None) -> Self:
        """`run` for async callers. The callbacks in `config` see every agent and model call."""
        setup = await asyncio.to_thread(self._setup, budget)
        embeddings = await asyncio.to_thread(prepare, self.path, self.id, setup)
        await run_study(self.path, self.id, setup, embeddings, (config or {}).get("callbacks"), None)
        return self

    def as_graph(self, budget: Budget | None = None, *, key: str = "hypotheses") -> Runnable[Any, dict[str, Any]]:
        """A node for your own LangGraph. It runs the study and writes the ranking to the state's `key`."""

        async def arun(_: Any, config: RunnableConfig) -> dict[str, Any]:
            await self.arun(budget, config)
            return {key: await asyncio.to_thread(self.ranked)}

        def run(_: Any, config: RunnableConfig) -> dict[str, Any]:
            for _event in events_of(lambda _listener: self.arun(budget, config)):
                pass
            return {key: self.ranked()}

        return RunnableLambda(run, arun, name="coscientist")

    def ranked(self, count: int | None = None) -> list[Hypothesis]:
        """The ranked hypotheses, best first."""
        return list(self.report().hypotheses[:count])

    def report(self) -> Report:
        """Everything that the JSON export holds. It needs no model, and works while the study runs."""
        with StudyFile(self.path) as file:
            return build_report(file, self.id)

    def export(self, path: FilePath) -> Path:
        """Writes the results (.md, .json, .csv) or the cited papers (.bib, .ris), by the file's extension."""
        target = Path(path).expanduser()
        export.check_target(target, self.path)
        export.write(self.report(), target)
        return target

    def steer(self, directive: str) -> None:
        """Adds a direction to the prompts of every later job, also while another process runs the study."""
        text = clean(directive)
        if not 0 < len(text) <= MAX_DIRECTIVE_CHARACTERS:
            raise InputError(f"The directive has {len(text):,} characters; write 1 to {MAX_DIRECTIVE_CHARACTERS:,}.")
        with StudyFile(self.path) as file:
            Findings(file, self.id).add_note(Note(kind=DIRECTIVE, text=text))

    def vote(self, first: str, second: str, *, winner: str | None, voter: str, reason: str = "") -> None:
        """Enters a person's verdict on two ranked hypotheses. `winner` is one of the two ids, or None for a tie."""
        if first == second or winner not in (first, second, None) or not one_line(voter):
            raise InputError(
                "A vote needs two different ids, a winner that is one of them or None, and a voter's name."
            )
        with StudyFile(self.path) as file:
            findings = Findings(file, self.id)
            ranked = {id for match in findings.matches() for id in (match.first, match.second)}
            for id in {first, second} - (ranked - findings.set_aside().keys()):
                raise InputError(f"{id!r} is not a ranked hypothesis of study {self.id}; see study.ranked().")
            p_first = {first: 1.0, second: 0.0, None: 0.5}[winner]
            findings.add_match(
                Match(first=first, second=second, p_first=p_first, judge=PERSON + one_line(voter), reason=reason)
            )

    def __repr__(self) -> str:
        return f"<Study {self.id}: {one_line(self.goal.text, 60)}>"

    def _setup(self, budget: Budget | None) -> Setup:
        if not isinstance(budget, Budget | None):
            raise InputError(f"{budget!r:.40} is not a budget; write it like Budget(usd=2) or Budget(calls=100).")
        with StudyFile(self.path) as file:
            record, has_files = studies.find_study(file, self.id), Papers(file).any_given(self.id)
        settings, objects = apply_options(record.settings, self._options)
        limits, is_ranked = record.budget.updated(budget), record.status == "finished"
        setup = Setup(self.goal, settings, objects, limits, is_ranked=is_ranked, has_files=has_files)
        setup.check_access()
        return setup
