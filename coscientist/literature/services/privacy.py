"""Keeps the goal's private terms out of everything that is sent to a service."""

import re
import unicodedata
from collections.abc import Sequence

from coscientist.domain.words import content_words, greek_name

MOST_WORDS = 8
LONGEST_WORD = 60
# A shorter term would be found inside ordinary words.
SHORTEST_INFIX = 4
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})


class Privacy:
    """A term is matched whatever its case, accents, spacing and punctuation: "XK-123" hides "xk 123" and "XK123s"."""

    def __init__(self, terms: Sequence[str]) -> None:
        patterns = []
        # "A,B" is far likelier two terms than one. "2,4-D" stays whole.
        for term in re.split(r";|,(?!\d)|(?<!\d),", ";".join(terms)):
            letters = [character for character in _folded(term) if character.isalnum()]
            pattern = r"[\W_]*".join(letters)
            is_short = len(letters) < SHORTEST_INFIX and term.isascii() and not any(map(str.isdigit, letters))
            patterns += [rf"(?<![^\W\d_]){pattern}s?(?![^\W\d_])" if is_short else pattern] if letters else []
        self._pattern = re.compile("|".join(patterns) or "(?!)")

    def allows(self, text: str) -> bool:
        return self._pattern.search(_folded(text)) is None

    def keywords(self, query: str) -> list[str]:
        """The query's first few content words, less every one that is part of a private term."""
        words = self._without_private(_without_marks(query).split())
        # Again, since dropping words can bring the parts of a term together.
        words = self._without_private([word for word in content_words(" ".join(words)) if len(word) <= LONGEST_WORD])
        return words[:MOST_WORDS]

    def _without_private(self, words: list[str]) -> list[str]:
        while match := self._pattern.search(text := " ".join(_folded(word).replace(" ", "") for word in words)):
            first, last = text.count(" ", 0, match.start()), text.count(" ", 0, match.end())
            words = words[:first] + words[last + 1 :]
        return words


def _folded(text: str) -> str:
    """With a break wherever a capital starts a part of a name, as in "hAbc"."""
    text = re.sub("(?<=[a-z])(?=[A-Z])", "-", _without_marks(text))
    text = re.sub(
        "[α-ω]", lambda greek: greek_name(greek[0]), unicodedata.normalize("NFKD", text.casefold()).casefold()
    )
    return "".join(c for c in text.translate(_PLAIN_LETTERS) if not unicodedata.combining(c))


def _without_marks(text: str) -> str:
    return unicodedata.normalize("NFKC", re.sub("[™℠®©]", "", text))
