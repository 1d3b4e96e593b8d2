"""A plugin under test, installed and ready to be copied into a trial."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.inputs.user_files import read_bytes
from dshrig.javascript.packages import is_file
from dshrig.plugins.patch import PatchError, PatchPastLimit, PatchRow, parse_patch, patch_rows
from dshrig.plugins.secrets import credentials_in

# The DSH home, as a path under a profile.
HOME = "../../"
PRESETS = f"{HOME}.agent-presets/"

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class PackageCopy:
    name: str
    version: str
    source: Path


@dataclass(frozen=True)
class PatchProblem:
    file: str
    # None where the file is not there at all.
    problem: str | None = None
    line: int | None = None


@dataclass(frozen=True, kw_only=True)
class HomeShare:
    """What a user's DSH home holds for one plugin, and goes into each trial with it."""

    # Entries of the home's own patch.
    patch: str = ""
    # Its sections of settings.yaml, as YAML.
    sections: dict[str, str] = field(default_factory=dict)
    # Files to write in place of their copies, which hold credentials.
    texts: dict[str, str] = field(default_factory=dict)
    # By `name@version`, the hosts whose version gate is to let it through.
    exemptions: dict[str, list[str]] = field(default_factory=dict)
    # The presets that its settings name, or the plugins that it names as a preset.
    needs: frozenset[str] = frozenset()
    # Stored conversations to reopen. Only a boot of their own gets them.
    # Each has the time of its last change as it was read once, since a running DSH goes on writing.
    conversations: dict[Path, int] = field(default_factory=dict)


# Compared by identity: two plugins are never the same one.
@dataclass(frozen=True, eq=False, kw_only=True)
class Plugin:
    name: str
    version: str = ""
    # None for a preset, and for the rest of a profile: these are judged like plugins, but are no packages.
    manifest: Manifest | None = None
    # Its id, if it is an agent preset in a folder.
    preset: str = ""
    home: HomeShare = field(default_factory=HomeShare)
    # The packages to copy, by their path under the profile: the plugin itself and all that it depends on.
    packages: dict[str, PackageCopy] = field(default_factory=dict)
    # Single modules to copy, by their path under the profile.
    files: dict[str, Path] = field(default_factory=dict)
    # What it adds to the profile's list of bundles.
    bundles: tuple[str, ...] = ()
    # The rows of its own patch, then those of the overlay.
    rows: tuple[PatchRow, ...] = ()
    patch_problems: tuple[PatchProblem, ...] = ()
    # Entries for the profile's patch: the user's settings for this plugin, or a row to mount it with.
    overlay: str = ""
    # True where nothing would mount it for a user, so the overlay does.
    lacks_bundle: bool = False
    # The folder that it was packed from.
    source: Path | None = None
    # What no report may quote: the credentials in its patch and dshrig.toml, and every value of the profile.
    credentials: frozenset[str] = field(default=frozenset(), repr=False)
    settings: frozenset[str] = field(default=frozenset(), repr=False)

    def omits(self, file: str) -> bool:
        """For a file that the package lacks: whether packing left it behind."""
        return self.source is not None and is_file(self.source / file)

    @property
    def folder(self) -> str:
        """The prefix of its own files under the profile."""
        if self.preset:
            return f"{PRESETS}{self.preset}/"
        return f"node_modules/{self.name}/" if self.manifest else ""

    @property
    def installed_at(self) -> Path | None:
        """The folder that trials copy its own package from."""
        own = self.packages.get(self.folder.rstrip("/"))
        return own.source if own else None

    @property
    def has_browser_half(self) -> bool:
        return bool(self.manifest and self.manifest.get("dsh", "client"))

    @property
    def inserted_ids(self) -> set[str]:
        return {row.id for row in self.rows if row.inserted and row.id}

    def own_file(self, path: str) -> str | None:
        """A path under the profile as a path within this plugin, if it is one of its own files."""
        rest = path.removeprefix(self.folder)
        return rest if path.startswith(self.folder) and not rest.startswith("node_modules/") else None

    def manifest_line(self, *keys: str) -> int | None:
        """The line of package.json that has the last of these keys, each found after the one before."""
        text, position = self.manifest.text if self.manifest else "", 0
        for key in keys:
            position = text.find(f'"{key}"', position)
            if position < 0:
                return None
        return text.count("\n", 0, position) + 1


@dataclass(frozen=True)
class Unprepared:
    """A plugin that could not be made ready, through no fault that dshrig can prove."""

    name: str
    version: str
    reason: str


def per_plugin(read: Callable[[Plugin], _Value]) -> Callable[[Plugin], _Value]:
    """Remembers for as long as the plugin is in use, which in a catalogue is one batch."""
    known: WeakKeyDictionary[Plugin, _Value] = WeakKeyDictionary()

    @wraps(read)
    def remembered(plugin: Plugin) -> _Value:
        if plugin not in known:
            known[plugin] = read(plugin)
        return known[plugin]

    return remembered


def read_plugin(name: str, packages: dict[str, PackageCopy], source: Path | None = None) -> Plugin:
    directory = packages[f"node_modules/{name}"].source
    manifest = read_manifest(directory)
    declared = manifest.get("dsh", "bundle", "patch")
    files = [str(file) for file in (declared if isinstance(declared, list) else [declared]) if file]
    rows: list[PatchRow] = []
    problems = []
    credentials: set[str] = set()
    for file in (Path(file).as_posix() for file in files):
        path = directory / file
        if not is_file(path) or not path.resolve().is_relative_to(directory.resolve()):
            problems.append(PatchProblem(file))
            continue
        try:
            entries = parse_patch(read_bytes(path))
            rows += patch_rows(entries, file)
            credentials |= credentials_in(entries)
        except PatchPastLimit as error:
            raise InputError(f"{name}: {file} {error}. Simplify it.") from error
        except PatchError as error:
            problems.append(PatchProblem(file, str(error), error.line))
        except InputError as error:
            raise InputError(f"{name}: {error}".replace(str(path), file)) from error
    return Plugin(
        name=name,
        version=manifest.version,
        manifest=manifest,
        packages=packages,
        bundles=(name,) if files else (),
        rows=tuple(rows),
        patch_problems=tuple(problems),
        source=source,
        credentials=frozenset(credentials),
    )
