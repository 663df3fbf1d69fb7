"""The file's papers and their passages. A paper that is already there is merged with the new record."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from coscientist.domain.document import Document, Piece
from coscientist.domain.evidence import DEPTHS, Paper
from coscientist.domain.passages import of_abstract
from coscientist.domain.words import content_words, coverage, searchable
from coscientist.memory.database import StudyFile

Shelf = Literal["library", "online", "data"]
# A shorter title, such as "Introduction", names a paper only together with its first author and year.
DISTINCT_TITLE_WORDS = 3
SAME_ABSTRACT = 0.5


@dataclass(frozen=True)
class Shelved:
    number: int
    paper: Paper
    is_new: bool


class Papers:
    """Callers that write hold a transaction."""

    def __init__(self, file: StudyFile) -> None:
        self._file = file

    def add(self, document: Document, shelf: Shelf) -> Shelved:
        paper = document.paper.model_copy(update={"depth": "full_text"}) if document.body else document.paper
        twin = self._same_data(document) if shelf == "data" else self._twin(paper, document.body)
        if twin is None:
            paper = paper.model_copy(update={"id": self._free_id(paper.id)})
            number = self._file.insert("papers", {**_columns(paper), "shelf": shelf})
            self._write_passages(number, paper, [*of_abstract(paper), *document.body])
            return Shelved(number, paper, is_new=True)
        number, earlier = twin
        merged = _merged(earlier, paper)
        if shelf == "library":
            self._file.write("UPDATE papers SET shelf = 'library' WHERE number = ?", number)
        if merged != earlier:
            self._update(number, merged)
        if (merged.title, merged.abstract, merged.depth) != (earlier.title, earlier.abstract, earlier.depth) or (
            document.body and paper.source == earlier.source and list(document.body) != self._body(number)
        ):
            # The same file again, and changed, replaces its earlier text.
            is_newer = document.body and (earlier.depth != "full_text" or paper.source == earlier.source)
            body = document.body if is_newer else self._body(number)
            self._write_passages(number, merged, [*of_abstract(merged), *body])
        return Shelved(number, merged, is_new=False)

    def give(self, study: str, numbers: Iterable[int], *, found_by_search: bool = False) -> None:
        sql = """INSERT INTO study_papers VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET is_given = max(is_given, excluded.is_given)"""
        for number in numbers:
            self._file.write(sql, study, number, not found_by_search)

    def take_back_data(self, study: str, title: str) -> None:
        sql = """DELETE FROM study_papers WHERE study = ? AND paper IN
                 (SELECT number FROM papers WHERE shelf = 'data' AND json_extract(body, '$.title') = ?)"""
        self._file.write(sql, study, title)

    def mark_retracted(self, id: str) -> None:
        self._file.write("UPDATE papers SET body = json_set(body, '$.retracted', json('true')) WHERE id = ?", id)

    def by_id(self, id: str) -> Paper | None:
        return next(iter(self._where("id = ?", id).values()), None)

    def any_given(self, study: str) -> bool:
        return bool(self._file.rows("SELECT 1 FROM study_papers WHERE study = ? AND is_given LIMIT 1", study))

    def library_size(self) -> int:
        return int(self._file.rows("SELECT count(*) FROM papers WHERE shelf = 'library'")[0][0])

    def _where(self, condition: str, *parameters: object) -> dict[int, Paper]:
        rows = self._file.rows(f"SELECT number, body FROM papers WHERE {condition} ORDER BY number", *parameters)
        return {row["number"]: Paper.model_validate_json(row["body"]) for row in rows}

    def _twin(self, paper: Paper, body: Sequence[Piece]) -> tuple[int, Paper] | None:
        condition = "shelf != 'data' AND (doi = ? OR pmid = ? OR title_key = ?)"
        near = self._where(condition, paper.doi, paper.pmid, _title_key(paper.title)).items()

        def is_another_note(number: int, other: Paper) -> bool:
            are_notes = {(each.kind, each.depth) for each in (paper, other)} == {("other", "full_text")}
            return are_notes and paper.source != other.source and self._body(number) != list(body)

        by_number = (twin for twin in near if _has_same_identifier(twin[1], paper))
        by_title = (twin for twin in near if _is_same_work(twin[1], paper) and not is_another_note(*twin))
        return next(by_number, None) or next(by_title, None)

    def _same_data(self, document: Document) -> tuple[int, Paper] | None:
        """A changed data file is a new source, since earlier citations point to its old rows."""
        near = self._where("shelf = 'data' AND title_key = ?", _title_key(document.paper.title)).items()
        return next((twin for twin in near if self._body(twin[0]) == list(document.body)), None)

    def _free_id(self, wanted: str) -> str:
        ids = (wanted if n == 1 else f"{wanted}-{n}" for n in count(1))
        return next(id for id in ids if not self._file.rows("SELECT 1 FROM papers WHERE id = ?", id))

    def _update(self, number: int, paper: Paper) -> None:
        columns = _columns(paper)
        sql = f"UPDATE papers SET {', '.join(f'{name} = ?' for name in columns)} WHERE number = ?"
        self._file.write(sql, *columns.values(), number)

    def _body(self, number: int) -> list[Piece]:
        sql = "SELECT * FROM passages WHERE paper = ? AND location NOT IN ('title', 'abstract') ORDER BY id"
        return [Piece(row["location"], row["text"], bool(row["digest"])) for row in self._file.rows(sql, number)]

    def _write_passages(self, number: int, paper: Paper, pieces: Sequence[Piece]) -> None:
        for old in self._file.rows("DELETE FROM passages WHERE paper = ? RETURNING id, title, text", number):
            sql = "INSERT INTO passage_words (passage_words, rowid, title, text) VALUES ('delete', ?, ?, ?)"
            self._file.write(sql, old["id"], searchable(old["title"]), searchable(old["text"]))
        for index, piece in enumerate(pieces or [Piece("title", paper.title)]):
            # On every page of a paper its title would drown what the page says.
            title = paper.title if index == 0 and pieces and paper.kind != "data" else ""
            digest = text_digest(embedded_text(title, piece.text)) if piece.is_embedded else None
            row = {"paper": number, "digest": digest, "location": piece.location, "title": title, "text": piece.text}
            words = {"rowid": self._file.insert("passages", row), "title": searchable(title)}
            self._file.insert("passage_words", words | {"text": searchable(piece.text)})


def embedded_text(title: str, text: str) -> str:
    return f"{title}\n{text}".lstrip()


def text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()


def _columns(paper: Paper) -> dict[str, object]:
    return {
        "id": paper.id,
        "body": paper.model_dump_json(exclude_defaults=True),
        "doi": paper.doi or None,
        "pmid": paper.pmid or None,
        "title_key": _title_key(paper.title),
        "latest_date": paper.date + "9999-12-31"[len(paper.date) :] if paper.date else None,
    }


def _title_key(title: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", title.casefold()).replace("+", "plus"))


def _has_same_identifier(one: Paper, other: Paper) -> bool:
    """Chapters can share their book's DOI."""
    are_chapters = "chapter" in (one.kind, other.kind) and _title_key(one.title) != _title_key(other.title)
    return bool((one.doi and one.doi == other.doi and not are_chapters) or (one.pmid and one.pmid == other.pmid))


