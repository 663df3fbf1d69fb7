"""Words and sentences: what a query is about, and which part of a passage answers it."""

import re
import textwrap
import unicodedata

_STOP_WORDS = frozenset(
    """a about after all also among an and any are as at be because been before being between both but by can could did
    do does due during each for from had has have how however i if in into is it its may might more most much must no
    not of on only or other our over should so some such than that the their them then there these they this those
    through thus to under up use used using very via was we were what when where whether which while who why will with
    within without would hypothesize hypothesise""".split()  # noqa: SIM905
)
NEGATIONS = frozenset(["no", "not", "never", "cannot", "without", "neither", "nor"])
LONGEST_SENTENCE = 700
_SENTENCE_END = re.compile(
    r"(?<!\bal\.)(?<!\bFig\.)(?<!\bvs\.)(?<!\be\.g\.)(?<!\b[A-Z]\.)(?<!\bref\.)(?<!\bca\.)"
    r"(?<=[.!?])\s+(?=[^a-z])|(?<=。)"
)
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"


def content_words(text: str) -> list[str]:
    """Distinct, in lower case and in order. Names such as "il-6" stay whole."""
    words = re.findall(r"[^\W_]+(?:[-.][^\W_]+)*", text.casefold())
    return [word for word in dict.fromkeys(words) if word not in _STOP_WORDS]


def searchable(text: str) -> str:
    """As the word index takes it: "TGF-β" and "TGF beta" alike, and each Chinese or Japanese character a word."""
    if text.isascii():
        return text
    text = re.sub(f"[{UNSPACED}]", r" \g<0> ", unicodedata.normalize("NFKC", text))
    return re.sub("(?<![Α-ώ])[Α-Ωα-ω](?![Α-ώ])", lambda letter: f" {greek_name(letter[0])} ", text)


def greek_name(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[-1].lower().replace("lamda", "lambda")


def coverage(claim: str, text: str) -> float:
    """The share of the claim's content words that the text has, endings aside."""
    wanted = _stems(claim)
    return len(wanted & _stems(text)) / len(wanted) if wanted else 0.0


def words_missing(claim: str, text: str) -> list[str]:
    known = _stems(text)
    return [word for word in content_words(claim) if not _stems(word) <= known]


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def excerpt(text: str, about: str, most_words: int) -> str:
    """The shortest unbroken run of sentences that covers most of `about`. Only a single one may pass the limit."""
    parts = [textwrap.wrap(sentence, LONGEST_SENTENCE)[0] for sentence in sentences(text)]
    runs = []
    for start in range(len(parts)):
        for end in range(start + 1, len(parts) + 1):
            run = " ".join(parts[start:end])
            if end > start + 1 and (len(run.split()) > most_words or len(run) > most_words * 10):
                break
            runs.append(run)
    return max(runs, key=lambda run: (coverage(about, run), -len(run)), default="")


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:6] for word in content_words(searchable(text).replace("-", " "))}
