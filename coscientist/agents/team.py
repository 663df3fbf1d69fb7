"""The agents of a study: the built-in ones, with the user's added or put in their place."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from coscientist.agents.citation import CitationCheck
from coscientist.agents.evolution import Evolution
from coscientist.agents.generation import Generation
from coscientist.agents.meta_review import MetaReview
from coscientist.agents.planning import Planning
from coscientist.agents.proximity import Proximity
from coscientist.agents.ranking import Ranking
from coscientist.agents.reflection import Reflection
from coscientist.agents.research import Research
from coscientist.domain.contract import BUILT_IN_AGENTS, JUDGE, Agent, Job, StudyState
from coscientist.domain.errors import InputError, did_you_mean
from coscientist.domain.settings import DEFAULT_ROLE

Schedule = Callable[[StudyState], Iterable[Job]]


def assemble(own: Sequence[Agent]) -> tuple[dict[str, Agent], dict[str, Schedule]]:
    """By name: who runs the jobs, and who schedules them."""
    agents = {agent.name: agent for agent in (*_built_in(), *own)}
    return agents, {agent.name: agent.schedule for agent in (*_built_in(), *own) if _has_schedule(agent)}


def check_agents(agents: Sequence[Agent]) -> tuple[str, ...]:
    """Their names."""
    names: list[str] = []
    for agent in agents:
        if not isinstance(agent, Agent):
            raise InputError(f"{agent!r:.60} is not an agent; pass an instance of a subclass of coscientist.Agent.")
        name = getattr(agent, "name", "")
        if not re.fullmatch(r"[\w-]+", name) or name in (JUDGE, DEFAULT_ROLE, *names):
            raise InputError(f"{type(agent).__name__} cannot be named {name!r}; give it a `name` of one unused word.")
        if not inspect.iscoroutinefunction(agent.run):
            raise InputError(f"The agent {name!r} has a plain `run`; define it with `async def`.")
        if name not in BUILT_IN_AGENTS and not _has_schedule(agent):
            raise InputError(
                f"The agent {name!r}{did_you_mean(name, BUILT_IN_AGENTS)} would never run; "
                "give it a `schedule`, or the name of a built-in agent to replace."
            )
        names.append(name)
    return tuple(names)


@cache
def _built_in() -> tuple[Agent, ...]:
    return (
        Planning(),
        Research(),
        Generation(),
        Proximity(),
        Reflection(),
        CitationCheck(),
        Ranking(),
        Evolution(),
        MetaReview(),
    )


def _has_schedule(agent: Agent) -> bool:
    return type(agent).schedule is not Agent.schedule
