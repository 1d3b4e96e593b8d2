"""Reach a service, or a method of one, by the name and on the service that it has on the target."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from dshrig.fix.host_code import Thing
from dshrig.fix.job import Changes, Job, NotUnderstood, ran_at
from dshrig.fix.reading import call_of, lookup
from dshrig.fix.script import Edit, Script, written
from dshrig.javascript.syntax import (
    field_text,
    is_in_type_query,
    is_optional,
    outermost,
    text,
    unwrapped,
)

_CONTEXT = re.compile(r"(this\.)?\w*(ctx|context|scope)", re.IGNORECASE)


def mend(job: Job) -> Changes:
    if not (found := job.succession("service", "member")):
        return
    gone, heir = found[0], found[1].thing
    if found[1].defaults:
        return
    # All sites at once: a test for the old method must not let the code go on to a call that is not mended.
    here = job.sites(gone.name)
    # The finding names a line, on which another object may have a method of that name.
    is_alone = sum((one.file, token.start_point[0] + 1) == ran_at(job.finding) for one, token in here) == 1
    for script in job.scripts() if gone.kind == "member" else job.draft.scripts.values():
        for token in script.words(gone.name):
            if gone.kind == "service":
                yield from _service(job, script, token, heir)
            elif (
                (read := token.parent)
                and read.type == "member_expression"
                and read.child_by_field_name("property") == token
            ):
                yield from _member(job, script, read, gone, heir, is_alone and (script, token) in here)


def _service(job: Job, script: Script, token: Node, heir: Thing) -> Iterator[Edit]:
    above = script.ancestors(token)
    is_asked_for = (
        token.type == "string_fragment" and above[1].type == "arguments" and lookup(above[2], text(token))
    )
    is_listed = (
        token.type == "string_fragment" and above[1].type == "array" and "inject" in text(above[2])[:40]
    )
    if not (is_asked_for or is_listed or lookup(above[0], text(token))):
        return
    if not job.upgrade.keeps_baseline:
        yield script.replace(token, heir.name)
    elif not is_asked_for:
        # A row cannot wait for either of two services.
        raise NotUnderstood
    elif not next(script.words(heir.name), None):
        call = above[2]
        yield script.enclose(
            call, f"{written(call)} ?? {field_text(call, 'function')}({script.quoted(heir.name)})"
        )


def _holder_of(script: Script, receiver: Node, service: str) -> Node | None:
    """What the receiver was taken from, where it is the service."""
    binding = script.scopes.binding(receiver) if receiver.type == "identifier" else None
    declarator = script.scopes.declarations(binding)[0].parent if binding else None
    value = (
        declarator and declarator.type == "variable_declarator" and declarator.child_by_field_name("value")
    )
    return lookup(value or receiver, service)


def _context(job: Job, script: Script, read: Node, holder: Node | None) -> str:
    """The name of a context that is in reach of `read`."""
    scopes = script.scopes
    if holder and (_CONTEXT.fullmatch(text(holder)) or job.draft.is_built(script.file)):
        names = [holder]
    else:
        names = [one for one in script.words("ctx") if one.type == "identifier"]
    above = script.ancestors(read)
    for name in names:
        binding = scopes.binding(name) if name.type == "identifier" else None
        if (binding and binding.scope in above) or read in script.ancestors(name):
            return written(name)
    raise NotUnderstood


def _member(
    job: Job, script: Script, read: Node, gone: Thing, heir: Thing, is_marked: bool
) -> Iterator[Edit]:
    receiver, token = read.children[0], read.children[-1]
    holder = _holder_of(script, unwrapped(receiver), gone.owner)
    is_named = text(unwrapped(receiver)).rpartition(".")[2].lower() == gone.owner.lower()
    if not (holder or is_named or is_marked) or is_in_type_query(read):
        return
    keeps, is_moved = job.upgrade.keeps_baseline, heir.owner != gone.owner
    lines = script.code[script.code.rfind(b"\n", 0, read.start_byte) + 1 :].partition(b"\n")[0]
    if (heir.owner if is_moved else f".{heir.name}").encode() in lines:
        return
    owner = f"({written(receiver)} as any)" if script.is_typescript and keeps else written(receiver)
    if is_moved:
        context = _context(job, script, read, holder)
        # The plugin's own type for it may have only what the plugin has used.
        is_cast = script.is_typescript and f"{context}.get(".encode() not in script.code
        owner = f"{f'({context} as any)' if is_cast else context}.get({script.quoted(heir.owner)})"
    user, call = outermost(read).parent, call_of(read)
    if not call and not (user and _is_test(user)):
        raise NotUnderstood
    may_lack = "?." in text(read)[len(text(receiver)) :] or (is_moved and (not call or is_optional(call)))
    new = f"{owner}{'?' * may_lack}.{heir.name}"
    is_first = any(
        one.type == "expression_statement" and one.start_byte == read.start_byte
        for one in script.ancestors(read)
    )
    if not keeps:
        if not is_moved:
            yield script.replace(token, heir.name)
        else:
            yield script.enclose(read, new) if is_first and new.startswith("(") else script.replace(read, new)
    elif heir.name == gone.name:
        yield script.enclose(receiver, f"{owner} ?? {written(receiver)}")
    elif not call:
        yield script.enclose(read, f"{written(read)} ?? {new}")
    else:
        given = script.code[read.end_byte : call.end_byte].decode(errors="surrogateescape")
        if "\n" in given or "(" in text(receiver).replace(".get(", ""):
            raise NotUnderstood
        choice = f"{written(read)} ? {written(call)} : {new}{given}"
        is_statement = call.parent and call.parent.type == "expression_statement"
        if is_statement and script.ancestors(call)[1].type in ("statement_block", "program"):
            yield script.replace(call, f"if ({written(read)}) {written(call)}; else {new}{given}")
        else:
            yield script.replace(call, choice) if is_statement else script.enclose(call, choice)


def _is_test(user: Node) -> bool:
    """Anything else takes the method from its object, and `this` with it."""
    return user.type in ("unary_expression", "if_statement") or field_text(user, "operator") in (
        "&&",
        "===",
        "!==",
    )
