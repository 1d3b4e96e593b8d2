"""Give a plugin's messages the source `plugin:NAME`, which is what the host makes of its stored ones.

An older host must go on getting `plugin`: a log with any other kind could not be migrated later.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from dshrig.fix.helper import Helper, is_module, styled, without
from dshrig.fix.job import Changes, Job, NotUnderstood
from dshrig.fix.manifest import Setting
from dshrig.fix.reading import constant, half, last_name, members, reads, value_of
from dshrig.fix.script import Edit, Script, written
from dshrig.javascript.syntax import above, field, field_text, literal, outermost, parts, text, unwrapped

_PACKAGE, _FORMAT = "@deepseek-ai/dsh-session", "SESSION_FORMAT_VERSION"
_HEAD = re.compile(r"#!|.use strict|import[\s{*'\"]")
_SOURCE = Helper("""
// From session format 4 on, a source names its plugin in `kind`.
function sourceOfPlugin(plugin«: string»)«: { kind: 'plugin'; plugin: string }» {
  return SESSION_FORMAT_VERSION < 4 ? { kind: 'plugin', plugin } : { kind: `plugin:${plugin}` }« as never»;
}
""")
_IS_FROM = Helper("""
// A source has either form, by the session format of the host.
function isFromPlugin(source«: any», plugin«: string»)«: boolean» {
  return source?.kind === `plugin:${plugin}` || (source?.kind === 'plugin' && source.plugin === plugin);
}
""")


def mend(job: Job) -> Changes:
    if "requires a producer-owned source" not in job.cause.said:
        return
    scripts = half(job.draft, browser=False)
    sources = [(script, one) for script in scripts for one in _sources(script)]
    names = {constant(value_of(members(one)["plugin"]), scripts) for _, one in sources} - {None}
    everywhere = [*scripts, *half(job.draft, browser=True)]
    tests = [edit for script in everywhere for edit in _tests(script, names, everywhere)]
    if not sources or not all(_SOURCE.fits(script) for script, _ in sources):
        return
    yield from tests
    for script, source in sources:
        yield from (_on_both if job.upgrade.keeps_baseline else _on_target)(script, source)
    manifest = job.draft.manifest
    if job.upgrade.keeps_baseline and _PACKAGE not in manifest.names("dependencies", "peerDependencies"):
        # As a peer, it is also left out of a bundle, which would otherwise freeze the number.
        peers = [name for name in manifest.names("peerDependencies") if name.startswith("@deepseek-ai/dsh-")]
        yield Setting(
            ("peerDependencies", _PACKAGE), manifest.get("peerDependencies", peers[0]) if peers else "*"
        )


def _sources(script: Script) -> Iterator[Node]:
    for word in script.words("kind"):
        pair = word.parent
        value, source = field(pair, "value"), pair.parent if pair else None
        if value and source and literal(unwrapped(value)) == "plugin" and "plugin" in members(source):
            labels = (field(one, "key") or field(one, "name") or field(one, "left") for one in above(source))
            is_source = "source" in text(next(filter(None, labels), None)).lower()
            if is_source and not _SOURCE.holds(script, source):
                yield source


def _on_both(script: Script, source: Node) -> Iterator[Edit]:
    fields = members(source)
    call = f"{_SOURCE.name}({written(value_of(fields['plugin']))})"
    if len(parts(source)) == 2:
        # `as const` takes no call.
        whole = outermost(source)
        yield script.replace(whole if text(whole).endswith("as const") else source, call)
    else:
        yield script.replace(fields["kind"], f"...{call}")
        yield without(script, fields["plugin"])
    yield from _SOURCE.added(script, source)
    if not next(script.words(_FORMAT), None):
        heads = [one for one in parts(script.root) if _HEAD.match(text(one))]
        form = "import {{ {} }} from '{}';" if is_module(script) else "const {{ {} }} = require('{}');"
        line = styled(script, form.format(_FORMAT, _PACKAGE))
        yield script.after(heads[-1], f"\n{line}") if heads else script.before(script.root, f"{line}\n\n")


def _on_target(script: Script, source: Node) -> Iterator[Edit]:
    fields = members(source)
    name = value_of(fields["plugin"])
    kind = script.quoted(f"plugin:{literal(name)}") if literal(name) else f"`plugin:${{{written(name)}}}`"
    yield script.replace(unwrapped(value_of(fields["kind"])), kind)
    yield without(script, fields["plugin"])


def _tests(script: Script, names: set[str | None], scripts: list[Script]) -> Iterator[Edit]:
    """A test of the kind alone also meant the host's messages, which now have kinds of their own."""
    kinds = [
        access.parent
        for access, holder in reads(script, "kind")
        if access.parent and _is_source(script, holder) and _asks_for_plugin(access.parent)
    ]
    for access, holder in reads(script, "plugin"):
        if not _is_source(script, holder):
            continue
        test = access.parent
        operator, name = text(field(test, "operator")), field(test, "right")
        is_understood = operator in ("===", "!==") and name and constant(name, scripts) in names
        if not (test and name and is_understood and _IS_FROM.fits(script)):
            raise NotUnderstood
        joint, start = b"&&" if operator == "===" else b"||", test.start_byte
        for kind in kinds:
            is_alike = field_text(kind, "operator") == operator
            if is_alike and script.code[kind.end_byte : test.start_byte].strip() == joint:
                start = kind.start_byte
                kinds.remove(kind)
                break
        call = f"{'!' * (operator == '!==')}{_IS_FROM.name}({written(holder)}, {written(name)})"
        yield script.edit(start, test.end_byte, call)
        yield from _IS_FROM.added(script, test)
    if kinds:
        raise NotUnderstood


def _is_source(script: Script, holder: Node) -> bool:
    return last_name(holder).lower() in ("source", "src") and not _IS_FROM.holds(script, holder)


def _asks_for_plugin(user: Node) -> bool:
    if user.parent and user.parent.type == "switch_statement":
        return any(literal(field(case, "value")) == "plugin" for case in parts(field(user.parent, "body")))
    return "plugin" in map(literal, parts(user))
