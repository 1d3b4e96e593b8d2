"""Read a user's existing profile as plugins to judge. Nothing in it is ever written."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.request import url2pathname

import yaml

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import read_manifest
from dshrig.inputs.user_files import read_bytes
from dshrig.javascript.graph import ModuleGraph
from dshrig.javascript.packages import HOST_SCOPE, PACKAGE_NAME, is_file, split_specifier
from dshrig.plugins.closure import closure, keep_versions_apart
from dshrig.plugins.patch import (
    PATCH_FILE,
    PatchError,
    PatchRow,
    fields,
    listed_in,
    parse_patch,
    patch_rows,
    split_inserts,
    write_patch,
)
from dshrig.plugins.plugin import HOME, HomeShare, Plugin, Unprepared, read_plugin
from dshrig.plugins.secrets import is_secret_file, redact, values_of
from dshrig.plugins.sources import user_path
from dshrig.plugins.user_home import UserHome, read_exemptions, read_home

_APP_BUNDLES = ("/dsh-base", "/dsh-headless", "/dsh-sdk-minimal", "-app")


@dataclass(frozen=True)
class _Entry:
    node: yaml.MappingNode
    rows: list[PatchRow]
    is_homes: bool

    @property
    def is_grouped(self) -> bool:
        """A group, or a row put into one, only works beside the other entries, so it stays with them."""
        return len(self.rows) > 1


@dataclass(frozen=True)
class UserProfile:
    directory: Path
    plugins: list[Plugin | Unprepared]
    notes: list[str]
    # The bundles that make it the app that it is.
    app: tuple[str, ...]


def dsh_home() -> Path:
    chosen = os.environ.get("DSH_HOME", "")
    return user_path(chosen if chosen.strip() else "~/.dsh")


def is_profile(folder: Path) -> bool:
    return is_file(folder / "package.json") and read_manifest(folder).get("dsh", "profile") is not None


def home_of(profile: Path) -> Path | None:
    return profile.parent.parent if profile.parent.name == "profiles" else None


def find_profile(name_or_folder: str) -> Path:
    named = dsh_home() / "profiles" / name_or_folder
    for folder in (user_path(name_or_folder), named):
        if is_profile(folder):
            # A profile may be a link, and its home is where the link lies.
            listed = (one for one in dsh_home().glob("profiles/*") if one.resolve() == folder.resolve())
            known = (Path(os.path.abspath(one)) for one in (folder, *listed))  # noqa: PTH100
            return next((one for one in known if home_of(one)), folder.resolve())
    raise InputError(
        f"There is no DSH profile at {name_or_folder} or {named}. "
        'Name a folder whose package.json has "dsh.profile", or set DSH_HOME.'
    )


def read_profile(directory: Path, replacements: list[Plugin]) -> UserProfile:
    """`replacements` take the place of installed plugins of the same name, or join them."""
    manifest = read_manifest(directory)
    bundles = manifest.get("dsh", "profile", "bundles") or []
    if not isinstance(bundles, list) or not all(
        isinstance(name, str) and PACKAGE_NAME.fullmatch(name) for name in bundles
    ):
        raise InputError(f'"dsh.profile.bundles" in {directory} must list package names. Repair the file.')
    dependencies = [name for name in manifest.names("dependencies") if PACKAGE_NAME.fullmatch(name)]
    entries, redacted = _read_patches(directory)
    settings = values_of([entry.node for entry in entries])
    mounted = {name for name in dependencies if any(_mounts(entry, name) for entry in entries)}
    grouped = {name for name in mounted if any(e.is_grouped and _mounts(e, name) for e in entries)}
    host_bundles = [name for name in bundles if name.startswith(HOST_SCOPE) and name not in dependencies]
    host_bundles = [name for name in host_bundles if name.endswith(_APP_BUNDLES) or not _has(directory, name)]
    names = [name for name in dict.fromkeys([*bundles, *dependencies]) if name not in host_bundles]
    given = {plugin.name: plugin for plugin in replacements}

    plugins: list[Plugin | Unprepared] = []
    separate = {*bundles, *(name for name in mounted if name not in grouped or not _has(directory, name))}
    for name in dict.fromkeys([*(name for name in names if name in separate), *given]):
        if name not in given and not _has(directory, name):
            reason = f"It is listed but not installed. Run `dsh plugin --profile {directory.name} install`."
            plugins.append(Unprepared(name, "", reason))
            _drop(entries, [entry for entry in entries if _mounts(entry, name)])
            continue
        plugin = given.get(name) or read_plugin(name, closure(name, directory))
        if name in bundles:
            plugin = plugin if plugin.bundles or name in given else replace(plugin, lacks_bundle=True)
        elif name in mounted:
            plugin = replace(plugin, bundles=(), rows=(), patch_problems=(), overlay="", lacks_bundle=False)
        plugins.append(_with_its_entries(plugin, entries))

    plugins += _leave_out_foreign_modules(directory, entries)
    libraries = [name for name in names if _has(directory, name) and all(name != p.name for p in plugins)]
    libraries += [name for name in names if name in grouped and name in separate and _has(directory, name)]
    app = tuple(name for name in host_bundles if name.endswith(_APP_BUNDLES))
    extra_bundles = tuple(name for name in host_bundles if name not in app)
    folder, is_web = home_of(directory), not app or app[-1].endswith("/dsh-web-app")
    home = read_home(folder, directory, with_presets=is_web) if folder else UserHome()
    plugins += [preset for preset in home.presets if preset.name not in given]
    if entries or libraries or extra_bundles or home.sections or home.conversations:
        plugins.append(_own_part(directory, entries, libraries, extra_bundles))
    exemptions, notes = read_exemptions(directory)
    if masked := redacted + home.masked:
        notes.append(f"Values in the home's files that may be credentials were masked: {masked}.")
    private = settings | home.values
    plugins = [
        replace(home.shared_with(one, exemptions, settings), settings=private)
        if isinstance(one, Plugin)
        else one
        for one in plugins
    ]
    return UserProfile(directory, keep_versions_apart(plugins), [*notes, *home.notes], app)


def _has(directory: Path, name: str) -> bool:
    return (directory / "node_modules" / name / "package.json").is_file()


def _read_patches(directory: Path) -> tuple[list[_Entry], int]:
    files = {f"profiles/{directory.name}/{PATCH_FILE}": directory / PATCH_FILE}
    if home := home_of(directory):
        files[f"$DSH_HOME/{PATCH_FILE}"] = home / PATCH_FILE
    entries, redacted = [], 0
    for label, path in files.items():
        try:
            nodes = parse_patch(read_bytes(path)) if path.is_file() else []
            # Refuses a patch past the limit as a whole, before its parts are read one by one.
            patch_rows(nodes, label)
            parts = [part for node in nodes for part in split_inserts(node)]
            stay = [_place_modules(part, directory, path.parent) for part in parts]
            redacted += redact(parts)
            entries += [
                _Entry(part, patch_rows([part], label), stays)
                for part, stays in zip(parts, stay, strict=True)
            ]
        except PatchError as error:
            place = f"{path}:{error.line}" if error.line else path
            raise InputError(f"{place} {error}. Repair the file.") from error
    return entries, redacted


def _place_modules(entry: yaml.MappingNode, directory: Path, base: Path) -> bool:
    """Names each module as a trial has it, and tells whether the entry must stay in the home's patch.

    Hosts differ in whether a relative path there starts from the home or from the profile.
    """
    rows = [*listed_in(fields(entry).get("insert"))]
    for row in rows:
        rows += listed_in(fields(row).get("config")) if "group" in fields(row) else []
    names = [name for row in rows if isinstance(name := fields(row).get("name"), yaml.ScalarNode)]
    if base != directory and any(name.value.startswith(("./", "../")) for name in names):
        return True
    for name in names:
        if (path := _module_path(name.value, directory)) and (place := _place_of(path, directory)):
            name.value = place if place.startswith(HOME) else f"./{place}"
    return False


def _place_of(path: Path, directory: Path) -> str | None:
    """Its path under the profile, if it lies there or in the home."""
    home = home_of(directory)
    roots = {directory: "", directory.resolve(): "", **({home: HOME, home.resolve(): HOME} if home else {})}
    inside = (
        prefix + path.relative_to(root).as_posix()
        for root, prefix in roots.items()
        if path.is_relative_to(root)
    )
    return next(inside, None)


def _module_path(module: str, directory: Path) -> Path | None:
    """None for a package."""
    if module.startswith("file:"):
        module = url2pathname(module.removeprefix("file:").removeprefix("//"))
    is_path = module.startswith(("./", "../")) or Path(module).is_absolute()
    return Path(os.path.normpath(directory / module)) if is_path else None


def _mounts(entry: _Entry, package: str) -> bool:
    return any(row.inserted and split_specifier(row.module or "")[0] == package for row in entry.rows)


def _drop(entries: list[_Entry], dropped: list[_Entry]) -> None:
    """Also drops the settings for their rows, which would otherwise be blamed for addressing nothing."""
    ids = {row.id for entry in dropped for row in entry.rows if row.inserted and row.id}
    entries[:] = [
        entry for entry in entries if entry not in dropped and not any(row.id in ids for row in entry.rows)
    ]


def _with_its_entries(plugin: Plugin, entries: list[_Entry]) -> Plugin:
    """Moves the entries that mount or configure the plugin out of `entries`, to travel with it."""
    for entry in list(entries):
        configures = any(not row.inserted and row.id in plugin.inserted_ids for row in entry.rows)
        if configures or (_mounts(entry, plugin.name) and not entry.is_grouped):
            entries.remove(entry)
            overlay = plugin.overlay + write_patch([entry.node])
            plugin = replace(plugin, rows=(*plugin.rows, *entry.rows), overlay=overlay)
    return plugin


def _modules(entry: _Entry, directory: Path) -> Iterator[tuple[str, list[Path]]]:
    """Each module that is a file, with all the places where a host may look for it."""
    bases = [directory.parent.parent, directory] if entry.is_homes else [directory]
    for module in (row.module for row in entry.rows if row.inserted and row.module):
        if paths := [path for base in bases if (path := _module_path(module, base))]:
            yield module, paths


def _leave_out_foreign_modules(directory: Path, entries: list[_Entry]) -> list[Unprepared]:
    left_out = []
    for entry in list(entries):
        for module, paths in _modules(entry, directory):
            if not _place_of(paths[0], directory):
                reason = "It lies outside the DSH home, so it was not copied. Gate its package instead."
                left_out.append(Unprepared(module, "", reason))
                _drop(entries, [entry])
                break
    return left_out


def _own_part(
    directory: Path, entries: list[_Entry], libraries: list[str], bundles: tuple[str, ...]
) -> Plugin:
    files: dict[str, Path] = {}
    for module in (path for entry in entries for _, paths in _modules(entry, directory) for path in paths):
        root = directory if module.is_relative_to(directory) else directory.parent.parent
        imported = ModuleGraph(root.resolve(), {}).walk(module.resolve()) if is_file(module) else ()
        for file in filter(is_file, (module, *(one for _, _, one in imported if isinstance(one, Path)))):
            place = _place_of(file, directory)
            if place and not place.startswith("node_modules/") and not is_secret_file(file.name):
                files[place] = file
    return Plugin(
        name=f"profile {directory.name}",
        packages={place: copy for name in libraries for place, copy in closure(name, directory).items()},
        files=files,
        bundles=bundles,
        rows=tuple(row for entry in entries for row in entry.rows),
        overlay=write_patch([entry.node for entry in entries if not entry.is_homes]),
        home=HomeShare(patch=write_patch([entry.node for entry in entries if entry.is_homes])),
    )
