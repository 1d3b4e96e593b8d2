"""The rules of CLAT's second scanner, weaknesses included, so that results can be compared."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tree_sitter import Node

from dshrig.base.errors import InputError
from dshrig.inputs.manifest import Manifest
from dshrig.javascript.files import SKIPPED_FOLDERS, file_inside
from dshrig.javascript.packages import is_host_module
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    CLASSES,
    FIELDS,
    FUNCTION_DECLARATIONS,
    FUNCTION_VALUES,
    TYPED_PARAMETERS,
    base_of,
    field_text,
    has_token,
    is_in_type_query,
    key_node,
    literal,
    parameters,
    parts,
    text,
)
from dshrig.portability.scan.model import PackageScan, Seam, Support, judged
from dshrig.portability.scan.support import CLAT_BRIDGED_MEMBERS

_EXTENSIONS = (".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs")
_INDEXES = ("/index.ts", "/index.tsx", "/index.js", "/index.mjs", "/index.cjs")
_FALLBACK_ENTRIES = ("src/index.ts", "src/index.tsx", "src/index.js", "index.ts", "index.js")
_PORTABLE = frozenset(
    """llm systemPrompt tools userQuestions web
    bail effect emit get inject logger on once parallel provide reflect serial set waterfall""".split()  # noqa: SIM905
)
_NAMED_FUNCTIONS = (
    *FUNCTION_DECLARATIONS,
    "function_signature",
    "method_definition",
    "abstract_method_signature",
)


def scan_folders(package: Path, name: str, directory: str) -> PackageScan:
    """As CLAT judges each package of a checkout."""
    return _judge((Source(package, path) for path in source_files(package)), name, directory)


def scan_entry(package: Path, manifest: Manifest, name: str) -> PackageScan:
    """As CLAT inspects one package."""
    sources = [Source(package, _entry(package, manifest))]
    seen = {sources[0].path}
    for source in sources:
        for statement in source.root.named_children:
            specifier = literal(statement.child_by_field_name("source")) or ""
            if specifier.startswith("."):
                tried = (specifier + ending for ending in ("", *_EXTENSIONS, *_INDEXES))
                path = file_inside(package, source.path.parent, tried)
                if path and path not in seen:
                    seen.add(path)
                    sources.append(Source(package, path))
    return _judge(sources, name, ".")


def source_files(package: Path) -> Iterator[Path]:
    roots = [package / name for name in ("src", "client", "server") if (package / name).is_dir()]
    for root in roots or [package / "dist", package / "lib"]:
        for folder, folders, files in os.walk(root):
            folders[:] = set(folders) - SKIPPED_FOLDERS - {".git", ".turbo", ".cache"}
            for name in files:
                if name.endswith(_EXTENSIONS) and not name.endswith(".d.ts"):
                    path = Path(folder, name)
                    if path.is_file() and not path.is_symlink():
                        yield path


def _entry(package: Path, manifest: Manifest) -> Path:
    exports = manifest.get("exports")
    main = exports.get(".") if isinstance(exports, dict) else exports
    offered = [main.get(key) for key in ("import", "default", "node")] if isinstance(main, dict) else [main]
    declared = [e for e in (*offered, manifest.get("module"), manifest.get("main")) if isinstance(e, str)]
    tried = [*declared[:1], *_FALLBACK_ENTRIES]
    entry = file_inside(package, package, tried)
    if entry is None:
        raise InputError(f"{package} has no entry: none of {', '.join(tried)} exists. Build it first.")
    return entry


def _judge(sources: Iterable[Source], name: str, directory: str) -> PackageScan:
    seams: list[Seam] = []
    is_plugin = False
    for source in sources:
        if source.refusal:
            seams.append(Seam("unproven:file", "unsupported", source.file, 1, source.refusal))
        bindings = set(_bindings(source))
        services = list(_service_classes(source))
        is_plugin = is_plugin or bool(bindings or services)
        contexts = [
            *(use for binding in bindings for use in _uses(source, binding)),
            *(use for service in services for use in _own_contexts(source, service)),
        ]
        named = [*_injected(source), *(found for context in contexts for found in _accessed(context))]
        seams += [Seam(seam, _support(seam), source.file, At(source, node).line) for seam, node in named]
    return judged(name, directory, seams, is_plugin=is_plugin)


def _support(seam: str) -> Support:
    service, _, member = seam.partition(".")
    if service in CLAT_BRIDGED_MEMBERS and (not member or member in CLAT_BRIDGED_MEMBERS[service]):
        return "host-bridged"
    return "portable" if seam in _PORTABLE else "unsupported"


def _imported_as(source: Source, *names: str) -> set[str]:
    local = set()
    for word in (word for name in names for word in source.words(name)):
        specifier = word.parent
        if (
            specifier
            and specifier.type == "import_specifier"
            and specifier.child_by_field_name("name") == word
        ):
            statement = next((n for n in source.ancestors(specifier) if n.type == "import_statement"), None)
            if statement and is_host_module(literal(statement.child_by_field_name("source")) or ""):
                local.add(field_text(specifier, "alias") or text(word))
    return local


def _bindings(source: Source) -> Iterator[Node]:
    """The parameters that count as contexts."""
    for word in source.words("apply"):
        owner = _member_named_by(word)
        if owner is None:
            continue
        value = owner.child_by_field_name("value")
        if owner.type in ("variable_declarator", "pair", *FIELDS) and value and value.type in FUNCTION_VALUES:
            yield from filter(_parameter_name, parameters(value)[:1])
        elif owner.type in _NAMED_FUNCTIONS:
            yield from filter(_parameter_name, parameters(owner)[:1])
    yield from filter(_parameter_name, typed_contexts(source))


def typed_contexts(source: Source) -> Iterator[Node]:
    """The parameters that are annotated with a context type from Cordis or DSH."""
    for name in _imported_as(source, "Context", "DshContext"):
        for word in source.words(name):
            above = word.parent if word.type == "type_identifier" else None
            while above and above.type in ("generic_type", "nested_type_identifier"):
                above = above.parent
            parameter = above.parent if above and above.type == "type_annotation" else None
            if parameter and parameter.type in TYPED_PARAMETERS:
                yield parameter


def _member_named_by(word: Node) -> Node | None:
    name = word.parent if word.type == "string_fragment" else word
    owner = name.parent if name else None
    return owner if owner and key_node(owner) == name else None


def _parameter_name(parameter: Node) -> str:
    node = parameter.child_by_field_name("pattern") or parameter.child_by_field_name("left") or parameter
    node = parts(node)[0] if node.type == "rest_pattern" else node
    return text(node) if node.type in ("identifier", "this") else ""


def _uses(source: Source, parameter: Node) -> Iterator[Node]:
    name = _parameter_name(parameter)
    function = next(node for node in source.ancestors(parameter) if node.type != "formal_parameters")
    for word in source.words(name, function):
        if word.type == "identifier":
            step = function.child_with_descendant(word)
            while step and step != word and name not in map(_parameter_name, _declared_by(step)):
                step = step.child_with_descendant(word)
            if step == word:
                yield word


def _declared_by(node: Node) -> list[Node]:
    return [] if node.type == "catch_clause" else parameters(node)


def _service_classes(source: Source) -> Iterator[Node]:
    for name in _imported_as(source, "Service"):
        for word in source.words(name):
            yield from (n for n in source.ancestors(word)[:3] if n.type in CLASSES and base_of(n) == word)


def _own_contexts(source: Source, service: Node) -> Iterator[Node]:
    for word in source.words("ctx", service):
        access = word.parent
        if access and access.type == "member_expression" and field_text(access, "object") == "this":
            yield access


def _accessed(context: Node) -> Iterator[tuple[str, Node]]:
    first = _dotted(context)
    if first is None or is_in_type_query(first):
        return
    service = field_text(first, "property")
    yield service, first
    if service in CLAT_BRIDGED_MEMBERS and (second := _dotted(first)):
        yield f"{service}.{field_text(second, 'property')}", second


def _dotted(node: Node) -> Node | None:
    parent = node.parent
    return parent if parent and parent.type == "member_expression" else None


def _injected(source: Source) -> Iterator[tuple[str, Node]]:
    for word in source.words("inject"):
        owner = _member_named_by(word)
        value = owner.child_by_field_name("value") if owner else None
        if not (owner and value and value.type == "array"):
            continue
        is_exported = owner.type == "variable_declarator" and any(
            above.type == "export_statement" for above in source.ancestors(owner)[1:2]
        )
        if is_exported or owner.type == "pair" or (owner.type in FIELDS and has_token(owner, "static")):
            for element in parts(value):
                if service := (literal(element) or "").partition(".")[0]:
                    yield service, element
