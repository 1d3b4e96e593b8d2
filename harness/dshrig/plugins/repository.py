"""Read pnpm's ways of naming a git repository, and check one out into the cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import nodesemver

from dshrig.base.errors import InputError, Unavailable
from dshrig.storage.cache import cache_entry
from dshrig.storage.identity import digest
from dshrig.storage.scratch import scratch
from dshrig.tools.git import GitError, git
from dshrig.tools.toolchain import TOOLS

_SITES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
SHORTHAND = re.compile(r"\w[\w-]*/[\w.-]+(#.*)?", re.ASCII)
_HOSTED = re.compile(r"(github|gitlab|bitbucket):(\w[\w./-]*?)(?:\.git)?", re.ASCII)
_PAGE = re.compile(
    rf"(https://(?:{'|'.join(map(re.escape, _SITES.values()))})/[\w-]+/[\w.-]+?)(?:\.git)?"
    r"(?:/tree/([^/]+)(/.*)?)?/?"
)
_SCP = re.compile(r"(?:git\+ssh://)?(\w[\w.-]*@\w[\w.-]*:(?!\d+/)[\w~/][^\s:]*)", re.ASCII)
_URL = re.compile(
    r"git\+((?:https?|ssh)://[\w\[].*|file://.+)|((?:git|ssh)://[\w\[].*|https?://[\w\[].*\.git/?)"
)
_REF = re.compile(r"\w[\w./@+-]*")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")
# Links could lead to the user's files, and npm packs none.
_PLAIN = ("-c", "core.symlinks=false", "-c", "core.autocrlf=false", "-c", "core.hooksPath=/dev/null")
_INDEX = ".git/index.txt"

_instead_of_cache: ContextVar[Path | None] = ContextVar("instead_of_cache", default=None)


@dataclass(frozen=True)
class Repository:
    url: str
    ref: str = "HEAD"
    semver: str | None = None
    subfolder: str = ""


def parse_repository(spec: str) -> Repository | None:
    """None for what names no repository. Only the forms above reach git, so none is an option or a helper."""
    address, _, fragment = (f"github:{spec}" if SHORTHAND.fullmatch(spec) else spec).partition("#")
    ref, semver, subfolder = "HEAD", None, ""
    if found := _HOSTED.fullmatch(address):
        url = f"https://{_SITES[found[1]]}/{found[2]}.git"
    elif found := _PAGE.fullmatch(address):
        url, ref, subfolder = f"{found[1]}.git", found[2] or ref, unquote(found[3] or "")
    elif found := _SCP.fullmatch(address) or _URL.fullmatch(address):
        url = next(filter(None, found.groups()))
    else:
        return None
    for part in filter(None, map(unquote, fragment.split("&"))):
        if part.startswith("semver:"):
            semver = part.removeprefix("semver:")
        elif part.startswith("path:"):
            subfolder = part.removeprefix("path:")
        else:
            ref = part
    if not _REF.fullmatch(ref):
        raise InputError(f"{ref!r} is no name of a branch, tag or commit. Correct what follows the #.")
    return Repository(url, ref, semver, subfolder.strip("/"))


@contextmanager
def checkouts_in(folder: Path) -> Iterator[None]:
    """For this thread's repositories. Those of a catalogue would fill the cache."""
    before = _instead_of_cache.set(folder)
    try:
        yield
    finally:
        _instead_of_cache.reset(before)


def check_out(repository: Repository, label: str) -> tuple[Path, Path]:
    """The files of the commit that is meant, and the subfolder in them."""
    commit = _commit(repository, label)
    name = f"git-{digest(repository.url, commit)}"

    def fetch(entry: Path) -> None:
        _fetch(repository.url, commit, entry / "files", label)

    elsewhere = _instead_of_cache.get()
    root = (elsewhere / name if elsewhere else cache_entry(f"{TOOLS}/{name}", fetch)) / "files"
    if not root.exists():
        fetch(root.parent)
    folder = (root / repository.subfolder).resolve()
    if not folder.is_relative_to(root) or not folder.is_dir():
        raise InputError(f"{label} has no folder {repository.subfolder}. Correct its path.")
    return root, folder


def absent_submodules(root: Path) -> dict[str, Repository]:
    """By path, those that a plain clone leaves empty."""
    if not (root / ".gitmodules").is_file():
        return {}
    try:
        listed = (root / _INDEX).read_text("utf-8") if (root / _INDEX).is_file() else tracked(root, ".")
        with scratch("git") as folder:
            lines = git(folder, "config", "--null", "--list", "--file", root / ".gitmodules").split("\0")
    except Unavailable:
        return {}
    settings = {key: value for key, _, value in (line.partition("\n") for line in lines)}
    urls = {
        path: settings.get(f"{key[:-4]}url", "") for key, path in settings.items() if key.endswith(".path")
    }
    found = {}
    for commit, path in re.findall(r"160000 (\w{40}) \d\t([^\0]+)", listed):
        url = urls.get(path, "")
        is_absent = root in (root / path).resolve().parents and not any((root / path).glob("*"))
        if is_absent and (url.startswith(("https://", "ssh://")) or _SCP.fullmatch(url)):
            found[path] = Repository(url, commit)
    return found


def tracked(folder: Path, path: str | Path) -> str:
    """The entries of git's index."""
    return git(folder, "ls-files", "--stage", "-z", "--", path)


def _commit(repository: Repository, label: str) -> str:
    ref = repository.ref
    if _COMMIT.fullmatch(ref) and len(ref) == 40:
        return ref
    with scratch("git") as folder:
        listed = git(folder, "ls-remote", "--", repository.url)
    # An annotated tag is listed again, later, with its commit.
    refs = {name.removesuffix("^{}"): commit for commit, name in re.findall(r"(\w+)\t(.+)", listed)}
    if repository.semver is not None:
        tags = [name.removeprefix("refs/tags/") for name in refs if name.startswith("refs/tags/")]
        versions = [tag for tag in tags if nodesemver.parse(tag, loose=False)]
        ref = nodesemver.max_satisfying(versions, repository.semver, loose=False)
        if not ref:
            raise InputError(f"{label} has no tag in the range {repository.semver}. Correct the range.")
    names = (ref, f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}")
    commit: str = next((refs[name] for name in names if name in refs), ref)
    if commit not in refs.values() and not _COMMIT.fullmatch(commit):
        raise InputError(f"{label} has no branch or tag {ref}. Correct what follows the #.")
    return commit


def _fetch(url: str, commit: str, files: Path, label: str) -> None:
    with scratch("git") as store:
        git(store, "init", "--quiet", "--template=")
        try:
            git(store, "fetch", "--quiet", "--depth=1", "--", url, commit)
        except GitError:
            # No server takes a shortened commit, and some take none at all.
            git(store, "fetch", "--quiet", "--", url, "+refs/heads/*:refs/all/*", "+refs/tags/*:refs/tags/*")
        try:
            git(store, "cat-file", "-e", f"{commit}^{{commit}}")
        except GitError as error:
            raise InputError(f"{label} has no commit {commit}. Correct what follows the #.") from error
        files.mkdir(parents=True)
        git(store, *_PLAIN, f"--work-tree={files}", "read-tree", "--reset", "-u", commit)
        if (files / ".gitmodules").is_file():
            (files / _INDEX).parent.mkdir()
            (files / _INDEX).write_text(git(store, "ls-files", "--stage", "-z"), "utf-8")
