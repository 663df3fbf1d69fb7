import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from coscientist import Budget, InputError, Result, Review, Study
from coscientist.domain.contract import Job
from coscientist.memory.database import StudyFile
from coscientist.memory.findings import Findings
from coscientist.memory.migrations import FORMAT_VERSION
from tests.helpers import new_study, reopen, rows
from tests.papers import corpus


def test_every_call_is_kept_with_its_prompt_reply_tokens_and_cost():
    usage = new_study(price=(1, 2)).run(Budget(calls=20)).report().usage

    kept = rows("SELECT system, user, reply, input_tokens, output_tokens, usd FROM calls JOIN prompts ON call = id")
    assert len(kept) == usage.calls and all(all(row) for row in kept)
    assert rows("PRAGMA journal_mode") == [("wal",)]
    assert rows("SELECT count(*) FROM _sqlite_migrations") == rows("PRAGMA user_version") == [(FORMAT_VERSION,)]


def test_a_result_and_its_done_mark_commit_together():
    study = new_study()
    with StudyFile(study.path) as file:
        findings = Findings(file, study.id)
        job = findings.add_job("reflection", Job(), 0)
        with pytest.raises(sqlite3.IntegrityError, match="FOREIGN KEY"):
            findings.finish_job(job.id, [], Result(reviews=[Review(hypothesis="H1")]))

        assert findings.jobs() == [job] and not rows("SELECT * FROM reviews")


def newer(path):
    new_study()
    rows(f"PRAGMA user_version = {FORMAT_VERSION + 1}")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (newer, "newer coscientist"),
        (lambda path: rows("CREATE TABLE samples (id)"), "not a study database"),
        (lambda path: path.write_text("x"), "not a study database"),
        (lambda path: path.write_text("my notes\n" * 500), "not a study database"),
    ],
)
@pytest.mark.parametrize("use", [Study.open, new_study])
def test_a_file_that_is_not_ours_is_refused_untouched(tmp_path, make, message, use):
    path = tmp_path / "coscientist.db"
    make(path)
    before = path.read_bytes()

    with pytest.raises(InputError, match=message):
        use()
    assert path.read_bytes() == before


def test_studies_can_be_created_in_a_new_file_at_once():
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda _: new_study().id, range(6)))

    assert ids == {id for (id,) in rows("SELECT id FROM studies")} and len(ids) == 6


def test_a_file_from_before_the_library_opens_whole_and_takes_papers():
    study = new_study().run(Budget(calls=20))
    before = study.report()
    for table in ("replies", "queries", "tool_calls", "citations", "embeddings", "passage_words", "passages",
                  "study_papers", "papers"):  # fmt: skip
        rows(f"DROP TABLE {table}")
    rows("DELETE FROM _sqlite_migrations WHERE name != 'm001_studies'")
    rows("PRAGMA user_version = 1")

    assert study.report() == before
    assert reopen(study, papers=corpus()).imported.papers == 4
