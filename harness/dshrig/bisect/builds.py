"""Build a commit in the cache. The user's repository only lends its objects."""

import hashlib
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.bisect.check import Build
from dshrig.hosts.engines import UnfitNode
from dshrig.hosts.obtain import obtain
from dshrig.hosts.store import DERIVED
from dshrig.process import tree
from dshrig.storage.cache import cache_entry, cache_errors
from dshrig.storage.scratch import remove_tree
from dshrig.tools.git import git, outside_any_repository

_MAX_BUILD_SECONDS = 2 * 3600
# cmd.exe does not read the quoting of an argument list. subprocess knows how to hand it a command line.
_IN_THE_SHELL = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"


def built(repository: Path, commit: str, command: str, progress: Progress) -> Build:
    """A build that failed is not kept, as the cause may have been the network. Its log is."""
    digest = hashlib.sha256(f"{commit}\n{command}".encode(errors="backslashreplace")).hexdigest()
    entry = cache_entry(f"{DERIVED}/build-{digest[:16]}", lambda folder: None, progress=progress)
    checkout, done, log = entry / "dsh", entry / "built", entry / "build.log"
    # Built in place, not staged and renamed: on Windows, pnpm links packages by absolute paths.
    with cache_errors(), FileLock(entry / "lock"):
        if done.exists() and checkout.is_dir():
            return _as_host(checkout, progress)
        progress(f"Building {commit[:10]}")
        done.unlink(missing_ok=True)
        remove_tree(checkout)
        try:
            _check_out(repository, commit, checkout)
            _build(checkout, command, log)
            build = _as_host(checkout, progress)
        except UnfitNode:
            # The build is sound, and serves once the Node is mended.
            done.touch()
            raise
        except Unavailable:
            remove_tree(checkout)
            raise
        done.touch()
        return build


def _check_out(repository: Path, commit: str, checkout: Path) -> None:
    """A clone, since a worktree is entered in the user's .git and shares its hooks, settings and refs."""
    git(
        checkout.parent,
        "clone",
        "--quiet",
        "--shared",
        "--no-checkout",
        "--origin=origin",
        repository,
        checkout,
    )
    git(checkout, "remote", "remove", "origin")
    git(checkout, "config", "core.longpaths", "true")
    git(checkout, "checkout", "--quiet", "--detach", commit)


def _build(checkout: Path, command: str, log: Path) -> None:
    argv = [sys.executable, "-I", "-c", _IN_THE_SHELL, command]
    try:
        ended = tree.run(argv, cwd=checkout, env=outside_any_repository(), timeout=_MAX_BUILD_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"The build did not finish in {_MAX_BUILD_SECONDS} seconds.") from error
    log.write_text(ended.stdout + ended.stderr, encoding="utf-8")
    if ended.returncode != 0:
        raise Unavailable(f"The build failed with status {ended.returncode}. Its output is in {log}.")


def _as_host(checkout: Path, progress: Progress) -> Build:
    try:
        return Build(obtain(str(checkout), progress), str(checkout))
    except InputError as error:
        raise Unavailable(f"The build left no DSH that can run. {error}") from error
