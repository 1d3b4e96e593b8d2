"""Judge what a host would load from a package: its entry, the rows of its patch, and its browser half."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from dshrig.errors import InputError
from dshrig.manifest import Manifest, read_bytes
from dshrig.plugins.patch import PatchError, fields, parse_patch, patch_rows
from dshrig.portability.scan.clat_rules import typed_contexts
from dshrig.portability.scan.files import file_inside, offered_name
from dshrig.portability.scan.flow import CONTEXT, constructor_of
from dshrig.portability.scan.host_use import HostUse
from dshrig.portability.scan.model import PackageScan, Seam, judged
from dshrig.portability.scan.program import WHOLE, Program
from dshrig.portability.scan.source import CLASSES, FUNCTIONS, At, Source, runtime_parameters, text
from dshrig.portability.scan.support import HOST_SERVICES, SERVED_ROW, is_host_module, support_of, unproven
from dshrig.portability.scan.values import Foreign, Value

_CONTEXT_LIKE = re.compile(r"_?(ctx|context)\b|\w+\s*:\s*(\w+\.)?(Dsh)?Context\b")


def scan_loaded(package: Path, manifest: Manifest, name: str, directory: str) -> PackageScan:
    program = Program(package, manifest)
    seams, rows = _bundle(package, manifest, program)
    if manifest.get("dsh", "client") is not None:
        seams.append(_in_manifest(manifest, "browser", "client", "The browser half needs DSH's web page."))
    is_plugin = bool(seams or rows)
    try:
        entries = {module: program.load(module) for module in rows}
        seams += [
            rows[module]
            for module, entry in entries.items()
            if not (entry and _exported(entry, HostUse(program)))
        ]
        mounted = [entry for entry in entries.values() if entry]
        if not rows and (main := _main_plugin(package, manifest, program, seams)):
            is_plugin, mounted = True, [main]
        seams += _used_by(mounted, program) if mounted else []
    except RecursionError:
        seams.append(_in_manifest(manifest, "unproven:entry", "name", "The code is nested too deeply."))
    # What could not be read may hold a plugin, unless it is only a library's missing asset.
    seams += [gap for gap in program.gaps if is_plugin or gap.name != "unproven:import"]
    return judged(name, directory, seams, is_plugin=is_plugin)


def _used_by(entries: list[Source], program: Program) -> list[Seam]:
    known = len(program.sources)
    use = HostUse(program)
    for entry in entries:
        _mount(entry, use)
    for source in program.sources:
        for parameter in typed_contexts(source):
            if source.ancestors(parameter)[1].type in FUNCTIONS:
                use.bind(At(source, parameter), CONTEXT)
    use.find_tools()
    use.run()
    # An import whose name had to be worked out brings files that the search for readers has not seen.
    return list(use.seams()) if len(program.sources) == known else _used_by(entries, program)


def _main_plugin(package: Path, manifest: Manifest, program: Program, seams: list[Seam]) -> Source | None:
    """The package's entry, if that is a plugin."""
    use = HostUse(program)
    offered = offered_name(package, manifest, ".")
    candidates = (offered, manifest.string("module"), "src/index", "index") if offered else ()
    entry = next(filter(None, (program.load(f"./{each}") for each in candidates if each)), None)
    dependencies = manifest.names("dependencies", "peerDependencies")
    is_for_dsh = manifest.get("dsh") is not None or any(
        is_host_module(name) and name.endswith("cordis") for name in dependencies
    )
    if entry is None:
        declared = next((key for key in ("exports", "main") if manifest.get(key)), None)
        if offered and declared and not file_inside(package, package, [offered]):
            reason = f"Neither {offered} nor its source is in the package. Build it first."
            seams.append(_in_manifest(manifest, "unproven:entry", declared, reason))
        return None
    if not _mount(entry, use):
        handed_on = [link for link in program.links[entry] if link.exported == WHOLE]
        for link in handed_on if manifest.get("dsh") is not None else ():
            if not program.is_own(link.specifier):
                seams.append(unproven("entry", link.at, f"The plugin may come from {link.specifier}."))
        return None
    # Any library may export a function by default, or one that is called `apply`.
    if is_for_dsh or any(_looks_like_plugin(plugin, use) for plugin in _exported(entry, use)):
        return entry
    use.run()
    return entry if any(s.support != "unsupported" or s.name in HOST_SERVICES for s in use.seams()) else None


def _exported(entry: Source, use: HostUse) -> list[Value]:
    """What the loader takes from a module: its default export, or else the module."""
    return [plugin for plugin in use.values.members([entry], "default") or [entry] if use.bodies(plugin)]


def _mount(entry: Source, use: HostUse) -> bool:
    plugins = _exported(entry, use)
    statements = [node for node in entry.root.named_children if node.type == "export_statement"]
    named = (
        node for node in statements if any(entry.words("default", node)) or any(entry.words("apply", node))
    )
    if plugins:
        use.mount(plugins, At(entry, next(named, entry.root)))
    return bool(plugins)


def _looks_like_plugin(plugin: Value, use: HostUse) -> bool:
    if any(use.values.members([plugin], "inject")) and not isinstance(plugin, Foreign):
        return True
    for body in use.bodies(plugin):
        if not isinstance(body, At):
            return body is not plugin or (isinstance(body, Foreign) and is_host_module(body.module))
        function = constructor_of(body) if body.node.type in CLASSES else body
        first = runtime_parameters(function.node)[:1] if function else []
        if _CONTEXT_LIKE.match(text(first[0])) if first else body != plugin:
            return True
    return False


def _bundle(package: Path, manifest: Manifest, program: Program) -> tuple[list[Seam], dict[str, Seam]]:
    """The patch's own seams, and the package's modules that it loads, each with the seam if it is no plugin."""
    seams: list[Seam] = []
    modules: dict[str, Seam] = {}
    declared = manifest.get("dsh", "bundle", "patch")
    for name in declared if isinstance(declared, list) else [declared] if declared else []:
        path = file_inside(package, package, [str(name)])
        if path is None:
            seams.append(_in_manifest(manifest, "unproven:patch", "patch", f"{name} is not in the package."))
            continue
        file = path.relative_to(package).as_posix()
        try:
            entries = parse_patch(read_bytes(path))
            rows = patch_rows(entries, file)
        except (PatchError, InputError) as error:
            problem, line = (error, error.line) if isinstance(error, PatchError) else ("cannot be read", 1)
            seams.append(Seam("unproven:patch", "unsupported", file, line or 1, f"The patch {problem}."))
            continue
        seams += _row_needs(entries, file)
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
        rows += children.value if isinstance(children, yaml.SequenceNode) else []
        for key in keys.keys() & {"isolate", "intercept"}:
            yield Seam(key, "unsupported", file, row.start_mark.line + 1, "There is one scope when served.")
        inject = keys.get("inject")
        listed = inject.value if isinstance(inject, yaml.SequenceNode) else []
        for name in [*(item.value for item in listed if isinstance(item, yaml.ScalarNode)), *fields(inject)]:
            yield Seam(name, support_of(name), file, (inject or row).start_mark.line + 1)


def _in_manifest(manifest: Manifest, seam: str, key: str, reason: str) -> Seam:
    section = manifest.text.find('"dsh"') if key in ("client", "patch") else 0
    position = max(manifest.text.find(f'"{key}"', max(section, 0)), 0)
    return Seam(seam, "unsupported", "package.json", manifest.text.count("\n", 0, position) + 1, reason)
