"""Install what a checkout's build needs.

pnpm runs with the user's credentials here, so it sees only manifests and settings that are written for it.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from dshrig.base.errors import InputError, Unavailable
from dshrig.inputs.manifest import read_manifest
from dshrig.inputs.user_files import parse_json, read_text
from dshrig.javascript.packages import HOST_SCOPE
from dshrig.plugins.pnpm import pnpm_install
from dshrig.plugins.workspace import RUNTIME, WORKSPACE_FILE, Workspace, dependencies, parse_yaml, table
from dshrig.tools import toolchain

SECTIONS = ("peerDependencies", *RUNTIME, "devDependencies")
_FROM_REGISTRY = re.compile(
    r"(npm:(@[\w.~-]+/)?[\w.~-]+@?)?(?!\.)[\w.~^<>=*|+ -]*(?<!\.tgz)(?<!\.tar)(?<!\.gz)"
)
_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]*")
_MAX_LOCK_BYTES = 64 * 2**20
_ROT = "NO_MATCHING_VERSION|NO_VERSIONS|FETCH_40[34]|EXOTIC_SUBDEP"


def install_for_build(
    workspace: Workspace, packages: list[Path], copy: Path, registries: Mapping[str, str]
) -> set[str]:
    """Into `copy`, which stands for the workspace's root. Gives the names of what could not be had."""
    choices = {package: dict(_choices(workspace, package, copy)) for package in packages}
    places = {package: copy / package.relative_to(workspace.root) for package in packages}
    files = {copy / WORKSPACE_FILE, *(place / "package.json" for place in (copy, *places.values()))}
    originals = {file: file.read_bytes() for file in files if file.is_file()}
    for file in originals:
        file.unlink()

    def attempt(*, is_strict: bool) -> CompletedProcess[str]:
        """pnpm stops at the first dependency that it cannot have, but skips all such optional ones."""
        for package, place in places.items():
            manifest = read_manifest(package)
            fields = {key: manifest.get(key) for key in ("name", "version", "bin") if manifest.get(key)}
            wanted = {name: specs[0] for name, specs in choices[package].items() if specs}
            fields["dependencies" if is_strict else "optionalDependencies"] = wanted
            (place / "package.json").write_text(json.dumps(fields), "utf-8")
        settings = {
            "packages": [place.relative_to(copy).as_posix() for place in places.values()],
            # What npm and Yarn hoist must be found too.
            "shamefullyHoist": True,
            "lockfile": False,
            # The peers of DSH's packages are what rots first.
            "autoInstallPeers": is_strict,
        }
        return pnpm_install(copy, settings, registries)

    result = attempt(is_strict=True)
    is_rotten = bool(result.returncode and re.search(_ROT, result.stdout))
    while is_rotten:
        result = attempt(is_strict=False)
        culprit = _culprit(result, {name for one in choices.values() for name in one if one[name]})
        failed = [
            specs
            for package, place in places.items()
            for name, specs in choices[package].items()
            if specs
            and (name == culprit if result.returncode else not (place / "node_modules" / name).exists())
        ]
        for specs in failed:
            del specs[0]
        is_rotten = any(failed) or bool(failed and result.returncode)
    if result.returncode:
        reason = toolchain.failure_reason(result)
        raise Unavailable(f"Its dev dependencies could not be installed: {reason}. Check the network.")
    for file, content in originals.items():
        file.write_bytes(content)
    return {name for one in choices.values() for name, specs in one.items() if not specs}


def _culprit(result: CompletedProcess[str], direct: set[str]) -> str | None:
    """The direct dependency through which pnpm met a package that cannot be had."""
    named = re.findall(r"installing the dependencies of (@?[^@\s]+)@", result.stdout)
    return next((name for name in named if name in direct and re.search(_ROT, result.stdout)), None)


def local_packages(workspace: Workspace, package: Path) -> dict[str, Path]:
    """Its dependencies of any kind that lie in the workspace."""
    found = {}
    for name, spec in dependencies(read_manifest(package), *SECTIONS).items():
        with suppress(InputError):
            path = workspace.local(package, name, spec)
            is_ours = path and path.is_relative_to(workspace.root) and "node_modules" not in path.parts
            if path and is_ours and (path / "package.json").is_file():
                found[name] = path
    return found


def _choices(workspace: Workspace, package: Path, copy: Path) -> Iterator[tuple[str, list[str]]]:
    """For each dependency, what to ask for, best first. Ranges rot, and links lead to the author's disk."""
    manifest = read_manifest(package)
    local, locked = local_packages(workspace, package), _locked(workspace.root, package)
    peers = dependencies(manifest, "peerDependencies")
    for name, spec in dependencies(manifest, *SECTIONS).items():
        if name in local:
            yield name, [f"link:{(copy / local[name].relative_to(workspace.root)).as_posix()}"]
            continue
        with suppress(InputError):
            spec = workspace.uncatalogued(name, spec)
        if spec.startswith("npm:"):
            specs = [spec]
        elif _FROM_REGISTRY.fullmatch(spec):
            specs = [locked.get(name, spec), spec, *(f"^{one}" for one in _VERSION.findall(spec)[:1]), "*"]
        else:
            # Under a name of the author's own, the registry may hold a stranger's package.
            specs = [peers.get(name, "*"), "*"] if name in peers or name.startswith(HOST_SCOPE) else []
        yield name, list(dict.fromkeys(filter(_FROM_REGISTRY.fullmatch, specs)))


def _locked(root: Path, package: Path) -> dict[str, str]:
    """The versions of direct dependencies. A lock file's addresses may be those of any registry."""
    entries: dict[str, Any] = {}
    for folder in dict.fromkeys((root, package)):
        place = package.relative_to(folder).as_posix()
        with suppress(InputError):
            file = folder / "package-lock.json"
            listed = table(table(parse_json(read_text(file, _MAX_LOCK_BYTES), file)).get("packages"))
            for prefix in ("node_modules/", f"{place}/node_modules/"):
                entries |= {key.removeprefix(prefix): one for key, one in listed.items()}
        with suppress(InputError):
            file = folder / "pnpm-lock.yaml"
            head = read_text(file, _MAX_LOCK_BYTES).rpartition("\n---\n")[2].partition("\npackages:")[0]
            for section in table(table(parse_yaml(head, file).get("importers")).get(place)).values():
                entries |= table(section)
    versions = {name: _VERSION.match(str(table(one).get("version"))) for name, one in entries.items()}
    return {name: found[0] for name, found in versions.items() if found}
