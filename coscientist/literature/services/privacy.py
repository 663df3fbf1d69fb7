"""Keeps the goal's private terms out of everything that is sent to a service."""

import re
import unicodedata
from collections.abc import Sequence

from coscientist.domain.words import content_words

MOST_WORDS = 8
LONGEST_WORD = 60
# A shorter term would be found inside ordinary words.
SHORTEST_INFIX = 4


class Privacy:
    """A term is matched whatever its case, accents, spacing and punctuation: "XK-123" hides "xk 123" and "XK123s"."""

    def __init__(self, terms: Sequence[str]) -> None:
        patterns = []
        for term in terms:
            letters = [character for character in _folded(term) if character.isalnum()]
            pattern = r"[\W_]*".join(letters)
            is_short = len(letters) < SHORTEST_INFIX and term.isascii() and not any(map(str.isdigit, letters))
            patterns += [rf"(?<![^\W\d_]){pattern}s?(?![^\W\d_])" if is_short else pattern] if letters else []
        self._pattern = re.compile("|".join(patterns) or "(?!)")

    def allows(self, text: str) -> bool:
        return self._pattern.search(_folded(text)) is None

    def keywords(self, query: str) -> list[str]:
        """The query's first few content words, less every one that is part of a private term."""
        words = self._without_private(unicodedata.normalize("NFKC", query).split())
        # Again, since dropping words can bring the parts of a term together.
        words = self._without_private([word for word in content_words(" ".join(words)) if len(word) <= LONGEST_WORD])
        return words[:MOST_WORDS]

    def _without_private(self, words: list[str]) -> list[str]:
        while match := self._pattern.search(text := " ".join(_folded(word).replace(" ", "") for word in words)):
            first, last = text.count(" ", 0, match.start()), text.count(" ", 0, match.end())
            words = words[:first] + words[last + 1 :]
        return words


def _folded(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()).casefold() if not unicodedata.combining(c))
