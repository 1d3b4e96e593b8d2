"""An author's project, under plain pytest."""

import re
import subprocess
import sys
from pathlib import Path
from shutil import copytree

import pytest

pytestmark = pytest.mark.real_host


def run_pytest(folder, *arguments):
    copytree(Path(__file__).with_name("author"), folder, dirs_exist_ok=True)
    (folder / "their_tests.py").rename(folder / "test_theirs.py")
    command = [sys.executable, "-m", "pytest", "-q", "-rA", "-pno:hypothesispytest", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=600).stdout


@pytest.mark.parametrize("arguments", [[], ["--dsh-host=npm:0.1.0-rc.8"]], ids=["plain", "baseline"])
def test_an_authors_tests_run_apart_and_a_failure_names_the_line(tmp_path, arguments):
    shown = run_pytest(tmp_path, *arguments)
    assert re.findall(r"^(?:FAILED|ERROR) test_theirs.py::(\w+)", shown, re.MULTILINE) == ["test_red"], shown
    assert "1 failed, 5 passed in" in shown, shown
    assert re.search(r"^E +\S*index\.js:\d+: TypeError: Cannot read prop", shown, re.MULTILINE), shown
    assert ("seams ran on shim" in shown) == (not arguments)


def test_the_stand_in_by_name_boots_no_host(tmp_path):
    assert "1 passed, 5 skipped" in run_pytest(tmp_path, "--dsh-host=shim")
