"""One column of a table: numbers, labels or groups."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from coscientist.domain.text import one_line
from coscientist.literature.lab_data import numbers
from coscientist.literature.readers.sheets import Cell, as_text

# The share of a column's cells that must be numbers.
MOSTLY = 0.6
_IDENTIFIER = re.compile(r"(.*[ _.])?(id|date|datum)|#|index|row|rep|replicate|sample|subject|well", re.IGNORECASE)
# These may also be nitric oxide, a count of cells or anything else.
_PERHAPS_NUMBERING = re.compile(r"(.*[ _.])?(no|nr)\.?|column A", re.IGNORECASE)
# "ND", "-", "null" and "Na" can name a group, so they are kept as written.
_BLANKS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan")


@dataclass(frozen=True)
class Column:
    """`values` has a number or None for each row, and is empty for a column of text."""

    name: str
    texts: list[str]
    values: list[float | None]
    unit: str = ""
    # Each spelling in the file that was counted as another.
    respelled: Mapping[str, str] = field(default_factory=dict)
    is_filled_down: bool = False

    @property
    def is_identifier(self) -> bool:
        """Whether its numbers only label the rows."""
        values = [value for value in self.values if value is not None]
        counts_up = all(after - before in (0, 1) or after == values[0] for before, after in pairwise(values))
        return bool(
            values and (_IDENTIFIER.fullmatch(self.name) or (_PERHAPS_NUMBERING.fullmatch(self.name) and counts_up))
        )


def read_column(name: str, cells: list[Cell], mark: str) -> Column:
    texts = ["" if cell in _BLANKS else one_line(as_text(cell)) for cell in cells]
    parsed = [numbers.parse(cell, mark) or numbers.parse(cell, ",") for cell in cells]
    units = {number.unit for number in parsed if number} - {""}
    present = [(text, number) for text, number in zip(texts, parsed, strict=True) if not numbers.is_missing(text)]
    # Doses beside "Vehicle" are groups.
    are_groups = any(not number and text[0].isalpha() for text, number in present) and 1 not in Counter(texts).values()
    # Milligrams and grams cannot be averaged, so such a column stays text.
    if are_groups or len(units) > 1 or sum(number is not None for number in parsed) < max(1, MOSTLY * len(present)):
        respelled = {} if units else _respellings(texts)
        return Column(name, [respelled.get(text, text) for text in texts], [], respelled=respelled)
    return Column(name, texts, [number.value if number else None for number in parsed], "".join(units))


def filled_down(column: Column) -> Column:
    """For a first column that names each group once, on its first row."""
    named = [text for text in column.texts if text]
    if column.values or not column.texts[0] or not len(set(named)) == len(named) <= len(column.texts) / 2:
        return column
    return replace(column, texts=carried_on(column.texts), is_filled_down=True)


def carried_on(texts: list[str]) -> list[str]:
    """Each blank takes the text before it."""
    last = ""
    return [last := text or last for text in texts]


def _respellings(texts: list[str]) -> dict[str, str]:
    """So that "Shade", "SHADE" and "shade." are one group. Case stays apart in short codes and genotypes (Aa, aabb)."""
    usual: dict[str, str] = {}
    respelled = {}
    for text, _ in Counter(texts).most_common():
        key = unicodedata.normalize("NFKC", text).removesuffix(".")
        is_plain = key in (key.lower(), key.upper(), key.capitalize(), key.title())
        if is_plain and len(key) > 2 and not re.fullmatch(r"((\w)\2\W*)+", key, re.IGNORECASE):
            key = key.lower()
        if usual.setdefault(key, text) != text:
            respelled[text] = usual[key]
    return respelled
