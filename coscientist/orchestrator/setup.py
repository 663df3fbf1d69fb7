"""Everything that a run needs and that can be checked before anything is spent."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from coscientist.agents.prompts import PromptSet
from coscientist.domain.budget import Budget
from coscientist.domain.contract import GENERATION, JUDGE, REFLECTION, WRITERS, Agent, Embeddings
from coscientist.domain.errors import InputError
from coscientist.domain.goal import Goal
from coscientist.domain.model import FREE
from coscientist.domain.settings import Settings
from coscientist.literature.services import SERVICES
from coscientist.models import addresses
from coscientist.models.names import is_object_name
from coscientist.models.roster import Roster
from coscientist.orchestrator.costs import SMALLEST_RUN, Tariff
from coscientist.orchestrator.policy import MOST_SUBAGENTS
from coscientist.orchestrator.toolbox import Toolbox

# Writing, two reviews, and a share of the critiques and debates.
CALLS_BESIDE_VERDICTS = 4


@dataclass(frozen=True)
class Objects:
    """What the caller gave that a study file cannot hold."""

    models: Mapping[str, Any] = field(default_factory=dict)
    agents: Sequence[Agent] = ()
    embeddings: Embeddings | None = None
    tools: Toolbox = field(default_factory=Toolbox)
    # Whether the caller gave the base URL, which a study file alone may not decide.
    named_base_url: bool = False


class Setup:
    def __init__(
        self,
        goal: Goal,
        settings: Settings,
        objects: Objects,
        budget: Budget,
        *,
        is_ranked: bool = False,
        has_files: bool = False,
    ) -> None:
        _require_objects(settings, objects)
        self.goal = goal
        self.settings = settings
        self.objects = objects
        self.stated_budget = budget
        self.has_sources = has_files or settings.library or bool(settings.search)
        self.service_hosts = [SERVICES[name]().host for name in settings.search]
        self.roster = Roster(settings, objects.models)
        self.prompts = PromptSet(settings.prompts)
        self.tariff.check_prices(budget)
        if not is_ranked:
            self.tariff.check_size(budget)

    @property
    def tariff(self) -> Tariff:
        return Tariff(self.roster, self.prompts, self.goal)

    @property
    def uses_default_limit(self) -> bool:
        """A dollar limit would never be reached if the roles that do most of the work are free."""
        budget = self.stated_budget
        can_spend = any(self.roster.info_for(role).price != FREE for role in (*WRITERS, REFLECTION, JUDGE))
        return not (budget.calls or budget.tokens or budget.minutes or (budget.usd and can_spend))

    @property
    def budget(self) -> Budget:
        if not self.uses_default_limit:
            return self.stated_budget
        calls = self.calls_for_hypotheses or self.roster.info_for(GENERATION).profile.default_calls
        return self.stated_budget.updated(Budget(calls=calls))

    @property
    def limit_in_words(self) -> str:
        return f"{self.budget}" + (" (the default; a limit of your own replaces it)" if self.uses_default_limit else "")

    @property
    def calls_for_hypotheses(self) -> int | None:
        """What the stated number of hypotheses usually takes."""
        each = CALLS_BESIDE_VERDICTS + self.roster.info_for(JUDGE).profile.verdicts_per_hypothesis
        each += self.has_sources + 2 * bool(self.settings.tools)
        count, research = self.settings.hypotheses, self.has_sources * (1 + MOST_SUBAGENTS)
        return count and math.ceil(sum(SMALLEST_RUN.values()) + research + count * each)

    def check_access(self) -> None:
        self.roster.check_keys()
        if self.settings.base_url:
            (addresses.remember if self.objects.named_base_url else addresses.require_named)(self.settings.base_url)


def _require_objects(settings: Settings, objects: Objects) -> None:
    models = {name for names in settings.models.values() for name in names if is_object_name(name)}
    missing = [
        *(f"the model {name} (model=)" for name in sorted(models - objects.models.keys())),
        *(f"the agent {name!r} (agents=)" for name in settings.agents if name not in {a.name for a in objects.agents}),
        *(f"the tool {name!r} (tools=)" for name in settings.tools if name not in objects.tools.names),
        *([f"{settings.embeddings} (embeddings=)"] if settings.embeddings and not objects.embeddings else []),
    ]
    if missing:
        raise InputError(f"This study uses {' and '.join(missing)}; pass the same to Study.open in Python to run it.")
