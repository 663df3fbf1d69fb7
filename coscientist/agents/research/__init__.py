"""Research: a lead saves a plan, and subagents search for its tasks in parallel. Their findings are the briefing.

Each subagent is a job of its own, so its findings are in memory as soon as it ends and nothing waits for the slowest.
"""

import asyncio
from collections.abc import Iterable
from itertools import zip_longest

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel, Field

from coscientist.agents.evidence.gather import results_of
from coscientist.agents.evidence.sources import Cited, Evidence, Pointer, pointer_form
from coscientist.agents.evidence.tools import consult_tools
from coscientist.agents.graph import Graph, GraphAgent, Scope, Tools, Words, Work, unpack
from coscientist.domain.contract import RESEARCH, Context, Job, Result, StudyState
from coscientist.domain.errors import NoAnswer
from coscientist.domain.evidence import Finding
from coscientist.domain.quotes import is_quoted, unknown_references
from coscientist.domain.records import FINDING, FOCUS_AREA, RESEARCH_TASK, WARNING, Note
from coscientist.domain.text import one_line

LEAD_JOB = "lead"
SUBAGENT_JOB = "subagent"
MOST_QUERIES = 3
MOST_FINDINGS = 4
MOST_ROUNDS = 2


class Task(BaseModel):
    objective: Words
    boundaries: str
    queries: list[str]


class Plan(BaseModel):
    tasks: list[Task] = Field(min_length=1)


class Report(BaseModel):
    findings: list[Cited]
    follow_up: list[str]


class Inquiry(Work, total=False):
    round: int
    queries: list[str]
    evidence: Evidence
    seen: frozenset[str]


class Research(GraphAgent):
    name = RESEARCH

    def schedule(self, state: StudyState) -> Iterable[Job]:
        if state.research_room:
            yield Job(kind=LEAD_JOB, inputs={"most": state.research_room})
        for number, task in enumerate(state.notes(RESEARCH_TASK), 1):
            yield Job(kind=SUBAGENT_JOB, key=str(number), inputs={"task": task})

    def build(self) -> Graph:
        graph = StateGraph(Inquiry, Scope).add_node(lead).add_sequence([search, report])
        graph.add_conditional_edges(START, _is_lead, {True: "lead", False: "search"})
        return graph.add_conditional_edges("report", _has_more_to_search, {True: "search", False: END})


async def _is_lead(state: Inquiry, runtime: Tools) -> bool:
    return runtime.context.job.kind == LEAD_JOB


async def _has_more_to_search(state: Inquiry) -> bool:
    return bool(state["queries"]) and state["round"] < MOST_ROUNDS


async def lead(state: Inquiry, runtime: Tools) -> Inquiry:
    job, context = unpack(runtime)
    most = int(str(job.inputs["most"]))
    if context.profile.reasons_well:
        tasks = (await context.ask("plan", context.prompt("lead", count=str(most)), Plan)).tasks
    else:
        # A small model's own queries are worthless. It takes the goal, then the last focus areas.
        goal, areas = context.goal.text, context.notes(FOCUS_AREA)[::-1]
        tasks = [Task(objective=goal, boundaries="", queries=[goal])]
        tasks += (Task(objective=area, boundaries="", queries=[f"{area} {goal}"]) for area in areas)
    return {"result": Result(notes=[Note(kind=RESEARCH_TASK, text=task.model_dump_json()) for task in tasks[:most]])}


async def search(state: Inquiry, runtime: Tools) -> Inquiry:
    job, context = unpack(runtime)
    task, round, most = _task_of(job), state.get("round", 0) + 1, context.profile.sources + 2
    queries = list(dict.fromkeys(state.get("queries") or task.queries or [task.objective]))[:MOST_QUERIES]
    searches = await asyncio.gather(
        *(
            context.search(f"round{round}/search{n}", query, among="online", limit=most)
            for n, query in enumerate(queries, 1)
        )
    )
    seen = state.get("seen", frozenset())
    in_turn = (passage for rank in zip_longest(*(found.passages for found in searches)) for passage in rank if passage)
    sources = results_of((passage for passage in in_turn if passage.text not in seen), task.objective, context)[:most]
    evidence = Evidence(sources, await consult_tools(context, task.objective) if round == 1 and sources else ())
    return {"round": round, "evidence": evidence, "seen": seen | {source.passage.text for source in sources}}


async def report(state: Inquiry, runtime: Tools) -> Inquiry:
    job, context = unpack(runtime)
    task, evidence, earlier = _task_of(job), state["evidence"], state.get("result", Result())
    try:
        reply = await _read(context, task, evidence, state["round"]) if evidence.sources else None
    except NoAnswer:
        if state["round"] == 1:
            raise
        reply = None
    notes = dict.fromkeys(_note(cited, task, evidence) for cited in (reply.findings if reply else ()))
    kept = [
        note for kind in (FINDING, WARNING) for note in [note for note in notes if note.kind == kind][:MOST_FINDINGS]
    ]
    return {"result": Result(notes=[*earlier.notes, *kept]), "queries": reply.follow_up if reply else []}


async def _read(context: Context, task: Task, evidence: Evidence, round: int) -> Report:
    brief = f"Your objective: {task.objective}" + (f"\nLeave to others: {task.boundaries}" if task.boundaries else "")
    prompt = context.prompt("findings", task=brief, **evidence.placeholders(context))
    if context.profile.reasons_well:
        return await context.ask(f"round{round}/findings", prompt, Report, spare=round > 1)
    pointer: Pointer = await context.ask("findings", prompt, pointer_form(evidence.labels))
    return Report(findings=[pointer.cited(evidence)], follow_up=[])


def _note(cited: Cited, task: Task, evidence: Evidence) -> Note:
    source, claim = evidence.source(cited.source), evidence.named(cited.claim)
    names_others = unknown_references(claim, [each.passage.paper for each in evidence.sources])
    if source is None or names_others or not is_quoted(cited.quote, source.passage.text):
        text = f"An unverified finding was kept out of the briefing, as a source or its quote was not found: {claim}"
        return Note(kind=WARNING, text=one_line(text, 300))
    finding = Finding(objective=task.objective, claim=claim, quote=cited.quote, passage=source.passage)
    return Note(kind=FINDING, text=finding.model_dump_json(exclude_defaults=True))


def _task_of(job: Job) -> Task:
    return Task.model_validate_json(str(job.inputs["task"]))
