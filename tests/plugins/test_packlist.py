import os
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from dshrig.plugins.pack import pack
from dshrig.plugins.packlist import survey
from dshrig.plugins.sources import locate
from dshrig.plugins.tarball import content_digest
from dshrig.tools import toolchain


@pytest.fixture
def packed(tmp_path, monkeypatch):
    """The tarball of a folder, and whether npm ran for it."""
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path / "cache"))
    runs, npm = [], toolchain.npm
    monkeypatch.setattr(toolchain, "npm", lambda *args, **options: runs.append(args) or npm(*args, **options))

    def run(folder):
        runs.clear()
        (tarball,) = pack([locate(str(folder))], Path(tempfile.mkdtemp(dir=tmp_path)), ()).values()
        return tarball, bool(runs)

    return run


def files_in(tarball):
    with tarfile.open(tarball) as archive:
        return {one.name.removeprefix("package/"): archive.extractfile(one).read() for one in archive}


def test_a_second_packing_needs_no_npm_and_has_the_files_of_now(tmp_path, package, packed):
    contents = {"cli.js": "", "@深/a b.js": "", ".npmignore": "notes.txt", "notes.txt": ""}
    folder = package(tmp_path / "demo", "demo", contents, bin={"demo": "cli.js"})
    (first, ran_first), (second, ran_second) = packed(folder), packed(folder)
    assert (ran_first, ran_second) == (True, False)
    assert content_digest(first) == content_digest(second)
    (folder / "index.js").write_text("export function apply(edited) {}")
    third, ran_third = packed(folder)
    assert (files_in(third), ran_third) == (
        files_in(first) | {"index.js": (folder / "index.js").read_bytes()},
        False,
    )
    assert content_digest(third) != content_digest(first)
    (folder / ".npmignore").write_text("@深", "utf-8")
    assert files_in(packed(folder)[0]).keys() == {"package.json", "index.js", "cli.js", "notes.txt"}


@pytest.mark.parametrize("content", ["", "[]", '[{"path": "../secret", "mode": 420}]'])
def test_a_damaged_record_is_not_used(tmp_path, package, packed, content):
    (tmp_path / "secret").touch()
    folder = package(tmp_path / "demo", "demo")
    record = survey(folder).record
    record.parent.mkdir(parents=True)
    record.write_text(content)
    assert files_in(packed(folder)[0]).keys() == {"package.json", "index.js"}


@pytest.mark.parametrize(
    "file", ["package.json", ".npmignore", "lib/.gitignore", "lib/package.json", "lib/new.js"]
)
def test_whatever_decides_the_choice_renews_it(tmp_path, package, file):
    rules = dict.fromkeys([".npmignore", "lib/.gitignore", "lib/package.json"], "")
    folder = package(tmp_path, "demo", rules)
    before = survey(folder).record
    with (folder / file).open("a") as appended:
        appended.write("\n")
    assert survey(folder).record != before


@pytest.mark.parametrize(
    "fields",
    [
        {"bundleDependencies": True},
        {"bundledDependencies": ["a"]},
        {"workspaces": ["a"]},
        {"main": "node_modules/a"},
    ],
)
def test_a_choice_that_reaches_other_packages_is_left_to_npm(tmp_path, package, fields):
    assert survey(package(tmp_path, "demo", **fields)) is None


@pytest.mark.parametrize("link", [os.link, *[os.symlink] * (sys.platform != "win32")])
def test_a_folder_with_a_link_is_left_to_npm(tmp_path, package, link):
    (tmp_path / "rules").touch()
    folder = package(tmp_path / "demo", "demo")
    link(tmp_path / "rules", folder / ".npmignore")
    assert survey(folder) is None
