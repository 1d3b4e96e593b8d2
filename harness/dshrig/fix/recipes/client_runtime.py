"""Take the page's stores from `dsh-client-store`, where `dsh-client-runtime` is gone."""

from collections.abc import Iterator

from tree_sitter import Node

from dshrig.fix.draft import Draft
from dshrig.fix.helper import Helper, styled
from dshrig.fix.job import Changes, Job, NotUnderstood
from dshrig.fix.reading import function_calls, half, last_name, named_imports
from dshrig.fix.script import Edit, Script, written
from dshrig.javascript.source import LANGUAGES
from dshrig.javascript.syntax import (
    above,
    arguments,
    field,
    field_text,
    key_node,
    literal,
    parts,
    plain_name,
    text,
)

_OLD, _NEW = "@deepseek-ai/dsh-client-runtime/client", "@deepseek-ai/dsh-client-store"
# Its other exports went to plugins of the page, or changed.
_MOVED = {"createSnapshotStore", "defineStore", "shallowEqual"}
_STORES = Helper(f"""
// The stores have a module of their own on newer hosts.
«declare const require: (id: string) => any;
»function requireStores()«: typeof import('{_OLD}')» {{
  try {{
    return require('{_NEW}');
  }} catch {{
    return require('{_OLD}');
  }}
}}
""")


def mend(job: Job) -> Changes:
    if job.cause.module != _OLD:
        return
    scripts, on_both = half(job.draft, browser=True), job.upgrade.keeps_baseline
    edits = [one for script in scripts for form in (_required, _imported) for one in form(script, on_both)]
    if edits:
        yield from (*edits, *_externals(job.draft))


def _required(script: Script, on_both: bool) -> Iterator[Edit]:
    for call in function_calls(script, "require"):
        if [*map(literal, arguments(call))] != [_OLD] or _STORES.holds(script, call):
            continue
        if not (_taken(script, call) <= _MOVED and _STORES.fits(script)):
            raise NotUnderstood
        if on_both:
            yield script.replace(call, f"{_STORES.name}()")
            yield from _STORES.added(script, call)
        else:
            yield script.replace(arguments(call)[0], script.quoted(_NEW))


def _taken(script: Script, call: Node) -> set[str]:
    """The exports that are used. The empty name stands for any other use of the module."""
    if field(call.parent, "object") == call:
        return {last_name(call.parent)}
    name = field(call.parent, "name")
    if name is None or name.type == "object_pattern":
        return {plain_name(key_node(one)) for one in parts(name)} or {""}
    uses = [word for word in script.words(text(name)) if word != name and word.type == "identifier"]
    return {last_name(word.parent) for word in uses}


def _imported(script: Script, on_both: bool) -> Iterator[Edit]:
    for statement, specifiers in named_imports(script, _OLD):
        types = [one for one in specifiers if text(one).startswith("type ")]
        values = [one for one in specifiers if one not in types]
        if not values:
            continue
        if not ({field_text(one, "name") for one in values} <= _MOVED and _STORES.fits(script)):
            raise NotUnderstood
        kept = ", ".join(written(one).removeprefix("type ") for one in types)
        lines = [f"import type {{ {kept} }} from '{_OLD}';"] * bool(types)
        names = ", ".join(map(written, values))
        if on_both:
            lines.append(f"const {{ {names.replace(' as ', ': ')} }} = {_STORES.name}();")
            yield from _STORES.added(script, statement)
        else:
            lines.append(f"import {{ {names} }} from '{_NEW}';")
        yield script.replace(statement, styled(script, "\n".join(lines)))


def _externals(draft: Draft) -> Iterator[Edit]:
    """A bundler must leave the new module to the host, as it does the old one."""
    paths = [path for glob in ("*.config.*", "build.*", "scripts/*") for path in draft.folder.glob(glob)]
    files = [path.relative_to(draft.folder).as_posix() for path in paths if path.suffix in LANGUAGES]
    for script in (Script(file, draft.read(file)) for file in filter(draft.has, files)):
        for word in script.words(_OLD) if _NEW.encode() not in script.code else ():
            string, holder, *_ = above(word)
            if holder.type == "array":
                is_a_line = holder.start_point[0] != string.start_point[0]
                gap = f"\n{script.indent_of(string)}" if is_a_line else " "
                yield script.after(string, f",{gap}{written(string).replace(_OLD, _NEW)}")
