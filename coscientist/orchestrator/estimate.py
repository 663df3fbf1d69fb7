"""What a run is expected to cost, worked out without a call or a connection."""

import math
from urllib.parse import urlsplit

from coscientist.agents.prompts import describe_goal
from coscientist.domain.base import Frozen
from coscientist.domain.budget import Usage
from coscientist.domain.model import Tokens
from coscientist.models import embeddings, hub
from coscientist.orchestrator.costs import ROLE_OF_PROMPT, SMALLEST_RUN
from coscientist.orchestrator.setup import Setup
from coscientist.tracing.otlp import configured_endpoint

BYTES_PER_TOKEN = 4
# For each prompt: its share of a run's calls, and the tokens of its variable part and of its reply, as its
# instructions ask for them. Thinking is extra.
_MIX = {
    "standard": {"generation": (0.09, 350, 330), "evolution": (0.07, 900, 330), "reflection": (0.18, 330, 170),
                 "ranking": (0.63, 950, 80), "critique": (0.02, 1500, 200), "plan": (0.01, 0, 400)},
    "small": {"generation": (0.09, 80, 150), "evolution": (0.06, 90, 150), "reflection": (0.15, 70, 45),
              "ranking": (0.64, 110, 11), "critique": (0.04, 180, 80), "plan": (0.02, 0, 80)},
}  # fmt: skip
# What passages add to each prompt that shows them. The calls that research and check citations are counted in it.
_TOKENS_OF_SOURCES = {"standard": 2800, "small": 170}
# The plan, a hypothesis, its review, a match, the critique, a child, its review, its matches and the overview.
CALLS_IN_SERIES = 9


class Estimate(Frozen):
    """For the whole study. `hosts` lists everything that a run would contact."""

    usage: Usage
    minutes: float
    limit: str
    hosts: tuple[str, ...]


def estimate(setup: Setup) -> Estimate:
    roster, budget = setup.roster, setup.budget
    tokens_in = tokens_out = seconds = 0.0
    usd: float | None = 0.0
    for name in _MIX["standard"]:
        info = roster.info_for(ROLE_OF_PROMPT[name])
        share, variable, reply = _MIX[info.profile.name][name]
        if setup.has_sources and name in ("generation", "evolution", "reflection"):
            variable += _TOKENS_OF_SOURCES[info.profile.name]
        fixed = (
            len((setup.prompts.template(name, info.profile) + describe_goal(setup.goal)).encode()) // BYTES_PER_TOKEN
        )
        tokens_in += share * (fixed + variable)
        tokens_out += share * reply
        seconds += share * info.seconds_per_call
        usd = None if usd is None or not info.price else usd + share * info.price.of(Tokens(fixed + variable, reply))
    slots = max(map(roster.slots_for, roster.models))
    limits = (
        budget.calls,
        budget.tokens and budget.tokens / (tokens_in + tokens_out),
        budget.usd and usd and budget.usd / usd,
        budget.minutes and budget.minutes * 60 * slots / seconds,
        setup.calls_for_hypotheses,
    )
    calls = max(sum(SMALLEST_RUN.values()), math.floor(min(limit for limit in limits if limit)))
    usage = Usage(
        calls=calls,
        input_tokens=round(calls * tokens_in),
        output_tokens=round(calls * tokens_out),
        usd=usd and calls * usd,
    )
    minutes = seconds * min(calls, calls / slots + CALLS_IN_SERIES) / 60
    return Estimate(usage=usage, minutes=round(minutes, 1), limit=setup.limit_in_words, hosts=_hosts(setup))


def _hosts(setup: Setup) -> tuple[str, ...]:
    hosts = [host for info in setup.roster.models.values() for host in info.hosts] + setup.service_hosts
    if not setup.objects.embeddings and not embeddings.is_downloaded():
        hosts.append(hub.hub_host())
    if endpoint := configured_endpoint():
        hosts.append(urlsplit(endpoint).netloc)
    return tuple(dict.fromkeys(hosts))
