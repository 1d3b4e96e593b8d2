"""What a trial boots, and the throwaway home that it is written to."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dshrig.base.long_paths import unlimited
from dshrig.hosts.host import Host
from dshrig.javascript.packages import split_specifier
from dshrig.plugins.patch import PATCH_FILE
from dshrig.plugins.plugin import HOME, Plugin
from dshrig.plugins.secrets import is_secret_file
from dshrig.plugins.user_home import SETTINGS_FILE, files_of_conversation
from dshrig.process.environment import throwaway_environment
from dshrig.tools import toolchain
from dshrig.trial.app import APPS, WEB, App
from dshrig.trial.observation import Skip
from dshrig.trial.stage import Stage
from dshrig.trial.workspace import create_workspace

# In the home, where no host looks for them.
WAITING_CONVERSATIONS = "dshrig-conversations"
# With no key at all, some hosts offer no models, and a plugin that builds on them would seem to have broken.
PLACEHOLDER_KEY = {"DEEPSEEK_API_KEY": "dshrig-placeholder"}


def placeholder(variable: str) -> str:
    is_address = variable.endswith(("URL", "URI", "ENDPOINT"))
    return "https://dshrig-placeholder.invalid" if is_address else "dshrig-placeholder"


def node_for_host() -> list[str]:
    """Nearly all that a boot allocates stays alive, and a small young generation would copy it repeatedly."""
    return [str(toolchain.node()), "--min-semi-space-size=32"]


@dataclass(frozen=True, kw_only=True)
class Setup:
    host: Host
    app: App = WEB
    plugins: tuple[Plugin, ...] = ()
    # Rows of the host that fail with no plugin present.
    disabled_rows: tuple[str, ...] = ()
    # `name@version` of what is let through the host's version gate.
    exemptions: frozenset[str] = frozenset()
    # Plugins whose slow timers are waited for.
    patient_with: tuple[Plugin, ...] = ()
    # Folders that plugin code must not see, besides the user's home.
    hidden: tuple[Path, ...] = ()
    stages: tuple[Stage, ...] = ()
    # Plugins' names, each with a variable that gets a made-up value where the user would set a real one.
    placeholders: frozenset[tuple[str, str]] = frozenset()
    # Folders of stored conversations, for the stage that reopens them.
    conversations: tuple[Path, ...] = ()
    sandbox: bool = True
    stall_seconds: float

    def turns_away(self, skip: Skip) -> list[Plugin]:
        """The plugins that the version gate has refused with this, and that an exemption would let in."""
        is_new = skip.incompatible is not None and skip.incompatible not in self.exemptions
        return [plugin for plugin in self.plugins if is_new and skip.hits(plugin)]

    @property
    def shares_a_package(self) -> bool:
        """Whether two plugins mount one package, so that an exemption for one also lets the other in."""
        mounted = [
            {*plugin.bundles, *(split_specifier(row.module)[0] for row in plugin.rows if row.module)}
            for plugin in self.plugins
        ]
        return sum(map(len, mounted)) > len(set().union(*mounted))


@dataclass(frozen=True)
class TrialHome:
    root: Path
    app: App = WEB

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def dsh_home(self) -> Path:
        return self.home / ".dsh"

    @property
    def profile(self) -> Path:
        """Plugins look for it under DSH's name for the app's profile. DSH keeps other names for itself."""
        return self.dsh_home / "profiles" / (self.app if self.app in APPS else WEB).name

    @property
    def arguments(self) -> list[str]:
        return ["--profile", self.profile.name, *self.app.arguments]

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def temp(self) -> Path:
        return self.root / "tmp"

    def create(self) -> None:
        for folder in (self.profile, self.work, self.temp):
            folder.mkdir(parents=True)
        create_workspace(self.work)

    def labels(self, host: Host) -> list[tuple[str, str]]:
        """What to put in place of the folders that differ from run to run, the deepest first."""
        folders = ((self.profile, "<profile>"), (self.root, "<trial>"), (host.root, "<host>"))
        return [(spelling, label) for folder, label in folders for spelling in (folder.as_uri(), str(folder))]

    def environment(self) -> dict[str, str]:
        return throwaway_environment(self.home, self.temp, toolchain.node().parent) | {
            "DSH_HOME": str(self.dsh_home),
            "DSH_TELEMETRY_DISABLED": "1",
            "NO_COLOR": "1",
        }


def write_profile(setup: Setup, profile: Path) -> None:
    packages = [plugin for plugin in setup.plugins if plugin.manifest]
    manifest = {
        "name": f"dsh-profile-{profile.name}",
        # Some hosts put it in model requests, which fail without one.
        "version": "0.0.0",
        "private": True,
        "dependencies": {plugin.name: plugin.version for plugin in packages},
        "dsh": {
            "profile": {"bundles": [*setup.app.bundles, *(name for p in setup.plugins for name in p.bundles)]}
        },
    }
    disabling = [f"- {json.dumps({'id': row, 'disabled': True})}\n" for row in setup.disabled_rows]
    patch = "".join([*(plugin.overlay for plugin in setup.plugins), *disabling])
    (profile / "package.json").write_text(json.dumps(manifest), "utf-8")
    (profile / PATCH_FILE).write_text(patch or "[]\n", "utf-8")
    _copy_code(setup.plugins, profile, {folder.resolve() for folder in setup.hidden})
    _write_home(setup, profile)


def _write_home(setup: Setup, profile: Path) -> None:
    shares = [plugin.home for plugin in setup.plugins]
    exemptions = {name: hosts for share in shares for name, hosts in share.exemptions.items()}
    exemptions |= {package: [setup.host.version] for package in setup.exemptions}
    sections = {name: text for share in shares for name, text in share.sections.items()}
    files = {
        "compatibility.json": json.dumps(exemptions) if exemptions else "",
        HOME + PATCH_FILE: "".join(share.patch for share in shares),
        HOME + SETTINGS_FILE: "".join(sections.values()),
    } | {place: text for share in shares for place, text in share.texts.items()}
    for place, text in files.items():
        if text:
            _located(profile, place).write_text(text, "utf-8")
    for folder in setup.conversations:
        waiting = _located(profile, f"{HOME}{WAITING_CONVERSATIONS}/{folder.parent.name}/{folder.name}")
        unlimited(waiting).mkdir(parents=True)
        for file in files_of_conversation(unlimited(folder)):
            shutil.copyfile(file, unlimited(waiting / file.name))


def _located(profile: Path, place: str) -> Path:
    return Path(os.path.normpath(profile / place))


def _copy_code(plugins: tuple[Plugin, ...], profile: Path, hidden: set[Path]) -> None:
    sources = {place: copy.source for plugin in plugins for place, copy in plugin.packages.items()}
    # Where one plugin depends on another, the copy under test is the one that counts.
    sources |= {plugin.folder.rstrip("/"): own for plugin in plugins if (own := plugin.installed_at)}
    for place, source in sources.items():
        _copy_folder(str(unlimited(source)), str(unlimited(profile / place)), _unwanted(source, hidden))
    for place, source in (item for plugin in plugins for item in plugin.files.items()):
        _located(profile, place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, _located(profile, place))


def _copy_folder(source: str, target: str, unwanted: set[str]) -> None:
    """Every trial copies thousands of small files, for which `copytree` and `Path` are too slow."""
    os.makedirs(target, exist_ok=True)  # noqa: PTH103
    for entry in _wanted_in(source, unwanted):
        copy = target + os.sep + entry.name
        if entry.is_dir(follow_symlinks=False):
            _copy_folder(entry.path, copy, unwanted)
        elif entry.is_symlink():
            shutil.copy2(entry, copy, follow_symlinks=False)
        else:
            _copy_file(entry, copy)
    shutil.copystat(source, target)


def _copy_file(entry: os.DirEntry[str], target: str) -> None:
    """With its mode and times, in half the system calls of `copy2`."""
    status = entry.stat()
    with open(entry, "rb", buffering=0) as source, open(target, "wb") as copy:  # noqa: PTH123
        shutil.copyfileobj(source, copy)
    os.chmod(target, status.st_mode)  # noqa: PTH101
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def files_of(plugin: Plugin) -> Iterator[tuple[str, Path]]:
    """All that a trial may get of it, by its path under the profile."""
    yield from plugin.files.items()
    for place, copy in plugin.packages.items():
        queue, unwanted = [(place, str(unlimited(copy.source)))], _unwanted(copy.source, set())
        for inside, folder in queue:
            with suppress(OSError):
                for entry in _wanted_in(folder, unwanted):
                    if entry.is_dir(follow_symlinks=False):
                        queue.append((f"{inside}/{entry.name}", entry.path))
                    else:
                        yield f"{inside}/{entry.name}", Path(entry)


def _unwanted(package: Path, hidden: set[Path]) -> set[str]:
    # The package's own dependencies are copied one by one, which leaves out its development tools.
    # A linked folder may also hold the user's DSH home.
    return {os.path.normcase(unlimited(path)) for path in (package / "node_modules", *hidden)}


def _wanted_in(folder: str, unwanted: set[str]) -> list[os.DirEntry[str]]:
    """Without secrets, and without the socket or pipe of a running tool."""
    with os.scandir(folder) as entries:
        return [
            entry
            for entry in entries
            if not (is_secret_file(entry.name) or os.path.normcase(entry.path) in unwanted)
            and (_is_plain(entry) or not (Path(entry).is_socket() or Path(entry).is_fifo()))
        ]


def _is_plain(entry: os.DirEntry[str]) -> bool:
    """The listing tells this, with no further call to the system."""
    return entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False)
