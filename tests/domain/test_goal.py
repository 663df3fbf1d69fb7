import pytest
from hypothesis import given
from hypothesis import strategies as st

from coscientist import Budget, Goal, InputError
from coscientist.domain.prompt import Prompt

TOML = 'goal = """Pourquoi les récifs\nrécupèrent-ils ?"""\n'
TOML += 'constraints = ["sans plongée", " "]\npreferences = "coût réduit"\n'


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_goal_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "g.TOML").write_bytes(TOML.replace("\n", newline).encode(encoding))

    assert Goal.from_file("g.TOML") == Goal(
        "Pourquoi les récifs\nrécupèrent-ils ?", constraints=["sans plongée"], preferences=["coût réduit"]
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("为什么有些珊瑚礁能从白化中恢复？", "utf-16"),
        ("为什么有些珊瑚礁能从白化中恢复？请提出可以检验的假设。", "gb18030"),
        ("Почему некоторые коралловые рифы восстанавливаются после обесцвечивания?", "cp1251"),
        ("なぜ一部のサンゴ礁は白化から回復するのですか。", "cp932"),
        ("لماذا تتعافى بعض الشعاب المرجانية؟", "utf-8"),
        ("Does 5 µm³ of CO² at 37 °C matter?", "cp1252"),
    ],
)
def test_any_language(tmp_path, text, encoding):
    (tmp_path / "g.txt").write_bytes(text.encode(encoding))

    assert Goal.from_file("g.txt").text == text


def test_debris_from_copying_is_dropped(tmp_path):
    (tmp_path / "g.txt").write_bytes(b"\x1b[32mWhy do reefs\x1b[0m  \nrecover?\x00")

    assert Goal.from_file("g.txt").text == "Why do reefs\nrecover?"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.toml", b'goal = "Why?"\nconstraint = []', "did you mean 'constraints'"),
        ("g.toml", b"goal = Why?", "line 1"),
        ("g.toml", b'constraints = ["x"]', "states no goal"),
        ("g.toml", b'goal = "Why?"\ncriteria = [1]', "criteria cannot be 1"),
        ("g.md", b"\xef\xbb\xbf \r\n", "empty"),
        ("g.txt", b"PK\x03\x04\x00\x00\x00\x00\x08\x00", "not plain text"),
        ("g.txt", b"x" * 300_000, "over the limit"),
        ("g.txt", b"x" * 30_000, "shorten it"),
        ("g.docx", b"", "use .toml"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_goal_file_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(InputError, match=message):
        Goal.from_file(name)


@pytest.mark.parametrize("limits", [{"usd": 0}, {"usd": float("nan")}, {"calls": -1}, {"calls": 1.5}, {"dollars": 1}])
def test_a_bad_budget_is_refused(limits):
    with pytest.raises(InputError, match="Budget"):
        Budget(**limits)


@given(st.text("aé珊 ", min_size=1, max_size=600), st.integers(0, 4000))
def test_a_prompt_is_cut_by_priority(text, limit):
    values = {"goal": "G" * 300, "existing": "E" * 500, "a": "A" + text, "b": "B" * 400}
    prompt = Prompt("test", "Rules. $goal\n---\n$existing|$a|$b", values)

    cut = prompt.cut_to(limit)

    assert cut.size <= max(limit, 610) and cut.render()[0].startswith("Rules. G")
    assert cut.values["b"] == values["b"] or not cut.values["existing"]
    assert cut.values["goal"] == values["goal"] or len(cut.values["b"]) <= 200
    assert (cut is prompt) == (prompt.size <= limit)


def test_a_goal_file_may_still_be_in_its_code_fence(tmp_path):
    (tmp_path / "goal.toml").write_text('```toml\ngoal = "Why?"\n```\n')

    assert Goal.from_file("goal.toml").text == "Why?"
