"""Numbers as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from coscientist.literature.readers.sheets import Cell

_MISSING = re.compile(r"|n\.?/?[ad]\.?|nan|null|none|missing|[-–—.?]+|#(n/a|div/0!|value!|ref!|num!)", re.IGNORECASE)
_NUMBER = re.compile(
    r"(?P<sign>[-+(]?) ?(?P<before>[$€£¥]?) ?(?P<inner>-?)(?P<digits>\d[\d.,']*(?: \d{3}[\d.,]*)*|[.,]\d+)"
    r"(?P<power>e[-+]?\d{1,3})?(?P<trailing>-(?=$))?(?P<after> ?[%‰$€£¥]| ?°[CF]?| [^\W\d][\w/]{0,7})?\)?",
    re.IGNORECASE,
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}


@dataclass(frozen=True)
class Number:
    value: float
    unit: str = ""


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and _MISSING.fullmatch(cell) is not None


def is_number(cell: Cell) -> bool:
    return any(parse(cell, mark) for mark in _DIGITS)


def parse(cell: Cell, decimal_mark: str) -> Number | None:
    if isinstance(cell, float):
        return Number(cell)
    match = _NUMBER.fullmatch(re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell)).replace("’", "'").lstrip("'"))
    if not match or cell.startswith("(") != cell.endswith(")"):
        return None
    digits = re.sub("[ ']", "", match["digits"])
    if not _DIGITS[decimal_mark].fullmatch(digits):
        return None
    value = float(digits.replace(",.".replace(decimal_mark, ""), "").replace(",", ".") + (match["power"] or ""))
    is_negative = match["sign"] in ("-", "(") or match["inner"] or match["trailing"]
    if abs(value) > 1e150:
        return None
    return Number(-value if is_negative else value, (match["before"] or match["after"] or "").strip())


def decimal_marks(cells: Iterable[Cell]) -> set[str]:
    """Those that some cell proves: 1,5 can only have a decimal comma, whereas 1,500 proves nothing."""
    marks = set()
    for cell in set(cells):
        if isinstance(cell, str) and ("," in cell or "." in cell):
            possible = [mark for mark in _DIGITS if parse(cell, mark)]
            marks |= set(possible) if len(possible) == 1 else set()
    return marks


def is_ambiguous(cell: Cell) -> bool:
    return isinstance(cell, str) and "," in cell and len({parse(cell, mark) for mark in _DIGITS} - {None}) == 2
