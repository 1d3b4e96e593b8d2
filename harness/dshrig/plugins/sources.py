"""What a PLUGIN argument names."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from dshrig.base.errors import InputError, Unavailable
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.javascript.packages import PACKAGE_NAME, is_file
from dshrig.plugins.outputs import missing_outputs
from dshrig.plugins.plugin import Unprepared
from dshrig.plugins.presets import is_preset
from dshrig.plugins.recognise import is_plugin, may_be_plugin, plugins_inside, plugins_of, require_plugin
from dshrig.plugins.repository import SHORTHAND, check_out, parse_repository
from dshrig.plugins.workspace import matches
from dshrig.tools.toolchain import without_credentials

_NPM_SPEC = re.compile(rf"{PACKAGE_NAME.pattern}(@[\w.~^<>=*|+ -]+)?", re.ASCII)
_ALIAS = re.compile(rf"{PACKAGE_NAME.pattern}@(?=(npm|file|link|github|gitlab|bitbucket|git[+\w]*|https?):)")
_ON_DISK = re.compile(r"(file|link):")
_URL = re.compile(r"https?://\S+")
_TARBALLS = (".tgz", ".tar.gz", ".tar")
_SAMPLE = "sample:"


@dataclass(frozen=True)
class Refused(Unprepared):
    """Unprepared through a fault in what the user named."""


@dataclass(frozen=True)
class Source:
    # A `git` source is a folder in the cache.
    kind: Literal["directory", "tarball", "npm", "url", "git", "preset", "absent"]
    # As the user wrote it, less any credentials.
    label: str
    # An absolute path, the npm spec or the URL.
    location: str
    # The repository, or the folder that was searched, in which it was found.
    top: Path | None = None
    # Why it is absent.
    problem: Unprepared | None = None

    @property
    def is_folder(self) -> bool:
        return self.kind in ("directory", "git")


def locate_all(arguments: Iterable[str]) -> list[Source]:
    """Each plugin once, however many ways it was named. One that cannot be had is `absent`."""
    sources = []
    for argument in arguments:
        try:
            sources += _expand(argument)
        except (InputError, Unavailable) as error:
            sources.append(_absent(without_credentials(argument), error))
    refuse_if_all_are([source.problem for source in sources])
    return list({source.location: source for source in sources}.values())


def locate(argument: str) -> Source:
    """For the commands that take one plugin."""
    first, *others = locate_all([argument])
    if others:
        labels = ", ".join(source.label for source in (first, *others))
        raise InputError(f"{without_credentials(argument)} holds several plugins. Name one: {labels}.")
    if first.problem:
        raise Unavailable(first.problem.reason)
    return first


def remote(spec: str) -> Source | None:
    """A git repository, which is checked out now, or the URL of a tarball."""
    label = without_credentials(spec)
    if repository := parse_repository(spec):
        root, folder = check_out(repository, label)
        return Source("git", label, str(folder), root)
    return Source("url", label, spec) if _URL.fullmatch(spec) else None


def unprepared(name: str, version: str, error: InputError | Unavailable) -> Unprepared:
    return (Refused if isinstance(error, InputError) else Unprepared)(name, version, str(error))


def refuse_if_all_are(outcomes: Iterable[object]) -> None:
    """Bad input ends a run only where it leaves nothing to report on."""
    listed = list(outcomes)
    refused = [one for one in listed if isinstance(one, Refused)]
    if refused and len(refused) == len(listed):
        raise InputError(refused[0].reason)


def user_path(text: str) -> Path:
    """Unlike `Path.expanduser`, leaves `~name` alone where there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def written_path(argument: str) -> str:
    """Without `file:` or `link:`."""
    if argument.startswith("file://"):
        return url2pathname(urlsplit(argument).path)
    return argument[5:] if _ON_DISK.match(argument) else argument


def is_glob(argument: str) -> bool:
    is_other = _NPM_SPEC.fullmatch(argument) or re.match(
        r"[^/\\]{2,}:|[^/]+/[^/]+#|@[^/]+/[^/]+@.*:", argument
    )
    return not is_other and bool(re.search(r"[*?\[{]", argument))


def check_identity(manifest: Manifest, label: object) -> None:
    if not PACKAGE_NAME.fullmatch(manifest.name) or not manifest.version:
        raise InputError(f'The package.json of {label} needs a valid "name" and a "version". Add them.')


def _absent(label: str, error: InputError | Unavailable) -> Source:
    return Source("absent", label, label, problem=unprepared(label, "", error))


