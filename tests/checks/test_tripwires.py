"""What counts as a fallback, and that a wire changes nothing."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from dshrig.checks import tripwires
from dshrig.checks.tripwires.fallback import Outcome, outcome
from dshrig.checks.tripwires.source import Source
from dshrig.tools import toolchain


def parsed(code):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "index.js")).write_bytes(code.encode())
        return Source(path.parent, path)


def first_outcome(body, successors=()):
    source = parsed(f"function f(s) {{ {body} }}")
    return outcome(next(source.reads("events")), successors)


@pytest.mark.parametrize(
    "body",
    [
        "return s.events ?? s.log()",
        "return s.events ? () => s.events : s.log ? () => s.log() : () => { throw new Error('none') }",
        "return s.events || s.log?.() || []",
        "return s.events?.slice(1) ?? s.log(1)",
        "return typeof s.events === 'function' ? s.events() : s.log()",
        "return typeof s.events === 'undefined' ? s.log() : []",
        "return Array.isArray(s.events) ? s.events : s.log()",
        "if (s.events) return s.events; return s.log()",
        "if (!s.events) return s.log(); return []",
        "if (s && s.events != null) { use(s.events) } else { use(s.log()) }",
        "ctx.logger.debug('has %o', s.events)",
        "const all = s.events; console.log(`has ${all}`, { old: all })",
        "if (isList(s.events)) return s.events; return s.log()",
        "const old = s.events; if (old !== undefined) return old; return s.log()",
        "let all = s.events; if (!all) all = s.log(); return all",
        "const { events } = s; return events ?? s.log()",
        "const { events: all = s.log() } = s; return all",
        "const isOld = typeof s.events === 'object'; return isOld",
        "s.events ??= mine",
        "try { return s.events.slice() } catch { return s.log() }",
        "return (await s.events?.()) ?? DEFAULTS",
        "let read = () => config; try { const all = s.events(); read = () => all } catch { note() }",
        "let all; try { const old = s.events.slice(); all = old } catch { note(); all = mine() }",
    ],
)
def test_code_that_has_something_in_its_place_falls_back(body):
    assert first_outcome(body) is Outcome.FALLS_BACK


@pytest.mark.parametrize(
    "body",
    [
        "return s.events ?? []",
        "return s['events'] || []",
        "return Array.isArray(s.events) ? s.events : []",
        "return !Array.isArray(s?.events) ? [ ] : s.events",
        "return s.events?.length ?? 0",
        "return (s.events && s.events.length) || 0",
        "return s.events?.filter(Boolean).map(String) ?? []",
        "if (!s || !Array.isArray(s.events)) return []; return s.events",
        "if (s.events) { return s.events } /* none */ return []",
        "const all = s.events; return Array.isArray(all) ? all : []",
        "const all = s.events ?? null; return all.length",
        "const { events = [] } = s; return events",
        "const { events } = s; for (const one of events) use(one)",
        "return s.events.length",
        "return count(s.events)",
        "return s.events?.at(-1)",
        "try { return s.events.slice() } catch { return [] }",
        "try { use(s.events.length) } catch {}",
        "let all = []; try { const old = s.events.slice(); all = old } catch {}",
        "let all = mine(); try { all = s.events; use(all) } catch {}",
        "const all = s.events; console.log(all); return all.length",
        "console.log(s.events.length)",
    ],
)
def test_code_that_goes_on_with_nothing_loses_the_data(body):
    assert first_outcome(body) is Outcome.LOSES


@pytest.mark.parametrize(
    "body",
    [
        "if (!s.events) return; use(s.events)",
        "s.events?.forEach(use)",
        "return s.events ? () => s.events : s.id ? () => { throw new Error('none') } : void 0",
        "return s.events && s.events[0]",
        "if (typeof s.events === 'function') s.events()",
        "const all = s.events; if (all === undefined) { showToast('none'); return } use(all)",
    ],
)
def test_code_that_only_steps_around_it_skips_the_work(body):
    assert first_outcome(body) is Outcome.SKIPS


def test_a_successor_in_the_same_function_is_a_fallback():
    body = "const old = s.events ?? []; return [...old, ...(s.ownEvents?.() ?? [])]"
    assert first_outcome(body) is Outcome.LOSES
    assert first_outcome(body, ["Session.ownEvents"]) is Outcome.FALLS_BACK


def test_a_read_is_found_by_its_offset_after_wide_characters():
    code = "// 记忆 😀😀😀😀😀😀😀😀\r\nconst a = s.events ?? s.log(), b = s.events ?? []"
    offsets = [len(code[:at].encode("utf-16-le")) // 2 for at in (code.find("events"), code.rfind("events"))]
    found = [outcome(parsed(code).read_at("events", 2, offset)) for offset in offsets]
    assert found == [Outcome.FALLS_BACK, Outcome.LOSES]


def test_a_wire_sees_a_read_and_changes_nothing():
    module = (Path(tripwires.__file__).parent / "wire.mjs").as_uri()
    command = [toolchain.node(), Path(__file__).with_name("wired_class.mjs"), module]
    plain, wired = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (plain.pop("reads"), wired.pop("reads")) == ([], ["events", "Config"])
    assert wired == plain
