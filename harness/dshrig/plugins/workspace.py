"""The workspace that a package belongs to, and the package's manifest as pnpm would publish it."""

import glob
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import nodesemver
import yaml

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.inputs.user_files import read_text
from dshrig.javascript.packages import PACKAGE_NAME, is_file

WORKSPACE_FILE = "pnpm-workspace.yaml"
RUNTIME = ("dependencies", "optionalDependencies")
_PUBLISHED_FIELDS = ("bin", "browser", "engines", "exports", "imports", "main", "module", "type", "os", "cpu")
_SIBLING = re.compile(rf"workspace:(?:(?P<name>{PACKAGE_NAME.pattern})@)?(?P<range>.*)", re.ASCII | re.DOTALL)
_PATH = re.compile(r"(?:file:|link:|(?:workspace:)?(?=\.\.?(?:/|$)))(.+)")
_LEAVES = re.compile(r"(^!?|[{,])[/\\]|\.\.|:")
_BRACES = re.compile(r"\{([^{}]*)\}")


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dependencies(manifest: Manifest, *sections: str) -> dict[str, str]:
    """The last section to name a package wins."""
    pairs = (pair for section in sections for pair in table(manifest.get(section)).items())
    return {name: spec for name, spec in pairs if isinstance(spec, str) and PACKAGE_NAME.fullmatch(name)}


