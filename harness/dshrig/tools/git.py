"""Run git on the repository that is named, whichever one the environment points at."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.process import tree
from dshrig.tools.toolchain import without_credentials

_MAX_SECONDS = 600
# The folder may be a stranger's, and `core.fsmonitor` names a program.
_SAFELY = ("-c", "core.fsmonitor=false")


class GitError(Unavailable):
    """git ran, and refused."""


def git(folder: Path, *arguments: str | Path) -> str:
    # Even a command that only reads may refresh the index, or fetch what a partial clone lacks.
    settings = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
    # Other transports, such as `ext::`, run a program that the address names.
    settings["GIT_ALLOW_PROTOCOL"] = os.environ.get("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh")
    return _run(folder, arguments, outside_any_repository() | settings)


def outside_any_repository() -> dict[str, str]:
    """The environment, less the GIT_DIR and the like that a hook or an alias is started with."""
    return {name: value for name, value in os.environ.items() if name not in _repository_variables()}


@cache
def _repository_variables() -> set[str]:
    names = _run(Path.cwd(), ("rev-parse", "--local-env-vars"), dict(os.environ)).split()
    return {name for name in names if not name.startswith("GIT_CONFIG_")}


def _run(folder: Path, arguments: tuple[str | Path, ...], environment: dict[str, str]) -> str:
    program = shutil.which("git")
    if program is None:
        raise Unavailable("This needs git, which is not on the PATH. Install it.")
    try:
        ended = tree.run([program, *_SAFELY, *arguments], cwd=folder, env=environment, timeout=_MAX_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"git {arguments[0]} did not finish in {_MAX_SECONDS} seconds.") from error
    if ended.returncode != 0:
        reason = " ".join(without_credentials(ended.stderr).split())[:400].rstrip(".")
        raise GitError(f"git {arguments[0]} failed: {reason}.")
    return ended.stdout
