import errno
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from dshrig.base.errors import Unavailable
from dshrig.storage.cache import WORK, cache_entry, remove_entry, sweep

OTHER_RUN = """
import sys
from dshrig.storage.cache import cache_entry

def pause():
    print("paused", flush=True)
    sys.stdin.readline()

def build(folder):
    (folder / "file").write_text("theirs", encoding="utf-8")
    if sys.argv[1] == "building":
        pause()

cache_entry("things/one", build)
pause()
"""


@contextmanager
def other_run(state):
    command = [sys.executable, "-c", OTHER_RUN, state]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as run:
        assert run.stdout.readline() == "paused\n"
        yield run


def build(folder):
    (folder / "file").write_text("ours", encoding="utf-8")


def content(entry):
    return (entry / "file").read_text(encoding="utf-8")


def leftovers(cache):
    return list((cache / "things" / WORK).glob("*.tmp"))


def test_threads_share_one_build(cache):
    builds, start = [], threading.Barrier(6)

    def ask(_):
        start.wait()
        return content(cache_entry("things/one", lambda folder: builds.append(build(folder))))

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(ask, range(6))) == {"ours"}
    assert len(builds) == 1


def test_a_second_process_waits_for_the_first_build(cache):
    with other_run("building") as run:
        assert not (cache / "things/one").exists()
        entry = cache_entry("things/one", build, progress=lambda waiting: run.stdin.close())
    assert content(entry) == "theirs"


def test_a_killed_build_is_swept_and_a_live_one_is_not(cache):
    with other_run("building") as run:
        sweep(cache / "things")
        run.kill()
    assert len(leftovers(cache)) == 1
    cache_entry("things/another", build)
    assert leftovers(cache) == []
    assert content(cache_entry("things/one", build)) == "ours"


def test_an_interrupted_build_leaves_nothing(cache):
    def interrupted(folder):
        build(folder)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache_entry("things/one", interrupted)
    assert not (cache / "things/one").exists()
    assert leftovers(cache) == []


def test_an_entry_in_use_is_removed_only_once_its_run_is_gone(cache):
    with other_run("using") as run:
        assert not remove_entry(cache / "things/one")
        assert content(cache / "things/one") == "theirs"
        run.kill()
    assert remove_entry(cache / "things/one")
    assert not (cache / "things/one").exists()


def test_a_damaged_entry_is_rebuilt(cache):
    (cache_entry("things/one", build) / "file").unlink()
    assert content(cache_entry("things/one", build, intact=lambda entry: (entry / "file").exists())) == "ours"


def test_a_folder_that_is_not_ours_is_never_replaced(cache):
    (cache / "things/one").mkdir(parents=True)
    (cache / "things/one/file").write_text("precious", encoding="utf-8")
    with pytest.raises(Unavailable, match="in the way"):
        cache_entry("things/one", build)
    assert content(cache / "things/one") == "precious"


def test_a_full_disk_gets_a_sentence(cache):
    def overflow(folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(Unavailable, match=r"disk is full.*dshrig hosts prune"):
        cache_entry("things/one", overflow)


def test_an_unwritable_cache_gets_a_sentence(cache):
    cache.touch()
    with pytest.raises(Unavailable, match=r"cannot be written.*DSHRIG_CACHE"):
        cache_entry("things/one", build)
