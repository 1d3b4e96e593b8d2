"""The commit that a folder is checked out at."""

from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.tools.git import git

# Older versions of git fetch what a partial clone lacks in any case, with programs that the repository names.
_NO_FETCH = tuple(
    word
    for protocol in ("", "ext.", "file.", "git.", "http.", "https.", "ssh.")
    for word in ("-c", f"protocol.{protocol}allow=never")
)


def revision_of(folder: Path) -> str | None:
    """None unless the folder is part of that commit: a copy may lie in an unrelated repository."""
    try:
        # rev-parse reads no index and runs no hook.
        return git(folder, *_NO_FETCH, "rev-parse", "HEAD", "HEAD:./").split()[0]
    except Unavailable:
        return None
