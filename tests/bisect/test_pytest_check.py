"""A user's tests as the check, on the stand-in host."""

from pathlib import Path

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.bisect.check import Build
from dshrig.bisect.follow import Trail, choose
from dshrig.bisect.pytest_check import PytestCheck

SHIM = Build(None, "shim")
TESTS = """
import os, pytest

@pytest.fixture
def prepared(mode):
    assert mode != "setup-fails"

@pytest.mark.parametrize("mode", os.environ["MODES"].split())
def test_it(dsh_host, mode, prepared):
    if mode == "skips":
        pytest.skip("not here")
    if mode == "xfails":
        pytest.xfail("known")
    assert mode != "fails-earlier"
    assert mode != "fails"

def test_plain():
    pass
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODES", "passes")
    Path("test_mine.py").write_text(TESTS)
    Path("pytest.ini").write_text("[pytest]\naddopts = -x\n")


def test_only_a_pass_is_good_and_only_the_same_failure_is_bad(monkeypatch):
    modes = ["fails", "passes", "skips", "xfails", "setup-fails", "fails-earlier"]
    check = PytestCheck("test_mine.py::test_it")
    monkeypatch.setenv("MODES", " ".join(["fails"] * 7))
    bad_end = check.read(SHIM)
    monkeypatch.setenv("MODES", " ".join(modes))
    between = check.read(SHIM)

    marks = [Trail(check, key, bad_end).step("h", between).result for key in bad_end.failures]
    assert marks == ["bad", "good", "skip", "skip", "skip", "skip", "skip"]
    followed = bad_end.failures[choose(bad_end.failures, None)]
    assert (followed.file, followed.line) == ("test_mine.py", 15)
    assert sorted(path.name for path in Path().iterdir()) == ["pytest.ini", "test_mine.py"]


def test_a_test_that_is_not_collected_gives_no_reading():
    with pytest.raises(Unavailable, match=r"ran no test.*not found"):
        PytestCheck("test_mine.py::test_other").read(SHIM)


def test_a_test_that_uses_no_host_is_refused():
    with pytest.raises(InputError, match="uses dsh_host"):
        PytestCheck("test_mine.py::test_plain").read(SHIM)
