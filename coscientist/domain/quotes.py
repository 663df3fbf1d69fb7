"""Whether a quote is real, and what in a text reads as a reference."""

import re
import unicodedata
from collections.abc import Collection

from coscientist.domain.evidence import Paper
from coscientist.domain.words import UNSPACED

SHORTEST_QUOTE_TOKENS = 4
# Signs, decimal points, powers and comparisons count, because a changed one is a changed result.
_NUMBER = r"(?:(?<![\w%)])- ?)?(?:\d+(?:[.,]\d+)*|(?<![\w.)])\.\d+)"
_TOKEN = re.compile(rf"[{UNSPACED}]|(?:{_NUMBER}|[^\W\d_{UNSPACED}]+)(?:[-+](?![\w-]))?|[<>=≤≥%±+^↑↓]")

_NO_NAME = "January|February|March|April|May|June|July|August|September|October|November|December|Since"
_NAME = rf"(?!(?:{_NO_NAME})\b)[A-ZÀ-Þ][\w'’-]+"
_PAIR, _YEAR = rf"{_NAME} (?:and|&) {_NAME}", r"(?:19|20)\d\d"
_REFERENCE = re.compile(
    "|".join(
        (
            rf"\b[A-ZÀ-Þ][\w'’-]+ et al\b\.?(?:,? {_YEAR}| \({_YEAR}\))?",
            rf"(?:(?<=\()|(?<=; ))(?:{_PAIR}|{_NAME}),? {_YEAR}(?=[;)])",
            rf"{_PAIR} \({_YEAR}\)",
            # Alone, a name and a year may as well be a storm or a place.
            rf"\b{_NAME} \({_YEAR}\)(?= (?:show|found|report|demonstrat|propos|observ|describ|suggest))",
            r"\b10\.\d{4,9}/[^\s)]+|\bPMID:? ?\d+|\bPMC\d{4,}|\barXiv: ?\d{4}\.\d+|\[S\d+\]",
        )
    )
)


def is_quoted(quote: str, text: str) -> bool:
    """Word for word and unbroken, whatever the case, spacing and punctuation."""
    tokens, whole = _tokens(quote), _tokens(text)
    is_long_enough = len(tokens) >= min(SHORTEST_QUOTE_TOKENS, max(1, len(whole)))
    return is_long_enough and f" {' '.join(tokens)} " in f" {' '.join(whole)} "


def references_in(text: str) -> list[str]:
    """An author and year, a DOI or another identifier, or a source's label."""
    return [re.sub("[()]", "", found[0]).rstrip(".,;") for found in _REFERENCE.finditer(text)]


def unknown_references(text: str, papers: Collection[Paper]) -> list[str]:
    """Those that name none of the papers."""
    return [name for name in references_in(text) if not any(paper.is_named_by(name) for paper in papers)]


def _tokens(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=⁻?[⁰¹²³⁴-⁹])", "^", text)).casefold()
    text = re.sub(r"\b(non|anti)-(?=\w)", r"\1", re.sub("[−–‐]", "-", text))
    return [token.replace(" ", "") for token in _TOKEN.findall(text)]
