"""A paper or a data file on its way into the study file."""

from dataclasses import dataclass

from coscientist.domain.evidence import Paper


@dataclass(frozen=True)
class Piece:
    """A passage before it is stored."""

    location: str
    text: str
    # A row of numbers is found by its words alone.
    is_embedded: bool = True


@dataclass(frozen=True)
class Document:
    """`body` is what was read beyond the abstract. `links` are the paths of PDFs as its record gives them."""

    paper: Paper
    body: tuple[Piece, ...] = ()
    links: tuple[str, ...] = ()
