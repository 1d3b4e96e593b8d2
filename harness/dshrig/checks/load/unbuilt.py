"""A fault inside a dependency whose install script has not run says nothing of the plugin."""

from collections.abc import Collection

from dshrig.checks.case import Case
from dshrig.checks.inquiry import Doubt
from dshrig.checks.rule import Problem, version
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.packages import is_file

_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")


def unbuilt(case: Case, fault: Problem, allowed: Collection[str]) -> Doubt | None:
    said = fault.cause.said.replace("\\", "/")
    for copy in case.plugin.packages.values():
        if copy.name not in (case.plugin.name, *allowed) and f"node_modules/{copy.name}/" in said:
            manifest = read_manifest(copy.source)
            has_script = any(manifest.get("scripts", name) for name in _INSTALL_SCRIPTS)
            if has_script or is_file(copy.source / "binding.gyp"):
                return Doubt("unbuilt", version(case), name=copy.name)
    return None
