"""The renames that the real hosts lack, on constructed ones. Each has a near miss that only looks alike."""

import json

import pytest

from dshrig.checks.causes import Cause
from dshrig.diff.model import Change, Diff
from dshrig.fix.draft import Draft
from dshrig.fix.heirs import Heirs
from dshrig.fix.job import Upgrade
from dshrig.fix.search import proposals
from dshrig.hosts.host import Host, HostPackage
from dshrig.reports.model import Finding

OLD, NEW = "@deepseek-ai/dsh-notes", "@deepseek-ai/dsh-memos"
SERVICE = """class Store extends Service {
  constructor(ctx) { super(ctx, "%s"); this.items = new Map() }
  add(key, text) { if (this.items.has(key)) throw new Error("taken"); this.items.set(key, text) }
}"""
OTHER_SERVICE = """class Mailer extends Service {
  constructor(ctx) { super(ctx, "%s") }
  add(key, text) { return fetch(this.address + key, { method: "POST", body: text }) }
}"""
SLOT = 'function Card({ note }) { return renderSlot("%s", { %s }) }'
CLIP = "function clip(text, most) { return text.length > most ? text.slice(0, most) + '...' : text }"
OTHER_CLIP = "function clip(path, area) { for (const one of path.points) area.hold(one); area.draw(path) }"
METHOD = """class Store extends Service {
  constructor(ctx) { super(ctx, "notes") }
  %s(key) { const found = this.items.get(key); if (!found) throw new Error("no such note"); return %s }
}"""


def added(subject, name):
    return [Change(subject=subject, action="added", name=name)]


# The baseline's code, the target's, its look-alike, the changes and the cause.
HOSTS = {
    "service": (
        SERVICE % "notes",
        SERVICE % "memos",
        OTHER_SERVICE % "memos",
        added("service", "memos"),
        Cause("loses", missing="service", services=("notes",)),
    ),
    "slot": (
        SLOT % ("note.actions", "note"),
        SLOT % ("note.card.actions", "note"),
        SLOT % ("note.card.actions", "id: note.id"),
        added("slot", "note.card.actions"),
        Cause("no-slot", slot="note.actions", in_browser=True),
    ),
    "package": (
        CLIP,
        CLIP,
        OTHER_CLIP,
        [Change(subject="package", action="removed", name=OLD, moved_to=(NEW,))],
        Cause("no-module", missing="module", module=OLD),
    ),
    "member": (
        METHOD % ("readNote", "found"),
        METHOD % ("readOne", "found"),
        METHOD % ("async readOne", "found"),
        [],
        Cause("loses", missing="service-member", member="notes.readNote"),
    ),
}
FILL = "ctx.slots.inject(%s, () => ctx.slots.register({ name: %s }, Pin))"
# The plugin's code, then what it becomes for both hosts and for the target alone.
CASES = [
    (
        "service",
        "const all = ctx.get('notes')",
        "const all = ctx.get('notes') ?? ctx.get('memos')",
        "const all = ctx.get('memos')",
    ),
    (
        "service",
        "const inject = ['notes']; ctx.notes.add('a', 'notes')",
        None,
        "const inject = ['memos']; ctx.memos.add('a', 'notes')",
    ),
    (
        "slot",
        FILL % (("'note.actions'",) * 2),
        "for (const slotName of ['note.actions', 'note.card.actions']) " + FILL % (("slotName",) * 2),
        FILL % (("'note.card.actions'",) * 2),
    ),
    (
        "package",
        f"import {{ clip }} from '{OLD}'",
        f"const dshNotes = await import('{OLD}').catch(() => undefined)\n\n"
        f"const clip = dshNotes?.clip ?? (await import('{NEW}')).clip",
        f"import {{ clip }} from '{NEW}'",
    ),
    ("package", f"import {{ clip, trim }} from '{OLD}'", None, None),
    (
        "member",
        "if (ctx.notes.readNote) show(ctx.notes.readNote(key))\nmine.readNote(key)",
        "if (ctx.notes.readNote ?? ctx.notes.readOne) "
        "show(ctx.notes.readNote ? ctx.notes.readNote(key) : ctx.notes.readOne(key))\nmine.readNote(key)",
        "if (ctx.notes.readOne) show(ctx.notes.readOne(key))\nmine.readNote(key)",
    ),
    ("member", "const read = ctx.notes.readNote", None, None),
]


def host(folder, package, code, in_browser):
    (folder / "lib").mkdir(parents=True)
    (folder / "package.json").write_text(json.dumps({"name": package, "main": "lib/index.js"}))
    (folder / "lib" / ("client.js" if in_browser else "index.js")).write_text(code)
    return Host(
        "1.0.0", "npm", folder, folder, True, {package: HostPackage(folder, "1.0.0")}, frozenset(), ""
    )


def mended(folder, kind, code, *, keeps_baseline=True, is_alike=False):
    old, new, alike, changes, cause = HOSTS[kind]
    baseline = host(folder / "old", OLD, old, cause.in_browser)
    target = host(folder / "new", NEW, alike if is_alike else new, cause.in_browser)
    diff = Diff(baseline="1.0.0", target="2.0.0", changes=changes, not_compared=[])
    upgrade = Upgrade(baseline=baseline, target=target, diff=diff, keeps_baseline=keeps_baseline)
    # These hosts have no page to look at.
    vars(upgrade)["heirs"] = Heirs(baseline, target, lambda _: changes)
    (plugin := folder.resolve() / "plugin").mkdir()
    (plugin / "package.json").write_text('{"name": "plugin"}')
    (plugin / "index.js").write_text(code)
    finding = Finding(
        rule="removed-api", severity="error", message="", advice="", file="index.js", line=1, cause=cause
    )
    draft = Draft(plugin)
    edits = (change for mend in proposals(draft, [finding], upgrade, []) for change in mend.changes)
    return draft.edited(edits).changed.get("index.js", b"").decode() or None


@pytest.mark.parametrize(("kind", "code", "both", "alone"), CASES)
def test_only_a_true_rename_is_followed(tmp_path, kind, code, both, alone):
    assert mended(tmp_path / "both", kind, code) == both
    assert mended(tmp_path / "alone", kind, code, keeps_baseline=False) == alone
    assert mended(tmp_path / "alike", kind, code, keeps_baseline=False, is_alike=True) is None
    assert mended(tmp_path / "again", kind, both or code) is None
