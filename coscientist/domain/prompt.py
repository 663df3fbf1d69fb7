"""A prompt that can be cut down by priority."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from string import Template

# A line of three dashes parts a template's stable instructions from the part that changes with each call.
_DIVIDER = re.compile(r"^---[ \t]*$", re.MULTILINE)
_CUT_MARK = " […]"
# Values are cut a group at a time, in this order. The hypotheses under discussion come next, and the goal last.
_FIRST_TO_CUT = (("existing",), ("critique",), ("sources",), ("reviews", "reviews_a", "reviews_b", "debate"))
_LAST_TO_CUT = (("directives", "citing"), ("goal",))
_SHORTEST_VALUE_BYTES = 200


@dataclass(frozen=True)
class Prompt:
    name: str
    template: str
    values: Mapping[str, str]

    def render(self) -> tuple[str, str]:
        """The system text, which providers can cache, and the user text."""
        system, user = _DIVIDER.split(self.template, maxsplit=1)
        return self._fill(system), self._fill(user)

    @property
    def size(self) -> int:
        return sum(len(part.encode()) for part in self.render())

    def cut_to(self, max_bytes: int) -> "Prompt":
        """The prompt shortened towards `max_bytes`. Instructions are never cut, so it may stay longer."""
        used = Template(self.template).get_identifiers()
        ranked = {name for group in (*_FIRST_TO_CUT, *_LAST_TO_CUT) for name in group}
        subjects = tuple(name for name in used if name not in ranked)
        prompt = self
        for group in (*_FIRST_TO_CUT, subjects, *_LAST_TO_CUT):
            excess = prompt.size - max_bytes
            if excess <= 0:
                break
            values = {name: prompt.values[name] for name in group if name in used}
            floor = 0 if group in _FIRST_TO_CUT else _SHORTEST_VALUE_BYTES
            prompt = replace(prompt, values={**prompt.values, **_shortened(values, excess, floor)})
        return prompt

    def _fill(self, part: str) -> str:
        return re.sub(r"\n{3,}", "\n\n", Template(part).substitute(self.values)).strip()


def has_divider(template: str) -> bool:
    return _DIVIDER.search(template) is not None


def _shortened(values: dict[str, str], excess: int, floor: int) -> dict[str, str]:
    """Cuts the longest values to one length, so that two rivals are treated alike."""
    sizes = sorted((len(value.encode()) for value in values.values()), reverse=True)
    cap = max([floor, *((sum(sizes[:count]) - excess) // count for count in range(1, len(sizes) + 1))])
    keep = cap - len(_CUT_MARK.encode())
    return {
        name: value.encode()[:keep].decode(errors="ignore") + _CUT_MARK if keep > 0 else ""
        for name, value in values.items()
        if len(value.encode()) > cap
    }
