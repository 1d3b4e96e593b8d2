"""Edits keep every other byte, `git apply` takes the patch, and `--write` loses nothing."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dshrig.base.errors import InputError
from dshrig.fix import patch
from dshrig.fix.draft import Draft
from dshrig.fix.manifest import Setting, with_setting
from dshrig.fix.script import Edit

CODE = b"\xef\xbb\xbfconst a = 1\r\n// \xff\x0c\r\nlast()"
MENDED = CODE.replace(b"last", b"final")


def git(folder, *words, text=None):
    subprocess.run(
        ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words],
        cwd=folder,
        input=text,
        check=True,
        capture_output=True,
    )


def commit_all(folder):
    for words in (["init"], ["config", "core.autocrlf", "false"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *words)


@pytest.fixture
def draft(tmp_path):
    folder = tmp_path / "my 插件"
    (folder / "lib").mkdir(parents=True)
    (folder / "package.json").write_text("{}", "utf-8")
    for file in ("a b.js", "lib/built.js"):
        (folder / file).write_bytes(CODE)
    (folder / "a b.js").chmod(0o755)
    start = CODE.index(b"last")
    return Draft(folder).edited(Edit(file, start, start + 4, b"final") for file in ("a b.js", "lib/built.js"))


@pytest.fixture
def repository(draft, tmp_path):
    (tmp_path / ".gitignore").write_text("lib\n", "utf-8")
    commit_all(tmp_path)
    return tmp_path


def contents(draft):
    return [(draft.folder / file).read_bytes() for file in draft.changed]


@pytest.mark.parametrize("is_in_root", [True, False])
def test_git_applies_it_from_anywhere_in_the_repository_and_it_spares_what_git_ignores(
    draft, repository, is_in_root
):
    git(repository if is_in_root else draft.folder, "apply", text=patch.patch_of(draft))
    assert [(draft.folder / file).read_bytes() for file in ("a b.js", "lib/built.js")] == [MENDED, CODE]


def test_outside_git_writing_leaves_a_patch_that_undoes_it(draft):
    (draft.folder / "dshrig-undo.patch").write_text("older", "utf-8")
    mode = (draft.folder / "a b.js").stat().st_mode
    undo = patch.write(draft)
    assert (contents(draft), (draft.folder / "a b.js").stat().st_mode) == ([MENDED] * 2, mode)
    git(draft.folder, "apply", undo.name)
    assert contents(draft) == [CODE] * 2
    assert (draft.folder / "dshrig-undo.patch").read_text("utf-8") == "older"


@pytest.mark.parametrize("words", [["rm", "--cached"], ["update-index", "--chmod=-x"]])
def test_nothing_is_written_over_uncommitted_changes(draft, repository, words):
    git(draft.folder, *words, "a b.js")
    with pytest.raises(InputError, match=r"uncommitted changes: .*a b\.js"):
        patch.write(draft)
    assert contents(draft) == [CODE] * 2


def test_other_files_may_have_uncommitted_changes(draft, repository):
    (draft.folder / "notes.txt").write_text("", "utf-8")
    patch.write(draft)
    assert contents(draft) == [MENDED] * 2


@pytest.mark.parametrize("ignored", ["lib", "my*"])
def test_in_a_repository_that_ignores_some_or_all_of_it_the_undo_is_whole(draft, tmp_path, ignored):
    (tmp_path / ".gitignore").write_text(ignored, "utf-8")
    commit_all(tmp_path)
    git(draft.folder, "apply", patch.write(draft).name)
    assert contents(draft) == [CODE] * 2


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree", None])
def test_there_is_an_undo_only_where_git_does_not_watch_a_file(draft, tmp_path, flag):
    commit_all(tmp_path)
    if flag:
        git(draft.folder, "update-index", flag, "a b.js")
    assert bool(patch.write(draft)) == bool(flag)


def test_a_file_of_an_inner_repository_can_be_undone(draft, tmp_path):
    commit_all(draft.folder / "lib")
    commit_all(tmp_path)
    git(draft.folder, "apply", patch.write(draft).name)
    assert contents(draft) == [CODE] * 2


def test_a_linked_manifest_is_named_as_a_link(tmp_path):
    (tmp_path / "real.json").write_text("{}", "utf-8")
    (tmp_path / "package.json").symlink_to("real.json")
    with pytest.raises(InputError, match="is a link"):
        patch.write(Draft(tmp_path).edited([Setting(("a",), "b")]))


@pytest.mark.parametrize("old", ['["node >=18"]', "[]", '"node"', "null"])
@pytest.mark.parametrize("setting", [Setting(("a", "dsh"), "1"), Setting(("a", "dsh"), None)])
def test_a_field_that_is_no_object_is_named_and_not_garbled(old, setting):
    with pytest.raises(InputError, match='"a" must be an object'):
        with_setting(f'{{"a": {old}}}'.encode(), setting)


def test_a_field_that_is_no_list_is_named_and_not_garbled():
    with pytest.raises(InputError, match='"files" must be a list'):
        with_setting(b'{"files": "lib"}', Setting(("files",), "a.js", is_item=True))


def test_nothing_is_written_if_a_file_changed_meanwhile(draft):
    (draft.folder / "lib/built.js").write_bytes(b"new")
    with pytest.raises(InputError, match="changed during the run"):
        patch.write(draft)
    assert (draft.folder / "a b.js").read_bytes() == CODE


KEYS = st.sampled_from(["a", "@s/b", "é"])


@settings(derandomize=True, max_examples=200, database=None)
@given(
    st.dictionaries(KEYS, st.dictionaries(KEYS, st.just("1"), min_size=1), min_size=1),
    st.tuples(KEYS, KEYS),
    st.sampled_from([None, "2"]),
    st.sampled_from([2, 4, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_manifest_keeps_its_layout(fields, path, value, indent, newline):
    def saved(content):
        return f"\ufeff{json.dumps(content, indent=indent, ensure_ascii=False)}\n".replace(
            "\n", newline
        ).encode()

    fields = {"name": "x", **fields}
    section = {key: one for key, one in (fields.get(path[0], {}) | {path[1]: value}).items() if one}
    expected = {key: one for key, one in (fields | {path[0]: section}).items() if one}
    assert with_setting(saved(fields), Setting(path, value)) == saved(expected)


def test_scripts_that_are_neither_shipped_nor_source_are_left_alone(tmp_path):
    (tmp_path / "package.json").write_text('{"files": ["./lib/*.js"]}', "utf-8")
    for folder in ("src", "lib", "spike"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.js").write_text("", "utf-8")
    assert [*Draft(tmp_path).scripts] == ["lib/a.js", "src/a.js"]
