"""The commits of a DSH checkout between two revisions."""

from pathlib import Path
from typing import Literal

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress
from dshrig.bisect.builds import built
from dshrig.bisect.check import Build
from dshrig.bisect.history import Difference
from dshrig.bisect.model import Symptom
from dshrig.bisect.relevance import relevant_hunks
from dshrig.tools.git import GitError, git

# Whatever the user's settings say.
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--unified=3")


class Commits:
    over: Literal["releases", "commits"] = "commits"

    def __init__(self, folder: Path, command: str, good: str, bad: str, progress: Progress) -> None:
        if not folder.is_dir():
            raise InputError(f"--repo {folder} is not a folder. Name a git checkout of DSH.")
        self._folder, self._command, self._progress = folder, command, progress
        try:
            self._store = folder.resolve() / git(folder, "rev-parse", "--git-common-dir").rstrip("\r\n")
        except GitError as error:
            raise InputError(f"--repo {folder} is no git repository that can be read. {error}") from error
        self.line = self._line(self._commit("--good", good), self._commit("--bad", bad))
        if len(self.line) < 2:
            raise InputError(
                f"--good {good} is not an ancestor of --bad {bad}. Name an older commit of the same history; "
                "in a shallow clone, fetch more of it."
            )
        self.notes: list[str] = []

    def build(self, name: str) -> Build:
        return built(self._store, name, self._command, self._progress)

    def merged_lines(self, good: str, bad: str) -> list[list[str]]:
        lines = []
        for tip in git(self._folder, "rev-parse", f"{bad}^@").split():
            try:
                lines.append(self._line(git(self._folder, "merge-base", good, tip).strip(), tip))
            except GitError:
                # An unrelated history has no fork to start from.
                continue
        return [line for line in lines if len(line) > 1]

    def titles(self, names: list[str]) -> dict[str, str]:
        return {
            name: git(self._folder, "rev-list", "-1", "--format=%s", name).partition("\n")[2].strip()
            for name in names
        }

    def difference(self, good: str, bad: str, symptom: Symptom) -> Difference:
        return Difference(
            command=["git", "-C", str(self._folder), "diff", good[:12], bad[:12]],
            patch=relevant_hunks(git(self._folder, "diff", *_PLAIN_DIFF, good, bad, "--"), symptom),
        )

    def _commit(self, option: str, revision: str) -> str:
        try:
            wanted = f"{revision.strip()}^{{commit}}"
            return git(self._folder, "rev-parse", "--verify", "--end-of-options", wanted).strip()
        except GitError as error:
            raise InputError(
                f"{option} {revision!r} is no commit of {self._folder}. Name a commit, a tag or a branch."
            ) from error

    def _line(self, good: str, bad: str) -> list[str]:
        """Oldest first, by first parents as far as those lead to `good`. Just `bad` if none does."""
        listing = git(self._folder, "rev-list", "--ancestry-path", "--parents", f"{good}..{bad}", "--")
        parents = {commit: others for commit, *others in map(str.split, listing.splitlines())}
        line = [bad]
        while line[-1] in parents:
            line.append(next(one for one in parents[line[-1]] if one in parents or one == good))
        return line[::-1]
