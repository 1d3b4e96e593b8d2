import os
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dshrig.base.errors import Unavailable
from dshrig.storage.scratch import removal_left_to, scratch

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")

HOLD = """
from dshrig.storage.scratch import scratch
with scratch("held") as folder:
    (folder / "data").touch()
    print(folder.name, flush=True)
    input()
"""
LOCK_OUT = """
from dshrig.storage.scratch import removal_left_to, scratch
with scratch("locked") as folder:
    (folder / "a/b").mkdir(parents=True)
    (folder / "a/b/file").touch()
    for name in ("a/b/file", "a/b", "a", "."):
        (folder / name).chmod(0)
"""


@pytest.fixture
def temp(tmp_path, monkeypatch):
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir(mode=0o750)
    (tmp_path / "outside/file").touch(mode=0o400)
    return tmp_path / "outside"


@posix_only
def test_it_is_private_empty_and_resolved(temp, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(temp)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "link"))
    with scratch("../@scope/name") as folder:
        assert folder.parent == temp
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert list(folder.iterdir()) == []


def test_it_is_removed_after_an_error(temp):
    with pytest.raises(ZeroDivisionError), scratch("x") as folder:
        (folder / "file").write_bytes(bytes(1 // 0))
    assert list(temp.iterdir()) == []


def test_files_without_permissions_are_removed(temp):
    # Root's capabilities would let it ignore the modes.
    as_user = ["setpriv", "--bounding-set=-all"] if sys.platform == "linux" and os.geteuid() == 0 else []
    subprocess.run([*as_user, sys.executable, "-c", LOCK_OUT], check=True)
    assert list(temp.iterdir()) == []


@posix_only
def test_very_deep_folders_are_removed_and_links_are_not_followed(temp, outside, monkeypatch):
    modes = [path.stat().st_mode for path in (outside, outside / "file")]
    with scratch("x") as folder, monkeypatch.context() as inside:
        inside.chdir(folder)
        for _ in range(1500):
            os.mkdir("deep")  # noqa: PTH102
            os.chdir("deep")
        os.symlink(outside, "link")  # noqa: PTH211
        os.link(outside / "file", "hard")
    assert list(temp.iterdir()) == []
    assert [path.stat().st_mode for path in (outside, outside / "file")] == modes


@posix_only
def test_a_link_in_place_of_the_folder_is_not_followed(temp, outside):
    with scratch("x") as folder:
        folder.rmdir()
        folder.symlink_to(outside)
    assert list(temp.iterdir()) == []
    assert (outside / "file").exists()


def test_a_killed_run_is_swept_but_not_a_live_run_or_a_lookalike(temp):
    (temp / "dshrig-notes-0123456789").mkdir()
    holder = [sys._base_executable if sys.platform == "win32" else sys.executable, "-c", HOLD]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    env = os.environ | {"__PYVENV_LAUNCHER__": sys.executable} if sys.platform == "win32" else None
    with (
        subprocess.Popen(holder, env=env, **options) as live,
        subprocess.Popen(holder, env=env, **options) as dead,
    ):
        kept, abandoned = (temp / run.stdout.readline().strip() for run in (live, dead))
        dead.kill()
        dead.wait()
        assert (abandoned / "data").exists()
        with scratch("next"):
            assert not abandoned.exists()
            assert (kept / "data").exists()
        live.communicate("\n")
    assert [path.name for path in temp.iterdir()] == ["dshrig-notes-0123456789"]


def test_an_unusable_temp_folder_names_the_remedy(temp):
    shutil.rmtree(temp)
    temp.touch()
    with pytest.raises(Unavailable, match="TMPDIR"), scratch("x"):
        pass


def test_a_folder_is_removed_by_the_remover_or_at_once_if_that_has_shut_down():
    may_start = threading.Event()
    with ThreadPoolExecutor(1) as remover:
        remover.submit(may_start.wait)
        with removal_left_to(remover), scratch("later") as folder:
            pass
        was_there = folder.exists()
        may_start.set()
    assert was_there
    assert not folder.exists()
    with removal_left_to(remover), scratch("now") as folder:
        pass
    assert not folder.exists()
