import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from dshrig.base.errors import InputError
from dshrig.base.quoting import typed
from dshrig.bisect.model import Symptom
from dshrig.bisect.relevance import relevant_changes, relevant_hunks
from dshrig.checks.causes import Cause
from dshrig.cli import app
from dshrig.diff.model import Change

GONE = Symptom(
    rule="import-failed",
    message="",
    cause=Cause("no-export", missing="export", module="@scope/a", symbol="oldHelper"),
)
ENDS = ["--good", "0.1.0", "--bad", "0.2.0"]


@given(st.lists(st.text(), min_size=1))
def test_a_posix_shell_reads_a_printed_command_back_word_for_word(words):
    assert shlex.split(typed(words, "linux")) == words


def test_powershell_gets_nothing_to_expand():
    words = ["dshrig", "--to", r"C:\a\b", "@scope/p", "it's $(x) & y", "a,b", "\u2019;x"]
    assert typed(words, "win32") == "dshrig --to C:\\a\\b '@scope/p' 'it''s $(x) & y' 'a,b' '\u2019\u2019;x'"


def test_the_changes_shown_are_those_that_the_finding_names():
    named, elsewhere, other = (
        Change(subject="export", action="removed", name=name, module=module)
        for name, module in [("oldHelper", "@scope/a"), ("oldHelper", "@scope/b"), ("export", "@scope/a")]
    )
    assert relevant_changes([other, elsewhere, named], GONE) == [named]


def test_the_hunks_shown_put_code_first_and_start_near_the_name():
    def hunk(file, *lines):
        return "\n".join([f"diff --git a/{file} b/{file}", f"--- a/{file}", "@@ -1 +1 @@", *lines, ""])

    patch = hunk("README.md", "-oldHelper") + hunk("b.ts", "-export other", " oldHelper")
    patch += hunk("a.ts", *["+filler"] * 50, "-export oldHelper")
    shown = relevant_hunks(patch, GONE)
    assert shown.startswith("diff --git a/a.ts")
    assert "-export oldHelper" in shown
    assert "b.ts" not in shown
    assert shown.count("filler") == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name one thing"),
        (["sample:healthy", "--test", "a.py"], "Name one thing"),
        (["sample:healthy", "--repo", "."], "both --repo DIR and --build CMD"),
        (["--profile", "absent"], "no DSH profile"),
        (["--profile", "web", "--requirement", "x"], "Name one thing"),
        (["sample:healthy", "--build", "make"], "both --repo DIR and --build CMD"),
        (["sample:healthy", "--repo", "absent", "--build", "make"], "not a folder"),
        (["sample:healthy", "--repo", ".", "--build", "make"], "no git repository"),
        (["sample:healthy", "--timeout", "0"], "--timeout"),
        (["--test", "absent.py::test_a"], "names no file"),
        (["--requirement", "x", "--no-browser"], "only to a plugin"),
        (["--requirement", "subprocess."], "Give one of: .*subprocess.pid"),
    ],
)
def test_bad_usage_is_refused_with_its_cause_and_leaves_no_old_report(
    arguments, cause, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.json").write_text('{"format": 1}')
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(app, ["bisect", *ENDS, *arguments, "--json", "old.json"], catch_exceptions=False)
    assert not (tmp_path / "old.json").exists()
