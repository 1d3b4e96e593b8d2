"""Real git and real builds of a tiny DSH that is never booted: the check reads what the build made."""

import io
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from rich.console import Console

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import silent
from dshrig.bisect.check import Check, Reading
from dshrig.bisect.commits import Commits
from dshrig.bisect.model import Symptom
from dshrig.bisect.run import run_bisect
from dshrig.bisect.terminal import show_bisection
from dshrig.cli.failures import explain
from dshrig.tools import toolchain

MANIFEST = '{"name": "@deepseek-ai/dsh", "version": "1.0.0", "bin": {"dsh": "bin.js"}}'
BUILD = """
import pathlib, sys
with open(sys.argv[1], "a") as tally:
    tally.write("x")
source = "".join(path.read_text() for path in sorted(pathlib.Path().glob("*.src")))
assert "typo" not in source
pathlib.Path("bin.js").write_text(source)
"""
SECRET = "Bearer abcdef0123456789"
BREAK = {"a.src": "export const renamedHelper = 1\n"}


class HasHelper(Check):
    def read(self, build):
        if "oldHelper" in build.host.entry.read_text():
            return Reading()
        commit = (build.host.root / ".git/HEAD").read_text().strip()
        message = f"{commit} has no export named oldHelper. {SECRET}"
        return Reading({"gone": Symptom(rule="import-failed", message=message)})

    def command(self, good, bad):
        return ["look", bad.spec]


@pytest.fixture
def tally(tmp_path, monkeypatch):
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "tally"


@pytest.fixture
def start(repository):
    files = {"package.json": MANIFEST, "build.py": BUILD, "a.src": "export const oldHelper = 1\n"}
    return repository.commit("Start", files)


@pytest.fixture
def bisect(repository, start, tally):
    def run(good=start, bad="main", *, arguments=(), **options):
        history = Commits(repository.folder, repository.build_command(tally, *arguments), good, bad, silent)
        return run_bisect(history, HasHelper(), **options)

    return run


def test_it_finds_a_planted_break_and_leaves_the_repository_as_it_was(repository, bisect, monkeypatch):
    before = [repository.commit(f"Before {number}") for number in range(4)]
    planted = repository.commit("Rename the helper", BREAK | {f"{name}.txt": "noise\n" for name in "wxyz"})
    repository.commit("After")
    (repository.folder / "a.src").write_text("work in progress")
    (repository.folder / "untracked.src").write_text("oldHelper")
    contents = repository.contents()
    # As in a hook of that repository.
    monkeypatch.setenv("GIT_DIR", str(repository.folder / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repository.folder / ".git/index"))

    found = bisect()

    assert (found.last_good, found.first_bad, found.range) == (before[-1], planted, [planted])
    assert found.titles[planted] == "Rename the helper"
    assert "-export const oldHelper = 1" in found.patch
    assert "noise" not in found.patch
    assert found.finding.message.startswith(planted)
    assert found.findings == [found.finding]
    assert SECRET not in repr(found)
    assert repository.contents() == contents


def test_builds_are_kept_by_commit_and_command(repository, bisect, tally):
    repository.commit("Break", BREAK)
    first = bisect()
    assert (bisect(), tally.read_text()) == (first, "xx")
    bisect(arguments=["--other"])
    assert tally.read_text() == "xxxx"


def test_a_build_that_waits_for_a_newer_node_is_kept(repository, start, bisect, tally, monkeypatch):
    manifest = MANIFEST.replace("{", '{"engines": {"node": ">=99"}, ', 1)
    bad = repository.commit("Break", BREAK | {"package.json": manifest})
    with pytest.raises(Unavailable, match="own Node"):
        bisect(start, bad)
    monkeypatch.setattr(toolchain, "node_version", lambda: "99.0.0")
    assert (bisect(start, bad).first_bad, tally.read_text()) == (bad, "xx")


