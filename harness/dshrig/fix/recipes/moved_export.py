"""Take an export from the module, or by the name, that it has on the target."""

import itertools
import re
from collections.abc import Iterator

from tree_sitter import Node

from dshrig.fix.heirs import Heir
from dshrig.fix.host_code import Thing
from dshrig.fix.job import Changes, Job, NotUnderstood
from dshrig.fix.manifest import Setting
from dshrig.fix.script import Edit, Script, written
from dshrig.javascript.packages import split_specifier
from dshrig.javascript.syntax import (
    arguments,
    field_text,
    has_token,
    key_node,
    outermost,
    parts,
    text,
    unwrapped,
)

_Heirs = dict[Node, Heir]


def mend(job: Job) -> Changes:
    cause = job.cause
    if not cause.module or not (cause.missing or "").endswith(("export", "module")):
        return
    if cause.symbol and not job.succession("export"):
        return
    homes: set[str] = set()
    for script in job.draft.scripts.values():
        # A browser half has its own copy of such a module, from its build.
        if not cause.in_browser and "client" in script.file:
            continue
        mender = _Mender(job, script)
        yield from mender.edits()
        homes |= mender.homes
    yield from _peers(job, homes)


def _peers(job: Job, homes: set[str]) -> Iterator[Setting]:
    """A bundler leaves out only what the manifest names."""
    manifest, old = job.draft.manifest, split_specifier(job.cause.module)[0]
    if old in manifest.names("peerDependencies"):
        for new in sorted(
            {split_specifier(home)[0] for home in homes} - {*manifest.names("peerDependencies")}
        ):
            yield Setting(("peerDependencies", new), str(manifest.get("peerDependencies", old)))
            if job.upgrade.keeps_baseline:
                yield Setting(("peerDependenciesMeta", new, "optional"), True)


