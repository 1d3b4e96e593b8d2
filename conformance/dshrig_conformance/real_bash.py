"""The bash that the guard and paths suites take as their oracle."""

import os
import shutil
import sys
from pathlib import Path

import pytest


def find_bash() -> Path:
    if sys.platform == "win32":
        pytest.skip("needs a POSIX bash, and the one on Windows may be the launcher of WSL")
    program = shutil.which("bash")
    if not program:
        if os.environ.get("CI") == "true":
            pytest.fail("bash is not on PATH. Install it.")
        pytest.skip("needs bash")
    return Path(program)