def parse_yaml(text: str, where: Path) -> dict[str, Any]:
    """Every scalar stays text, or the range 1.10 would become 1.1."""
    try:
        return table(yaml.load(text, yaml.CBaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{where}:{mark.line + 1}" if mark else where
        raise InputError(f"{place}: This is not valid YAML. Repair the file.") from error


@dataclass(frozen=True, eq=False)
class Workspace:
    """A package that belongs to none is in a workspace with no members."""

    root: Path
    patterns: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def folders(self) -> list[Path]:
        chosen: dict[Path, None] = {}
        for pattern in sorted(self.patterns, key=lambda one: one.startswith("!")):
            found = [path for path in matches(pattern.removeprefix("!"), self.root) if path.is_dir()]
            if pattern.startswith("!"):
                chosen = dict.fromkeys(folder for folder in chosen if folder not in found)
            else:
                chosen |= dict.fromkeys(found)
        return [one for one in chosen if one.is_relative_to(self.root) and is_file(one / "package.json")]

    @cached_property
    def members(self) -> dict[str, Path]:
        named = {}
        for folder in (self.root, *self.folders) if self.patterns else ():
            try:
                named[read_manifest(folder).name] = folder
            except InputError:
                continue
        return named

    def uncatalogued(self, name: str, spec: str) -> str:
        if not spec.startswith("catalog:"):
            return spec
        catalog = spec.removeprefix("catalog:").strip() or "default"
        catalogs = {"default": self.settings.get("catalog")} | table(self.settings.get("catalogs"))
        if not isinstance(found := table(catalogs.get(catalog)).get(name), str):
            raise InputError(f'The catalog "{catalog}" of {WORKSPACE_FILE} lacks {name}. Add it there.')
        return found

    def local(self, package: Path, name: str, spec: str) -> Path | None:
        """The folder or tarball that a dependency of `package` means, if it is on this disk."""
        spec = self.uncatalogued(name, spec)
        if path := _PATH.fullmatch(spec):
            return (package / path[1]).resolve()
        if sibling := _SIBLING.fullmatch(spec):
            if (name := sibling["name"] or name) not in self.members:
                raise InputError(
                    f"{name} is wanted as {spec}, and no workspace around {package.name} has it. "
                    "Name the plugin where it lies in its workspace."
                )
            return self.members[name]
        # npm and Yarn link a member by its plain range.
        member = self.members.get(name)
        fits = member and (spec == "*" or nodesemver.satisfies(read_manifest(member).version, spec, True))
        return member if fits else None

    def published(self, package: Path, manifest: Manifest) -> Manifest:
        """The very same object where publishing changes nothing."""
        fields = dict(with_publish_config(manifest).fields)
        for section in (*RUNTIME, "peerDependencies"):
            for name, spec in dependencies(manifest, section).items():
                fields[section] = fields[section] | {name: self._published_spec(package, name, spec)}
        if fields == manifest.fields:
            return manifest
        return Manifest(fields, json.dumps(fields, indent=2, ensure_ascii=False) + "\n", has_bom=False)

    def _published_spec(self, package: Path, name: str, spec: str) -> str:
        spec = self.uncatalogued(name, spec)
        sibling = _SIBLING.fullmatch(spec)
        # A peer may be of DSH's own workspace, and is then the host's to judge.
        is_known = sibling and (_PATH.fullmatch(spec) or (sibling["name"] or name) in self.members)
        if not (sibling and is_known) or not (folder := self.local(package, name, spec)):
            return spec
        other, wanted = read_manifest(folder), sibling["range"]
        if wanted in ("", "*", "^", "~") or _PATH.fullmatch(spec):
            wanted = (wanted if wanted in ("^", "~") else "") + (other.version or "0.0.0")
        return wanted if other.name == name else f"npm:{other.name}@{wanted}"


def with_publish_config(manifest: Manifest) -> Manifest:
    chosen = {
        key: one for key, one in table(manifest.get("publishConfig")).items() if key in _PUBLISHED_FIELDS
    }
    return Manifest(manifest.fields | chosen, manifest.text, manifest.has_bom)


def workspace_at(folder: Path) -> Workspace:
    file = folder / WORKSPACE_FILE
    settings = parse_yaml(read_text(file, errors="replace"), file) if is_file(file) else {}
    if not settings.get("packages") and is_file(folder / "package.json"):
        declared = read_manifest(folder).get("workspaces")
        settings = (declared if isinstance(declared, dict) else {"packages": declared}) | settings
    patterns = settings.get("packages")
    listed = patterns if isinstance(patterns, list) else []
    inside = (one for one in listed if isinstance(one, str) and not _LEAVES.search(one))
    return Workspace(folder, tuple(inside), settings)


def workspace_of(package: Path, top: Path | None, known: dict[Path, Workspace]) -> Workspace:
    """`top` is as high as a fetched repository goes. `known` spares listing the members for each plugin."""
    for folder in (package, *package.parents):
        try:
            if folder not in known:
                known[folder] = workspace_at(folder)
        except InputError:
            # A stray package.json above is no concern of this package's.
            if folder == package or is_file(folder / WORKSPACE_FILE):
                raise
            continue
        found = known[folder]
        if package in found.folders or (
            folder == package and (found.patterns or found.settings.get("catalog"))
        ):
            return found
        if folder == top or (folder / ".git").exists():
            # A build in a subfolder may well read the repository's shared files.
            if top or is_file(folder / "package.json"):
                return Workspace(folder, (), known[package].settings)
            break
    return known[package]


def matches(pattern: str, folder: Path) -> list[Path]:
    """What a glob names, outside any node_modules that it does not spell out."""
    if braces := _BRACES.search(pattern):
        head, tail = pattern[: braces.start()], pattern[braces.end() :]
        return [path for one in braces[1].split(",") for path in matches(head + one + tail, folder)]
    found = [folder]
    for part in Path(pattern).parts:
        if part == "**":
            for parent in found:
                found += [one for one in _named("*", parent) if one.is_dir() and not one.is_symlink()]
        else:
            found = [path for parent in found for path in _named(part, parent)]
    return sorted({path.resolve() for path in found})


def _named(part: str, parent: Path) -> list[Path]:
    if (parent / part).exists():
        return [parent / part]
    return [parent / name for name in glob.glob(part, root_dir=parent) if name != "node_modules"]  # noqa: PTH207
