"""What a running study tells its listeners."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from coscientist.domain.budget import Usage
from coscientist.domain.records import Hypothesis

EventKind = Literal["started", "notice", "warning", "job", "hypothesis", "review", "match", "set_aside", "finished"]


@dataclass(frozen=True)
class Event:
    """Something that happened, with the state of the run at that moment. Later versions may add kinds."""

    kind: EventKind
    message: str
    hypotheses: tuple[str, ...]
    usage: Usage
    # Running jobs by agent.
    in_flight: Mapping[str, int]
    leaders: tuple[Hypothesis, ...]
