"""Splits text into passages short enough to embed and to show."""

import textwrap
from collections.abc import Iterator

from coscientist.domain.document import Piece
from coscientist.domain.evidence import Paper
from coscientist.domain.words import sentences

# About what the default embeddings read.
PASSAGE_CHARACTERS = 1100
# An abstract is searched best as a whole.
LONGEST_WHOLE_ABSTRACT = 3500


def split(text: str, location: str) -> Iterator[Piece]:
    """At sentence ends, into parts of about equal length."""
    parts = [
        part
        for sentence in sentences(text)
        for part in (textwrap.wrap(sentence, PASSAGE_CHARACTERS) if len(sentence) > PASSAGE_CHARACTERS else [sentence])
    ]
    size = sum(map(len, parts))
    target = size / (size // PASSAGE_CHARACTERS + 1)
    passage = ""
    for part in parts:
        if passage and len(passage) + len(part) / 2 > target:
            yield Piece(location, passage)
            passage = ""
        passage = f"{passage} {part}".lstrip()
    if passage:
        yield Piece(location, passage)


def of_abstract(paper: Paper) -> list[Piece]:
    if len(paper.abstract) > LONGEST_WHOLE_ABSTRACT:
        return list(split(paper.abstract, "abstract"))
    return [Piece("abstract", paper.abstract)] if paper.abstract else []
