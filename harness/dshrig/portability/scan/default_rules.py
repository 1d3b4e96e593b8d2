"""Judge what a host would load from a package: its entry, the rows of its patch, and its browser half."""

import re
from pathlib import Path

from dshrig.inputs.manifest import Manifest
from dshrig.javascript.files import file_inside, offered_name
from dshrig.javascript.flow.calls import constructor_of
from dshrig.javascript.flow.held import CONTEXT
from dshrig.javascript.packages import is_host_module
from dshrig.javascript.program import WHOLE, Program
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    CLASSES,
    FUNCTIONS,
    runtime_parameters,
    text,
)
from dshrig.javascript.values.kinds import Foreign, Value
from dshrig.portability.scan.bundle import in_manifest, read_bundle
from dshrig.portability.scan.clat_rules import typed_contexts
from dshrig.portability.scan.host_use import HostUse
from dshrig.portability.scan.model import PackageScan, Seam, judged
from dshrig.portability.scan.support import HOST_SERVICES, unproven

_CONTEXT_LIKE = re.compile(r"_?(ctx|context)\b|\w+\s*:\s*(\w+\.)?(Dsh)?Context\b")


def scan_loaded(package: Path, manifest: Manifest, name: str, directory: str) -> PackageScan:
    program = Program(package, manifest)
    seams, rows = read_bundle(package, manifest, program)
    if manifest.get("dsh", "client") is not None:
        seams.append(in_manifest(manifest, "browser", "client", "The browser half needs DSH's web page."))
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
        seams.append(in_manifest(manifest, "unproven:entry", "name", "The code is nested too deeply."))
    # What could not be read may hold a plugin, unless it is only a library's missing asset.
    seams += [unproven(*gap) for gap in program.gaps if is_plugin or gap.what != "import"]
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
    use.find_decorators()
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
            seams.append(in_manifest(manifest, "unproven:entry", declared, reason))
        return None
    plugins = _exported(entry, use)
    if not plugins:
        handed_on = [link for link in program.links[entry] if link.exported == WHOLE]
        for link in handed_on if manifest.get("dsh") is not None else ():
            if not program.is_own(link.specifier):
                seams.append(unproven("entry", link.at, f"The plugin may come from {link.specifier}."))
        return None
    # Any library may export a function by default, or one that is called `apply`.
    if is_for_dsh or any(_looks_like_plugin(plugin, use) for plugin in plugins):
        return entry
    _mount(entry, use)
    use.run()
    return entry if any(s.support != "unsupported" or s.name in HOST_SERVICES for s in use.seams()) else None


def _exported(entry: Source, use: HostUse) -> list[Value]:
    """What the loader takes from a module: its default export, or else the module."""
    return [plugin for plugin in use.values.members([entry], "default") or [entry] if use.bodies(plugin)]


def _mount(entry: Source, use: HostUse) -> None:
    plugins = _exported(entry, use)
    statements = [node for node in entry.root.named_children if node.type == "export_statement"]
    named = (
        node for node in statements if any(entry.words("default", node)) or any(entry.words("apply", node))
    )
    if plugins:
        use.mount(plugins, At(entry, next(named, entry.root)))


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