def _names(paper: Paper) -> set[str]:
    """The first letters of each word, which is as far as two tools' spellings agree."""
    words = (word for author in paper.authors for word in re.split(r"[ ,.-]+", author))
    return {key[:4] for word in words if len(key := _title_key(word)) > 1}


def _is_same_work(one: Paper, other: Paper) -> bool:
    """A short DOI (10/abc) is an alias, and contradicts nothing."""
    dois = [paper.doi for paper in (one, other) if paper.doi.startswith("10.")]
    if len(set(dois)) == 2 or (one.pmid and other.pmid and one.pmid != other.pmid):
        return False
    if _title_key(one.title) != _title_key(other.title) or (
        _names(one) and _names(other) and not _names(one) & _names(other)
    ):
        return False
    if one.date and other.date and abs(int(one.date[:4]) - int(other.date[:4])) > 1:
        return False
    if one.abstract and other.abstract:
        return max(coverage(one.abstract, other.abstract), coverage(other.abstract, one.abstract)) >= SAME_ABSTRACT
    if len(content_words(one.title)) >= DISTINCT_TITLE_WORDS:
        return True
    return one.byline == other.byline and (bool(one.byline) or one.source == other.source)


def _merged(earlier: Paper, new: Paper) -> Paper:
    """Each field comes from the first record that has it. A PDF's guesses and a file's old version yield."""
    is_guessed = earlier.depth == "full_text" and not (earlier.venue or earlier.abstract) and new.depth != "full_text"
    first, second = (new, earlier) if is_guessed or new.source == earlier.source else (earlier, new)
    fields = {name: value or getattr(second, name) for name, value in first}
    fields |= {"id": earlier.id, "depth": max(earlier.depth, new.depth, key=DEPTHS.index)}
    fields["preprint"] = first.preprint or (second.preprint and not first.venue)
    return Paper(**fields)
