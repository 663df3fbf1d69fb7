"""Finds the PDFs that a record links to, also where the export came from another computer."""

import re
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

MOST_FILES_SEARCHED = 100_000


def linked_pdfs(field: str) -> tuple[str, ...]:
    """From Zotero's and JabRef's "label:path:type;...", Mendeley's escapes, and file addresses."""
    field = re.sub(r"\$\\backslash\$|\\(?=[:_&])|[{}]", "", field).replace("\\\\", "/").replace("\\", "/")
    links = []
    for link in re.split(r"(?<=pdf);|(?<=html);|;(?=:|\s*\w+://)", field, flags=re.IGNORECASE):
        link = unquote(link.strip())
        # A label or a scheme may come first, and a drive letter is no label.
        path = re.search(r"((?:(?<![^:/])[A-Za-z]:/)?[^:]+\.pdf)(?::[^:]*)?$", link, re.IGNORECASE)
        if path and not link.startswith(("http:", "https:")):
            links.append(re.sub("^//+", "/", path[1]))
    return tuple(links)


class Attachments:
    """The PDFs in and under an export's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, link: str) -> Path | None:
        try:
            if (direct := self._folder / link).is_file():
                return direct
        except (OSError, ValueError):
            return None
        wanted = PurePosixPath(link)
        namesakes = self._by_name.get(wanted.name, [])
        # Names such as "fulltext.pdf" repeat, so a file in a subfolder must be in the one that the link names.
        matching = [path for path in namesakes if path.parent.name == wanted.parent.name] or [
            path for path in namesakes if len(namesakes) == 1 and len(path.stem) > 12
        ]
        return matching[0] if len(matching) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in islice(self._folder.rglob("*"), MOST_FILES_SEARCHED):
            if path.suffix.lower() == ".pdf":
                found.setdefault(path.name, []).append(path)
        return found
