"""What can be checked of Windows on any system."""

import errno
import io
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from dshrig.base.long_paths import unlimited
from dshrig.base.progress import silent
from dshrig.cli.display import OutputConsole
from dshrig.hosts.layout import survey
from dshrig.hosts.releases import Catalogue
from dshrig.storage.cache import cache_entry
from dshrig.storage.integrity import damaged_file, record_checksums
from dshrig.tools import toolchain

IMPORTER = Path(__file__).with_name("import_without_posix.py")


def failed_imports(*packages):
    ended = subprocess.run([sys.executable, IMPORTER, *packages], capture_output=True, text=True, check=True)
    return dict(line.split(" ", 1) for line in ended.stdout.splitlines())


def test_every_shared_module_imports_without_posix():
    failed = failed_imports("dshrig", "dshrig_conformance", "dshrig_fakes", "dshrig_fixtures")
    assert failed == {}


def test_a_module_that_needs_posix_is_noticed(tmp_path, monkeypatch):
    modules = {
        "__init__": "",
        "locking": "import fcntl",
        "ending": "import signal\nLAST_RESORT = signal.SIGKILL",
        "grouping": "from os import killpg",
        "guarded": "import sys\nif sys.platform != 'win32':\n    import fcntl",
    }
    (tmp_path / "sample").mkdir()
    for name, source in modules.items():
        (tmp_path / "sample" / f"{name}.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert failed_imports("sample").keys() == {"sample.locking", "sample.ending", "sample.grouping"}


@pytest.mark.parametrize(
    ("folder", "spelled"),
    [
        (PureWindowsPath("C:/用户/a b"), r"\\?\C:\用户\a b"),
        (PureWindowsPath(r"\\server\share\cache"), r"\\?\UNC\server\share\cache"),
        (PureWindowsPath(r"\\?\C:\cache"), r"\\?\C:\cache"),
        (PureWindowsPath(r"\\?\UNC\server\share\cache"), r"\\?\UNC\server\share\cache"),
        (PureWindowsPath("C:cache"), "C:cache"),
        (PurePosixPath("//server/C:/cache"), "//server/C:/cache"),
    ],
)
def test_only_an_absolute_windows_path_is_given_the_prefix(folder, spelled):
    assert str(unlimited(folder)) == spelled


def test_a_build_outlasts_a_scanner_that_holds_its_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path))
    refusals, rename = [PermissionError(), PermissionError()], Path.rename

    def held(source, target):
        if refusals:
            raise refusals.pop()
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", held)
    entry = cache_entry("tools/held", lambda folder: (folder / "built").touch())
    assert not refusals
    assert (entry / "built").is_file()


def test_a_slow_pip_is_waited_for_only_where_no_last_list_can_stand_in(tmp_path, monkeypatch):
    def takes_two_minutes(argv, *, timeout, **_):
        if timeout < 120:
            raise subprocess.TimeoutExpired(argv, timeout)
        return subprocess.CompletedProcess(argv, 0, json.dumps({"versions": ["0.2.1rc2"]}), "")

    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path))
    monkeypatch.setattr(toolchain.tree, "run", takes_two_minutes)
    first, second = Catalogue(silent), Catalogue(silent)
    assert first.listing("pypi").keys() == second.listing("pypi").keys() == {"0.2.1-rc.2"}
    assert (list(first.failures), list(second.failures)) == ([], ["pypi"])


@pytest.fixture
def looks(monkeypatch):
    """How often each path is asked about. On Windows each time opens the file, past the virus scanner."""
    counts, stat = Counter(), os.stat

    def counted(path, **options):
        counts[Path(path)] += 1
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", counted)
    return counts


def test_a_package_that_many_need_is_looked_for_once(tmp_path, looks):
    users = [f"user-{number}" for number in range(20)]
    for name, needs in {"app": users, "common": [], **{user: ["common"] for user in users}}.items():
        folder = tmp_path / "node_modules" / name
        folder.mkdir(parents=True)
        manifest = {"name": name, "version": "1.0.0", "dependencies": dict.fromkeys(needs, "*")}
        (folder / "package.json").write_text(json.dumps(manifest))
    assert "common" in survey(tmp_path / "node_modules/app", tmp_path).packages
    assert looks[tmp_path / "node_modules/common/package.json"] < len(users) / 4


def test_a_seal_learns_of_its_files_from_their_folder(tmp_path, looks):
    (tmp_path / "file").write_text("sound")
    record_checksums(tmp_path)
    (tmp_path / "file").write_text("damaged")
    assert damaged_file(tmp_path) == "file"
    assert not [path for path in looks if path.name == "file"]


class RefusingStream(io.FileIO):
    """Fails as Windows does on a pipe that nobody reads any more."""

    def write(self, _):
        raise OSError(errno.EINVAL, "Invalid argument")


def test_an_invalid_argument_is_a_reader_that_left_only_on_a_pipe(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with RefusingStream(writer, "w") as pipe:
        console = OutputConsole(file=pipe)
        console.print("report")
    assert console.quiet
    with RefusingStream(tmp_path / "report", "w") as file, pytest.raises(OSError, match="Invalid argument"):
        OutputConsole(file=file).print("report")