def test_a_commit_that_does_not_build_is_skipped_and_widens_the_answer(repository, start, bisect):
    unbuildable = repository.commit("Slip", {"b.src": "typo"})
    mended = repository.commit("Mend \x1b]0;title\x07 [bold]", BREAK | {"b.src": ""})
    found = bisect()
    assert (found.last_good, found.first_bad, found.range) == (start, mended, [unbuildable, mended])
    assert [(step.host, "build failed" in step.reason) for step in found.skipped] == [(unbuildable, True)]

    console = Console(file=io.StringIO())
    show_bisection(found, console)
    assert "one of these 2" in console.file.getvalue()
    assert r"Mend \x1b]0;title\x07 [bold]" in console.file.getvalue()


def test_the_search_goes_on_inside_the_merged_branch(repository, bisect):
    repository.git("switch", "--quiet", "--create", "side")
    innocent, planted, _ = (
        repository.commit("One"),
        repository.commit("Two", BREAK),
        repository.commit("Three"),
    )
    repository.git("switch", "--quiet", "main")
    mainline = repository.commit("Meanwhile")
    merge = repository.merge("side")

    found = bisect()
    assert (found.last_good, found.first_bad) == (innocent, planted)
    assert merge[:10] in found.notes[0]
    found = bisect(first_parent=True)
    assert (found.last_good, found.first_bad) == (mainline, merge)


def test_a_merge_of_two_good_parents_is_itself_the_answer(repository, bisect):
    repository.commit("Offer it twice", {"b.src": "// oldHelper\n"})
    repository.git("switch", "--quiet", "--create", "side")
    repository.commit("Drop one", BREAK)
    repository.git("switch", "--quiet", "main")
    repository.commit("Drop the other", {"b.src": ""})
    merge = repository.merge("side")
    found = bisect()
    assert found.first_bad == merge
    assert "parents are good" in found.notes[0]


def test_the_good_end_may_lie_on_a_merged_branch(repository, bisect):
    repository.git("switch", "--quiet", "--create", "release")
    tagged = repository.commit("Release")
    repository.git("switch", "--quiet", "main")
    repository.commit("Meanwhile")
    merge = repository.merge("release")
    planted = repository.commit("Break", BREAK)
    found = bisect(good=tagged)
    assert (found.last_good, found.first_bad) == (merge, planted)


def test_both_ends_are_verified(repository, start, bisect, capsys):
    fine, broken = repository.commit("Fine"), repository.commit("Break", BREAK)
    later, unbuildable = repository.commit("Later"), repository.commit("Slip", {"b.src": "typo"})
    for good, bad, error, cause in [
        (start, fine, InputError, "is not bad"),
        (broken, later, InputError, "is not good"),
        (start, unbuildable, Unavailable, f"--bad {unbuildable} cannot be judged"),
        (later, start, InputError, "not an ancestor"),
        (start, start, InputError, "not an ancestor"),
        ("--all", later, InputError, "is no commit"),
    ]:
        with pytest.raises(error, match=cause) as raised:
            bisect(good, bad)
        explain(raised.value)
        assert SECRET not in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="A test cannot send Ctrl-C to one process there")
def test_ctrl_c_ends_the_build_and_keeps_none_of_it(repository, tally):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        stuck = (
            "import os, pathlib, socket, time\npathlib.Path('bin.js').touch()\n"
            f"socket.create_connection({listener.getsockname()}).sendall(b'%d' % os.getpid())\n"
            "time.sleep(300)"
        )
        first = repository.commit("Start", {"package.json": MANIFEST, "build.py": stuck})
        repository.commit("Next")
        options = ["--repo", repository.folder, "--build", repository.build_command()]
        command = [
            sys.executable,
            "-m",
            "dshrig",
            "bisect",
            "sample:healthy",
            "--good",
            first,
            "--bad",
            "main",
        ]
        with subprocess.Popen([*command, *options]) as running, listener.accept()[0] as link:
            build = psutil.Process(int(link.recv(20)))
            running.send_signal(signal.SIGINT)
            assert running.wait(120) == 130
    assert not build.is_running() or build.status() == psutil.STATUS_ZOMBIE
    assert not list(tally.parent.glob("cache/derived/*/built"))