class _Mender:
    """It mends all that one script takes from the module, so each finding there gives the same edits."""

    def __init__(self, job: Job, script: Script) -> None:
        self.script, self.module, self.upgrade = script, job.cause.module, job.upgrade
        self.in_browser, self.is_module_gone = job.cause.in_browser, not job.cause.symbol
        self.homes: set[str] = set()

    def edits(self) -> Iterator[Edit]:
        imports = []
        for token in self.script.words(self.module):
            _, holder, above = [*self.script.ancestors(token), None, None][:3]
            if holder and holder.type == "import_statement":
                imports += [holder] * (not has_token(holder, "type"))
            elif holder and holder.type == "export_statement":
                if any(self._heir(field_text(one, "name")) for one in parts(parts(holder)[0])):
                    raise NotUnderstood
            elif (
                holder and holder.type == "arguments" and above and field_text(above, "function") != "import"
            ):
                yield from self._reads(above)
        namespace = self.script.unused_name(
            re.sub(r"\W+(\w)", lambda letter: letter[1].upper(), self.module.partition("/")[2])
        )
        for index, statement in enumerate(imports):
            for clause in parts(parts(statement)[0]):
                if clause.type == "named_imports":
                    yield from self._named(statement, clause, f"{namespace}{index or ''}")
                elif clause.type == "namespace_import":
                    yield from self._reads(parts(clause)[0])
                elif self.is_module_gone and clause.type == "identifier":
                    raise NotUnderstood

    def _heir(self, name: str) -> Heir | None:
        gone = Thing("export", name, self.module, self.in_browser)
        heir = (
            self.upgrade.heirs.of(gone) if self.is_module_gone or self.upgrade.heirs.is_lost(gone) else None
        )
        if self.is_module_gone and not heir:
            raise NotUnderstood
        if heir and heir.thing.owner != self.module:
            self.homes.add(heir.thing.owner)
        return heir

    def _uses(self, name: Node) -> list[Node]:
        binding = self.script.scopes.binding(name)
        return self.script.scopes.uses(binding) if binding else []

    def _named(self, statement: Node, names: Node, namespace: str) -> Iterator[Edit]:
        script, specifiers = self.script, parts(names)
        found = {one: self._heir(field_text(one, "name")) for one in specifiers if not has_token(one, "type")}
        if not (heirs := {one: heir for one, heir in found.items() if heir}):
            return
        for specifier, heir in heirs.items():
            for use in self._uses(specifier.children[-1]):
                yield from _with_defaults(script, use, heir)
        end, renamed = ";" * written(statement).endswith(";"), dict[Node, str]()
        if not self.upgrade.keeps_baseline:
            renamed = {
                one: _specifier(one, heir) for one, heir in heirs.items() if heir.thing.owner == self.module
            }
            heirs = {one: heir for one, heir in heirs.items() if one not in renamed}
        added = self._imports(heirs, namespace)
        if self.upgrade.keeps_baseline:
            last = statement
            while (following := _next_statement(last)) and following.type == "import_statement":
                last = following
            if any(use.start_byte < last.end_byte for one in heirs for use in self._uses(one.children[-1])):
                raise NotUnderstood
            while (
                (following := last.next_sibling)
                and following.type == "comment"
                and following.start_point[0] == last.end_point[0]
            ):
                last = following
            constants = "".join(f"\n{line}{end}" for line in self._constants(heirs, namespace))
            yield script.after(last, f"\n{constants}")
        lines = [f"{line}{end}" for line in added]
        kept = {one: renamed.get(one, written(one)) for one in specifiers if one not in heirs}
        if kept and self.is_module_gone:
            raise NotUnderstood
        if kept or names.prev_named_sibling:
            lines.insert(0, _with_only(script, statement, specifiers, kept))
        yield script.replace(statement, "\n".join(lines))

    def _imports(self, heirs: _Heirs, namespace: str) -> list[str]:
        quoted = self.script.quoted
        if self.upgrade.keeps_baseline:
            if self.is_module_gone:
                return [f"const {namespace} = await import({quoted(self.module)}).catch(() => undefined)"]
            return [f"import * as {namespace} from {quoted(self.module)}"]
        homes: dict[str, list[str]] = {}
        for specifier, heir in heirs.items():
            homes.setdefault(heir.thing.owner, []).append(_specifier(specifier, heir))
        return [f"import {{ {', '.join(names)} }} from {quoted(home)}" for home, names in homes.items()]

    def _constants(self, heirs: _Heirs, namespace: str) -> Iterator[str]:
        for specifier, heir in heirs.items():
            local, old = text(specifier.children[-1]), f"{namespace}.{field_text(specifier, 'name')}"
            # A function that never returns narrows types only through a declared type.
            declared = f": typeof {old}" * (self.script.is_typescript and not self.is_module_gone)
            old = old.replace(".", "?.") if self.is_module_gone else old
            yield f"const {local}{declared} = {old} ?? {self._new(heir, namespace, None)}"
            types = [one for one in self.script.words(local) if one.type == "type_identifier"]
            if any(
                self.is_module_gone or (one.parent and one.parent.type == "generic_type") for one in types
            ):
                raise NotUnderstood
            if types:
                yield f"type {local} = {old}"

    def _new(self, heir: Heir, namespace: str, require: str | None) -> str:
        """In TypeScript, it must compile against the baseline's types."""
        script, thing = self.script, heir.thing
        if thing.owner == self.module:
            is_unknown = script.is_typescript and self.upgrade.keeps_baseline
            return (
                f"Reflect.get({namespace}, {script.quoted(thing.name)})"
                if is_unknown
                else f"{namespace}.{thing.name}"
            )
        if require:
            return f"{require}({script.quoted(thing.owner)}).{thing.name}"
        # A browser half is bundled into a function that cannot wait.
        if self.in_browser:
            raise NotUnderstood
        return (
            f"(await import({script.quoted(thing.owner)}{' as string' * script.is_typescript})).{thing.name}"
        )

    def _reads(self, source: Node) -> Iterator[Edit]:
        """`source` is the name of a namespace, or a call of `require`."""
        script, require, holder = self.script, None, source
        if source.type == "call_expression":
            require, holder = field_text(source, "function"), outermost(source)
            # As in `__toESM(require(...))`.
            if holder.parent and holder.parent.type == "arguments" and holder.parent.parent:
                holder = holder.parent.parent
            declarator = holder.parent
            name = (
                declarator
                and declarator.type == "variable_declarator"
                and declarator.child_by_field_name("name")
            )
            namespaces = [holder] if not name else self._uses(name) if name.type == "identifier" else [holder]
        else:
            namespaces = self._uses(source)
        if self.is_module_gone:
            raise NotUnderstood
        for namespace in map(outermost, namespaces):
            user = namespace.parent
            pattern = user and user.type == "variable_declarator" and user.child_by_field_name("name")
            if pattern and pattern.type == "object_pattern":
                yield from self._taken_apart(pattern, written(namespace), require)
            elif (
                user
                and user.type == "member_expression"
                and (heir := self._heir(field_text(user, "property")))
            ):
                if self._is_adapted(heir):
                    continue
                if require is None and heir.thing.owner != self.module:
                    yield from self._moved_read(source, user, heir)
                    continue
                if (
                    user.parent
                    and user.parent.type.startswith("jsx_")
                    and user.parent.type != "jsx_expression"
                    and self.upgrade.keeps_baseline
                ):
                    raise NotUnderstood
                new = self._new(heir, written(namespace), require)
                yield from _with_defaults(script, user, heir)
                yield (
                    script.enclose(user, f"{written(user)} ?? {new}")
                    if self.upgrade.keeps_baseline
                    else script.replace(user, new)
                )

    def _moved_read(self, source: Node, read: Node, heir: Heir) -> Iterator[Edit]:
        """The read may be in a function that cannot wait, so the export is fetched beside the import."""
        script, statement = self.script, self.script.ancestors(source)[-2]
        name, end = (
            script.unused_name(f"host{heir.thing.name[0].upper()}{heir.thing.name[1:]}"),
            ";" * written(statement).endswith(";"),
        )
        if self.upgrade.keeps_baseline:
            line = f"const {name} = {written(read)} ?? {self._new(heir, '', None)}"
        else:
            line = f"import {{ {heir.thing.name} as {name} }} from {script.quoted(heir.thing.owner)}"
        yield script.after(statement, f"\n{line}{end}")
        yield script.replace(read, name)
        yield from _with_defaults(script, read, heir)

    def _taken_apart(self, pattern: Node, namespace: str, require: str | None) -> Iterator[Edit]:
        for part in parts(pattern):
            if part.type in ("shorthand_property_identifier_pattern", "pair_pattern"):
                local = part.child_by_field_name("value") or part
                if (
                    local.child_count
                    or not (heir := self._heir(text(key_node(part))))
                    or self._is_adapted(heir)
                ):
                    continue
                if not require and heir.thing.owner != self.module:
                    raise NotUnderstood
                if self.upgrade.keeps_baseline or heir.thing.owner != self.module:
                    yield self.script.after(part, f" = {self._new(heir, namespace, require)}")
                else:
                    yield self.script.replace(part, f"{heir.thing.name}: {text(local)}")
                for use in self._uses(local):
                    yield from _with_defaults(self.script, use, heir)

    def _is_adapted(self, heir: Heir) -> bool:
        """Whether the script falls back to the heir already."""
        name = re.escape(heir.thing.name.encode())
        return bool(re.search(rb"(\?\?|\|\|)[^\n;?|]{0,160}?\b%s\b" % name, self.script.code))


