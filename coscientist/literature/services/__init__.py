"""The literature services that `--search` can name."""

from collections.abc import Sequence

from coscientist.domain.errors import InputError, did_you_mean
from coscientist.literature.services.arxiv import Arxiv
from coscientist.literature.services.base import Service
from coscientist.literature.services.crossref import Crossref
from coscientist.literature.services.europepmc import EuropePmc
from coscientist.literature.services.openalex import OpenAlex
from coscientist.literature.services.pubmed import PubMed
from coscientist.literature.services.semanticscholar import SemanticScholar

SERVICES: dict[str, type[Service]] = {
    service.name: service for service in (EuropePmc, PubMed, Arxiv, OpenAlex, SemanticScholar, Crossref)
}


def service_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """ "all" names every one, and "none" turns them off again."""
    parts = [part for value in ([given] if isinstance(given, str) else given) for part in str(value).split(",")]
    names = [name for part in parts if (name := "".join(filter(str.isalnum, part.lower())))]
    for name in names:
        if name not in (*SERVICES, "all", "none"):
            raise InputError(
                f"There is no literature service {name!r}{did_you_mean(name, SERVICES)}; "
                f"use {', '.join(SERVICES)}, all or none."
            )
    return tuple(name for name in SERVICES if name in names or "all" in names)
