"""Tell a plugin from any other package, without running it. What is none must not be judged, lest it pass."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.javascript.graph import ModuleGraph
from dshrig.javascript.packages import HOST_SCOPE, is_file
from dshrig.javascript.resolve import package_file
from dshrig.plugins.patch import PATCH_FILE
from dshrig.plugins.plugin import PackageCopy, read_plugin
from dshrig.plugins.workspace import RUNTIME, workspace_at

_MAX_FOLDERS = 5000
_MAX_LISTED = 20
_NOT_SHIPPED = re.compile(r"_*(test|fixture|example|template|vendor|e2e)s?_*", re.IGNORECASE)
_MAX_SUBPATHS = 50
_MAX_SOURCE_BYTES = 8 * 2**20
_PLUGIN_FIELDS = {"apply", "name", "inject", "Config", "provide", "reusable"}
_TAKES_CONTEXT = re.compile(
    rb"(?:(?<!\.)\bapply|\bconstructor|\bexport default|\bmodule\.exports)"
    rb"[\s=:]{0,8}(?:async\s?)?(?:function[\s\w]{0,64})?\(?\s{0,64}_?(?:ctx|context)\b"
    rb"|\bfunction[\s*]{1,4}\w{1,64}\(_?(?:ctx|context)\b|\.inject ?= ?\["
)
_EXPORTS_APPLY = re.compile(
    rb"\bexports\.apply ?=|\bmodule\.exports ?= ?\{[^{}]{0,200}\bapply\b"
    rb"|\bexport (?:const|(?:async )?function) apply\b"
)


def require_plugin(folder: Path, label: str) -> None:
    manifest = read_manifest(folder) if is_file(folder / "package.json") else None
    if manifest and manifest.get("dsh", "bundle") is not None:
        if _is_empty_bundle(folder, manifest):
            raise _refusal(folder, label, "its patch is empty", "Insert its row there.")
    elif manifest is None:
        remedy = "Name the folder of the plugin's package."
        raise _refusal(folder, label, "it has no package.json", remedy)
    elif manifest.get("dsh", "profile") is not None:
        raise InputError(f"{label} is no plugin, but a profile. Name it with --profile.")
    elif not _defines_plugin(folder, manifest) and (
        # A workspace keeps a patch and DSH's packages at its root, to develop its plugins with.
        not _hints_at_plugin(folder, manifest) or any(plugins_inside(folder))
    ):
        lack = "its entry exports no plugin" if any(_entries(folder, manifest)) else "it has no entry module"
        remedy = 'If it is one, name its patch in "dsh.bundle.patch".'
        raise _refusal(folder, label, f'its package.json has no "dsh.bundle", and {lack}', remedy)


def plugins_of(root: Path) -> list[Path]:
    """The plugins that a workspace or a repository offers."""
    found = [folder for folder in workspace_at(root).folders if folder != root and may_be_plugin(folder)]
    found = found or list(plugins_inside(root, may_be_plugin))
    shipped = [one for one in found if not any(map(_NOT_SHIPPED.fullmatch, one.relative_to(root).parts))]
    manifests = {folder: _manifest(folder) for folder in shipped or found}
    # A package with no patch of its own is a part of the plugin that depends on it.
    parts = {name for manifest in manifests.values() if manifest for name in manifest.names(*RUNTIME)}
    return [
        folder
        for folder, manifest in manifests.items()
        if not manifest or manifest.get("dsh", "bundle") is not None or manifest.name not in parts
    ]


def may_be_plugin(folder: Path) -> bool:
    """One whose manifest is damaged must not drop out of a run unseen."""
    return is_plugin(folder) or (is_file(folder / "package.json") and _manifest(folder) is None)


def plugins_inside(root: Path, is_one: Callable[[Path], bool] | None = None) -> Iterator[Path]:
    """The nearest are found first. No link is followed, and no plugin is searched for more."""
    queue = [root]
    for folder in islice(queue, _MAX_FOLDERS):
        if folder != root and (is_one or is_plugin)(folder):
            yield folder
            continue
        with suppress(OSError), os.scandir(folder) as entries:
            queue += sorted(
                Path(entry)
                for entry in entries
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "node_modules"))
            )


def _refusal(folder: Path, label: str, cause: str, remedy: str) -> InputError:
    found = [f"./{one.relative_to(folder).as_posix()}" for one in plugins_inside(folder)]
    if found:
        more = f" and {len(found) - _MAX_LISTED} more" if found[_MAX_LISTED:] else ""
        remedy = f"Name the plugins that it holds: {', '.join(found[:_MAX_LISTED])}{more}."
    return InputError(f"{label} is no plugin: {cause}. {remedy}")


def is_plugin(folder: Path) -> bool:
    manifest = _manifest(folder)
    return bool(manifest and (manifest.get("dsh", "bundle") is not None or _defines_plugin(folder, manifest)))


def _manifest(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except InputError:
        return None


def _is_empty_bundle(folder: Path, manifest: Manifest) -> bool:
    """Reading it also refuses a patch past the limits."""
    name = manifest.name
    plugin = read_plugin(name, {f"node_modules/{name}": PackageCopy(name, manifest.version, folder)})
    return bool(plugin.bundles) and not (plugin.rows or plugin.patch_problems)


def _entries(folder: Path, manifest: Manifest) -> Iterator[Path]:
    exports = manifest.get("exports")
    subpaths = [key for key in exports if key.startswith("./")] if isinstance(exports, dict) else []
    for subpath in (".", *subpaths[:_MAX_SUBPATHS]):
        file = package_file(folder, manifest, subpath)
        if file and file.suffix != ".json" and is_file(file):
            yield file


def _defines_plugin(folder: Path, manifest: Manifest) -> bool:
    """Libraries export `apply` and defaults too, so those alone prove nothing."""
    graph = ModuleGraph(folder, {})
    for entry in _entries(folder, manifest):
        names = graph.exports(entry)
        if names is not None and not names & {"apply", "default"}:
            continue
        if names and "apply" in names and (names <= _PLUGIN_FIELDS or names & {"inject", "Config"}):
            return True
        with entry.open("rb") as file:
            source = file.read(_MAX_SOURCE_BYTES)
        if _TAKES_CONTEXT.search(source) or (names is None and _EXPORTS_APPLY.search(source)):
            return True
    return False


def _hints_at_plugin(folder: Path, manifest: Manifest) -> bool:
    if is_file(folder / PATCH_FILE):
        return True
    needs = manifest.names("dependencies", "peerDependencies")
    is_for_dsh = any(name.startswith(HOST_SCOPE) or name == "cordis" for name in needs)
    graph = ModuleGraph(folder, {})
    return bool(is_for_dsh or manifest.get("dsh") or manifest.get("engines", "dsh")) and any(
        {"apply", "default"} & (graph.exports(entry) or set()) for entry in _entries(folder, manifest)
    )
