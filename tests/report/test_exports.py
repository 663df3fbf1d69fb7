import csv
import json
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

from coscientist import Budget, InputError, RunError
from coscientist.report.document import json_schema
from coscientist.testing import SimulatedModel
from tests.helpers import ROOT, asks_for, new_study

HOSTILE = "=1+1 <script>x</script> ![i](http://127.0.0.1/i) [bold red]*a* | `b` &amp; $x$ \x1b[2J\nβ\n# h \ud800"
SHOWN = "=1+1 <script>x</script> ![i](http://127.0.0.1/i) [bold red]*a* | `b` &amp; $x$ [2J β # h"
SCHEMA = json.loads((ROOT / "docs/export.schema.json").read_text())


@pytest.fixture
def study():
    def hostile_once(request):
        if asks_for(request, "statement") and len(model.requests) == 2:
            return json.dumps(dict.fromkeys(request.schema["properties"], HOSTILE))
        return None

    model = SimulatedModel(respond=hostile_once)
    return new_study(model, goal="<b>Why</b> [red]?").run(Budget(calls=40))


def test_json_follows_the_published_schema(study):
    export = json.loads(study.export("out.json").read_text(encoding="utf-8"))

    assert json_schema() == SCHEMA, "run `make schema`"
    jsonschema.validate(export, SCHEMA)
    assert export["format"] == 1 and export["study"]["trace_ids"]
    assert [h["id"] for h in export["hypotheses"]] == [h.id for h in study.ranked()]
    assert sum(h["matches"] for h in export["hypotheses"]) == 2 * len(export["matches"])


def test_markdown_keeps_text_as_text(study):
    tokens = MarkdownIt("commonmark").enable("table").parse(study.export("out.md").read_text(encoding="utf-8"))

    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} <= {"text", "strong_open", "strong_close"}
    assert sum(SHOWN in token.content for token in inline) == 5
    assert sum(token.tag == "h1" for token in tokens) == 2


def test_csv_opens_in_a_spreadsheet_and_runs_nothing(study):
    path = study.export("out.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))

    assert path.read_bytes().startswith(b"\xef\xbb\xbfrank,")
    assert [float(row["elo"]) for row in table] == [h.elo for h in study.ranked()]
    assert f"'{SHOWN}" in [row["title"] for row in table]


def test_the_terminal_keeps_text_as_text(study, cli):
    out = " ".join(cli("show", "h1")[1].split())

    assert SHOWN in out and "\x1b" not in out
    assert "<b>Why</b> [red]?" in cli("show")[1] and "[red]" in cli("list")[1]


def test_a_failed_export_leaves_the_earlier_file_whole(study, monkeypatch, tmp_path):
    earlier = study.export("out.md").read_bytes()

    def disk_full(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(RunError, match="No space left"):
        study.export("out.md")
    assert Path("out.md").read_bytes() == earlier and not list(tmp_path.glob(".*.part"))


@pytest.mark.parametrize(("target", "message"), [("out.xyz", r"\.md, \.json"), ("no/out.md", "does not exist")])
def test_a_bad_target_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        new_study().export(target)


@pytest.mark.parametrize("name", ["out.md", "out.json", "out.csv"])
def test_a_study_that_has_not_run_exports(name):
    assert new_study().export(name).read_bytes()
