"""The folder that a trial's conversations work in: a git repository with a few files. It needs no git."""

import base64
import hashlib
import zlib
from pathlib import Path

_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
_FILES = {"notes.md": b"# Notes\n\nAn example.\n", "picture.png": base64.b64decode(_PIXEL)}
_AUTHOR = "dshrig <dshrig@example.invalid> 1700000000 +0000"


def create_workspace(folder: Path) -> None:
    """Its one commit is empty, so the files are there for a plugin to find untracked."""
    git = folder / ".git"
    tree = _store(git, "tree", "")
    commit = _store(git, "commit", f"tree {tree}\nauthor {_AUTHOR}\ncommitter {_AUTHOR}\n\nStart\n")
    (git / "refs/heads").mkdir(parents=True)
    texts = {
        "HEAD": "ref: refs/heads/main\n",
        "refs/heads/main": f"{commit}\n",
        "config": "[user]\nname = dshrig\nemail = dshrig@example.invalid\n",
    }
    for name, text in texts.items():
        (git / name).write_bytes(text.encode())
    for name, content in _FILES.items():
        (folder / name).write_bytes(content)


def _store(git: Path, kind: str, text: str) -> str:
    content = f"{kind} {len(text)}\0{text}".encode()
    name = hashlib.sha1(content, usedforsecurity=False).hexdigest()
    (folder := git / "objects" / name[:2]).mkdir(parents=True, exist_ok=True)
    (folder / name[2:]).write_bytes(zlib.compress(content))
    return name
