"""What can be checked of Windows on any system."""

import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from dshrig.cache import cache_entry
from dshrig.long_paths import unlimited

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
