"""The commit that a folder is checked out at."""

import shutil
from pathlib import Path

from dshrig.git import outside_any_repository
from dshrig.process import tree

_MAX_SECONDS = 60


def revision_of(folder: Path) -> str | None:
    """None unless the folder is part of that commit: a copy may lie in an unrelated repository."""
    git = shutil.which("git")
    if git is None:
        return None
    # rev-parse reads no index and runs no hook. With no protocol allowed, a partial clone cannot fetch.
    environment = outside_any_repository() | {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    ended = tree.run([git, "rev-parse", "HEAD", "HEAD:./"], cwd=folder, env=environment, timeout=_MAX_SECONDS)
    return ended.stdout.split()[0] if ended.returncode == 0 else None
