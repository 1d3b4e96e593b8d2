"""What a package's manifest and patch ask of a host."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import Manifest
from dshrig.inputs.user_files import read_bytes
from dshrig.javascript.files import file_inside
from dshrig.javascript.program import Program
from dshrig.plugins.patch import PatchError, fields, parse_patch, patch_rows
from dshrig.portability.scan.model import Seam
from dshrig.portability.scan.support import SERVED_ROW, support_of

_NAMES_CONTEXT = re.compile(r"\bctx\b")


def read_bundle(package: Path, manifest: Manifest, program: Program) -> tuple[list[Seam], dict[str, Seam]]:
    """The patch's own seams, and the modules that it loads, each with its seam should it be no plugin."""
    seams: list[Seam] = []
    modules: dict[str, Seam] = {}
    declared = manifest.get("dsh", "bundle", "patch")
    for name in declared if isinstance(declared, list) else [declared] if declared else []:
        path = file_inside(package, package, [str(name)])
        if path is None:
            seams.append(in_manifest(manifest, "unproven:patch", "patch", f"{name} is not in the package."))
            continue
        file = path.relative_to(package).as_posix()
        try:
            entries = parse_patch(read_bytes(path))
            rows = patch_rows(entries, file)
        except (PatchError, InputError) as error:
            problem, line = (error, error.line) if isinstance(error, PatchError) else ("cannot be read", 1)
            seams.append(Seam("unproven:patch", "unsupported", file, line or 1, f"The patch {problem}."))
            continue
        seams += [*_row_needs(entries, file), *_expressions(entries, file)]
        inserted = {row.id for row in rows if row.inserted}
        for row in rows:
            if row.module and program.is_own(row.module):
                reason = f"No plugin was found in {row.module}."
                modules[row.module] = Seam("unproven:entry", "unsupported", file, row.line, reason)
            elif row.inserted and row.module:
                reason = "It loads another package. Scan that one too."
                seams.append(Seam(f"row:{row.module}", "unsupported", file, row.line, reason))
            elif row.id not in (*inserted, SERVED_ROW):
                reason = "It changes a row of DSH, which is absent when served."
                seams.append(Seam(f"patch:{row.id}", "unsupported", file, row.line, reason))
    return seams, modules


def _row_needs(entries: list[yaml.MappingNode], file: str) -> Iterator[Seam]:
    rows: list[yaml.Node] = [*entries]
    for row in rows:
        keys = fields(row)
        children = keys.get("config" if "group" in keys else "insert")
        rows += [child for child in _children(children) if child not in rows]
        for key in keys.keys() & {"isolate", "intercept"}:
            yield Seam(key, "unsupported", file, row.start_mark.line + 1, "There is one scope when served.")
        for name in _children(keys.get("inject")):
            is_name = isinstance(keys["inject"], yaml.SequenceNode) or str(name.value) in fields(
                keys["inject"]
            )
            if is_name and isinstance(name, yaml.ScalarNode):
                yield Seam(name.value, support_of(name.value), file, name.start_mark.line + 1)


def _expressions(entries: list[yaml.MappingNode], file: str) -> Iterator[Seam]:
    pending: list[yaml.Node] = [*entries]
    seen = set(pending)
    for node in pending:
        unseen = [child for child in _children(node) if child not in seen]
        pending += unseen
        seen.update(unseen)
        if node.tag.endswith(":js") and _NAMES_CONTEXT.search(str(node.value)):
            reason = "A `!!js` expression uses the context."
            yield Seam("unproven:patch", "unsupported", file, node.start_mark.line + 1, reason)


def _children(node: yaml.Node | None) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [part for pair in node.value for part in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def in_manifest(manifest: Manifest, seam: str, key: str, reason: str) -> Seam:
    section = manifest.text.find('"dsh"') if key in ("client", "patch") else 0
    position = max(manifest.text.find(f'"{key}"', max(section, 0)), 0)
    return Seam(seam, "unsupported", "package.json", manifest.text.count("\n", 0, position) + 1, reason)
