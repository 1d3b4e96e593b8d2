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


TITLE = "function title() { const all = s.events; if (!Array.isArray(all)) return; return [...all].pop() }"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{TITLE} show(title() || 'Chat')", "SKIPS"),
        (f"{TITLE} const say = (key) => TEXTS[language()][key]; show(title() || say('chat'))", "SKIPS"),
        ("const NAME = 'Chat'; return s.events?.at(-1)?.title ?? NAME", "SKIPS"),
        ("if (!s.events) return 'Chat'; return titleIn(s.events)", "SKIPS"),
        ("let title = 'Chat'; if (s.events) title = s.events[0].title; show(title)", "SKIPS"),
        ("let title = 'Chat'; try { title = s.events[0].title } catch {}", "SKIPS"),
        ("return s.events?.('title') ?? 'Chat'", "DEFAULTS"),
        ("console.log('entries: ' + (s.events?.length ?? 'none'))", "FALLS_BACK"),
        ("const why = (said) => debug(said); why(`entries: ${s.events?.length ?? 'none'}`)", "FALLS_BACK"),
        ("return s.events ?? 20", "FALLS_BACK"),
        ("const most = s.events; return typeof most === 'number' ? most : 20", "FALLS_BACK"),
        ("const host = s.events ? 'old' : 'new'; if (host === 'old') use(s.events)", "FALLS_BACK"),
        (f"{TITLE} show(title() || s.title() || 'Chat')", "FALLS_BACK"),
        (f"{TITLE} show(s.title() || title() || 'Chat')", "FALLS_BACK"),
        (f"{TITLE} const ask = (key) => s.read(key); show(title() || ask('title'))", "FALLS_BACK"),
    ],
)
def test_a_constant_replaces_a_plain_value_but_not_what_is_worked_out_from_data(body, expected):
    assert first_outcome(body).name == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("const Dot = (p) => p.size; R.createElement(Dot, { all: s.events || null, size: 1 })", "FALLS_BACK"),
        ("function Dot({ size = 1 }) {} (0, R.jsx)(Dot, { all: s.events?.length ?? 0 })", "FALLS_BACK"),
        ("const h = R.createElement, Dot = () => 1, { events } = s; h(Dot, { events })", "FALLS_BACK"),
        ("function draw(size, all) { use(size) } draw(1, s.events)", "FALLS_BACK"),
        ("function draw(p) { const { size } = p } draw({ all: s.events })", "FALLS_BACK"),
        ("const Dot = (p) => p.all; R.createElement(Dot, { all: s.events || null })", "LOSES"),
        ("const Dot = (p) => show(p); R.createElement(Dot, { all: s.events })", "LOSES"),
        ("const Dot = ({ size, ...rest }) => rest; R.createElement(Dot, { all: s.events })", "LOSES"),
        ("R.createElement(HostsDot, { all: s.events })", "LOSES"),
        ("function draw() { use(arguments) } draw(s.events)", "LOSES"),
        ("let draw = () => {}; draw = use; draw(s.events)", "LOSES"),
        ("const draw = () => {}, all = s.events; draw({ all: all || null }); use(all.length)", "LOSES"),
        ("const draw = () => {}; draw(s.events.length)", "LOSES"),
    ],
)
def test_a_value_that_its_own_function_ignores_is_no_loss(body, expected):
    assert first_outcome(body).name == expected


def test_a_flag_that_is_set_either_way_rescues_nothing():
    assert first_outcome("try { s.events(1) } catch {} isDone = true") is Outcome.LOSES
    assert first_outcome("try { s.events(1) } catch { isNew = true }") is Outcome.FALLS_BACK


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
