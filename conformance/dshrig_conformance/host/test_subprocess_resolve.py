"""`resolveExecutable`."""

import os
import sys
from pathlib import Path

import pytest

from dshrig.seams.basics import SeamError
from dshrig_conformance.host.subprocess_stage import DEADLINE_SECONDS, SERVICE, Stage, posix_only
from dshrig_conformance.requirement import Observed, requirement

FILE = "rigtool.exe" if sys.platform == "win32" else "rigtool"


def program(folder: Path, mode: int = 0o755) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / FILE).touch(mode)
    return folder / FILE


def resolved(stage: Stage, command: str, *folders: Path) -> str:
    env = {"PATH": os.pathsep.join(map(str, folders))}
    return stage.service.resolve_executable(command, env).result(DEADLINE_SECONDS)


@requirement("subprocess.resolve-path-order", source=SERVICE)
def test_the_first_file_on_the_given_path_wins(stage: Stage) -> None:
    """A bare name resolves to the first such file on the PATH of `env`. Folders do not count."""
    decoy, first, second = (stage.folder / name for name in ("decoy", "first", "second"))
    (decoy / FILE).mkdir(parents=True)
    wanted = program(first)
    program(second)
    assert Path(resolved(stage, "rigtool", stage.folder / "absent", decoy, first, second)) == wanted


@posix_only
@requirement("subprocess.resolve-needs-execute", source=SERVICE)
def test_a_file_that_cannot_run_is_passed_over(stage: Stage) -> None:
    """A file without permission to execute is passed over."""
    plain, wanted = program(stage.folder / "plain", 0o644), program(stage.folder / "wanted")
    assert resolved(stage, "rigtool", plain.parent, wanted.parent) == str(wanted)


@requirement("subprocess.resolve-absolute", source=SERVICE)
def test_an_absolute_path_is_checked_and_kept(stage: Stage) -> None:
    """An absolute path is returned as it is, links included, if it is an executable file."""
    assert resolved(stage, sys.executable) == sys.executable
    with pytest.raises(SeamError, match="is not an executable file"):
        resolved(stage, str(stage.folder))


@requirement("subprocess.resolve-relative", source=SERVICE)
def test_a_relative_path_is_refused(stage: Stage, observed: Observed) -> None:
    """A relative path is refused, even if it exists below a folder of PATH."""
    program(stage.folder / "bin")
    with pytest.raises(SeamError, match="is a relative path") as thrown:
        resolved(stage, "bin/rigtool", stage.folder)
    observed(message=str(thrown.value))


@requirement("subprocess.resolve-empty", source=SERVICE)
def test_an_empty_name_is_refused(stage: Stage) -> None:
    """An empty name is refused."""
    with pytest.raises(SeamError, match="must be non-empty"):
        resolved(stage, "", stage.folder)


@requirement("subprocess.resolve-missing", source=SERVICE)
def test_a_missing_name_is_reported(stage: Stage, observed: Observed) -> None:
    """A name that is not on PATH rejects, and the message has the name."""
    with pytest.raises(SeamError, match='"rigtool" was not found on PATH') as thrown:
        resolved(stage, "rigtool", stage.folder)
    observed(message=str(thrown.value))