def _next_statement(node: Node) -> Node | None:
    following = node.next_named_sibling
    return _next_statement(following) if following and following.type == "comment" else following


def _specifier(old: Node, heir: Heir) -> str:
    return " as ".join(dict.fromkeys([heir.thing.name, text(old.children[-1])]))


def _with_only(script: Script, statement: Node, items: list[Node], kept: dict[Node, str]) -> str:
    """The import, in the layout that it has."""

    def between(start: int, end: int) -> str:
        return script.code[start:end].decode(errors="surrogateescape")

    gaps = {one: between(one.end_byte, other.start_byte) for one, other in itertools.pairwise(items)}
    inner = "".join(name + gaps.get(one, "") * (one != [*kept][-1]) for one, name in kept.items())
    return (
        between(statement.start_byte, items[0].start_byte)
        + inner
        + between(items[-1].end_byte, statement.end_byte)
    )


def _with_defaults(script: Script, use: Node, heir: Heir) -> Iterator[Edit]:
    """Spell out the options whose default the heir has changed."""
    holder = outermost(use).parent
    if not heir.defaults or not holder or holder.type == "jsx_closing_element":
        return
    if holder.type in ("jsx_opening_element", "jsx_self_closing_element"):
        given = {text(one).partition("=")[0] for one in holder.children_by_field_name("attribute")}
        if more := "".join(f" {key}={{{value}}}" for key, value in heir.defaults.items() if key not in given):
            yield script.after(use, more)
        return
    call = holder.parent if holder.type == "arguments" and parts(holder)[0] == outermost(use) else None
    if not call or not re.search(r"\b_?(jsxs?|createElement|h|e)\)?$", field_text(call, "function")):
        raise NotUnderstood
    options = [unwrapped(one) for one in arguments(call)[1:2]]
    own = parts(options[0]) if options and options[0].type == "object" else []
    given = {text(key_node(one)) for one in own}
    if not (more := ", ".join(f"{key}: {value}" for key, value in heir.defaults.items() if key not in given)):
        return
    if own:
        yield script.before(own[0], f"{more}, ")
    elif not options:
        yield script.edit(holder.end_byte - 1, holder.end_byte - 1, f", {{ {more} }}")
    elif options[0].type in ("object", "null"):
        yield script.replace(options[0], f"{{ {more} }}")
    else:
        raise NotUnderstood