def _expand(argument: str) -> list[Source]:
    if argument.startswith(_SAMPLE):
        return [Source("directory", argument, str(_sample(argument.removeprefix(_SAMPLE))))]
    spec = argument[alias.end() :] if (alias := _ALIAS.match(argument)) else argument
    written = written_path(spec)
    path = user_path(written)
    if path.name == "package.json":
        path = path.parent
    if written and os.path.isdir(path):  # noqa: PTH112
        return _plugins_in(Source("directory", argument, str(path.resolve())), path)
    if is_file(path):
        return [Source("tarball", argument, str(path.resolve()))]
    if is_glob(written):
        return _matching(user_path(written), argument)
    is_path = written != spec or (spec.lower().endswith(_TARBALLS) and ":" not in spec)
    if not is_path and _NPM_SPEC.fullmatch(name := spec.removeprefix("npm:")):
        return [Source("npm", argument, name)]
    # `packages/typo` is a path where there is a folder `packages`.
    is_short = bool(SHORTHAND.fullmatch(spec))
    try:
        source = None if is_path or (is_short and os.path.isdir(spec.split("/")[0])) else remote(spec)  # noqa: PTH112
    except Unavailable as error:
        if is_short:
            raise InputError(f"{spec} is no folder here, and GitHub does not give it: {error}") from error
        raise Unavailable(f"It could not be fetched: {error} Check the address and the network.") from error
    if source is None:
        shown = without_credentials(argument)
        raise InputError(f"{shown!r} is no folder, tarball, npm package or git repository. Check the path.")
    return _plugins_in(source, Path(source.location)) if source.is_folder else [source]


def _matching(pattern: Path, argument: str) -> list[Source]:
    """A glob may well match libraries and other files too."""
    sources = []
    for path in matches(str(pattern), Path.cwd()):
        path = path.parent if path.name == "package.json" else path
        label = f"./{path.relative_to(Path.cwd()).as_posix()}" if Path.cwd() in path.parents else str(path)
        if may_be_plugin(path) or is_preset(path):
            sources.append(_checked(Source("directory", label, str(path))))
        elif is_file(path) and path.name.lower().endswith(_TARBALLS):
            sources.append(Source("tarball", label, str(path)))
    if not sources:
        raise InputError(f"{argument!r} matches no plugin. Check the pattern.")
    return _without_namesakes(sources)


def _plugins_in(source: Source, typed: Path) -> list[Source]:
    """The folder itself if it is a plugin, else those that it holds."""
    folder, sources = Path(source.location), []
    whole = _checked(source)
    is_holder = whole.problem and not may_be_plugin(folder)
    for found in (plugins_of(folder) or plugins_inside(folder, is_preset)) if is_holder else ():
        if source.kind == "git" and source.top:
            address, _, fragment = source.label.partition("#")
            parts = [part for part in fragment.split("&") if part and not part.startswith("path:")]
            label = f"{address}#{'&'.join([*parts, f'path:/{found.relative_to(source.top).as_posix()}'])}"
        else:
            # A path must not read as a repository's name.
            label = (typed / found.relative_to(folder)).as_posix()
            label = label if typed.anchor or label.startswith("../") else f"./{label}"
        sources.append(_checked(replace(source, label=label, location=str(found), top=source.top or folder)))
    return _without_namesakes(sources) or [whole]


def _without_namesakes(sources: list[Source]) -> list[Source]:
    """The user did not choose these, so a name that two have is no reason to end the run."""
    firsts: dict[str, Source] = {}
    settled = []
    for source in sources:
        name = read_manifest(Path(source.location)).name if source.is_folder else source.location
        first = firsts.setdefault(name, source)
        clash = InputError(f"{first.label} is named {name} too. A profile holds only one: gate them apart.")
        settled.append(source if first is source else _absent(source.label, clash))
    return settled


def _checked(source: Source) -> Source:
    folder = Path(source.location)
    if is_preset(folder) and not is_plugin(folder):
        return replace(source, kind="preset")
    label = source.label if source.kind == "git" else source.location
    try:
        manifest = read_manifest(folder) if is_file(folder / "package.json") else None
        if manifest and manifest.get("dsh", "profile") is None:
            check_identity(manifest, label)
        # Until it is built, a plugin may look like none.
        if not (manifest and missing_outputs(folder, manifest)) or (
            not is_plugin(folder) and plugins_of(folder)
        ):
            require_plugin(folder, label)
    except InputError as error:
        return _absent(source.label, error)
    return source


def _sample(name: str) -> Path:
    from dshrig_fixtures.samples import sample, sample_names

    if name not in sample_names():
        raise InputError(f"There is no sample {name!r}. Choose one of: {', '.join(sample_names())}.")
    return sample(name)
