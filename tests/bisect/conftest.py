import os
import subprocess
import sys

import pytest


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", *identity, "-C", self.folder, *arguments]
        return subprocess.check_output(command, text=True, env=os.environ | settings).strip()

    def commit(self, title, files=None):
        for name, text in (files or {}).items():
            (self.folder / name).write_text(text, encoding="utf-8")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", title)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch):
        self.git("merge", "--quiet", "--no-ff", "--no-edit", branch)
        return self.git("rev-parse", "HEAD")

    def build_command(self, *arguments):
        return " ".join(f'"{word}"' for word in (sys.executable, "build.py", *arguments))

    def contents(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "a user's dsh")
