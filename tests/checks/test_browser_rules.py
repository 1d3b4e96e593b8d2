"""The browser rules and the screenshot, on made-up visits."""

import os
from pathlib import Path

import msgspec
import pytest

from dshrig.checks import registry as rules
from dshrig.checks.browser import browser_slot
from dshrig.checks.browser.browser_surfaces import surfaces
from dshrig.checks.browser.result import FailedRequest, Offer, PageError, PageProperty, Part, SlotUse, Visit
from dshrig.checks.case import Boot, Case
from dshrig.checks.surface import Surface
from dshrig.hosts.host import Host
from dshrig.inputs.manifest import parse_manifest
from dshrig.plugins.plugin import Plugin
from dshrig.reports.model import Finding, PluginResult
from dshrig.reports.screenshots import with_screenshot
from dshrig.trial.control import Control
from dshrig.trial.observation import Denial, Fault, Frame, Observation

HOST = Host("1.0.0", "npm", Path(), Path(), True, {}, frozenset(), "")
MANIFEST = parse_manifest(b'{"dsh": {\n"client": {"platform": "web"}}}', "")
PLUGINS = {name: Plugin(name=name, manifest=MANIFEST) for name in "ab"}
RUNNING = tuple(Part(package=name, state="active") for name in PLUGINS)


def at(*names):
    return tuple(Frame(f"node_modules/{name}/client.js", 7) for name in names)


def fault(message, *names):
    return Fault(name="TypeError", message=message, frames=at(*names))


def seen(parts=RUNNING, **found):
    return Observation(ending="ready", stages={"browser": msgspec.to_builtins(Visit(parts=parts, **found))})


def blame(target, baseline=None, empty=None):
    """Each browser problem, as plugin, rule, severity and line."""

    def case(plugin, observed):
        return observed and Case(plugin, Boot(HOST, Control(empty or seen()), (*PLUGINS.values(),), observed))

    return [
        (name, key.rule, problem.severity, problem.place[1])
        for name, plugin in PLUGINS.items()
        for key, problem in (
            rules.inspect(case(plugin, target)) | rules.compare(case(plugin, baseline), case(plugin, target))
        ).items()
        if key.rule.startswith("browser-")
    ]


def test_a_bundle_that_does_not_parse_takes_the_blame_for_the_script_it_shares():
    parts = tuple(Part(package=name, state="failed", fault=fault("not registered")) for name in PLUGINS)
    error = PageError(kind="uncaught", fault=fault("Unexpected token"), frames=at("b"))
    assert blame(seen(parts, errors=(error,), failure="blocked")) == [("b", "browser-load", "error", 7)]


def test_a_wait_counts_only_where_no_provider_may_have_failed():
    waiting = Part(package="a", state="pending", waiting_for=("notes",))
    failed = Part(package="b", state="failed", fault=fault("boom", "b"))
    assert blame(seen((waiting, failed), failure="blocked")) == [("b", "browser-load", "error", 7)]
    assert blame(seen((waiting, RUNNING[1]), failure="blocked")) == [("a", "browser-load", "error", 2)]


def test_an_entry_may_move_to_another_slot_but_not_vanish():
    old, new = (SlotUse(slot=slot, state="filled", frames=at("a")) for slot in ("old", "new"))
    assert blame(seen(slots=(new,)), seen(slots=(old,))) == []
    assert blame(seen(slots=(new,)), seen(slots=(old, new))) == [("a", "browser-slot", "error", 7)]
    assert blame(seen(failure="blocked by another"), seen(slots=(old,))) == []


@pytest.mark.parametrize(
    ("before", "now", "severities"),
    [
        ("reaches reaches unread", "shadowed reaches reaches", ["error"]),
        ("reaches reaches reaches", "unread unread reaches", ["error"]),
        ("reaches " * 200, "unread " * 3 + "reaches " * 197, ["note"]),
        ("reaches unread", "unread reaches", []),
        ("reaches reaches unread", "unread unread reaches", ["note"]),
        ("unread shadowed", "unread shadowed", []),
        ("reaches", "", []),
    ],
    ids=["shadowed", "most-dropped", "few-dropped", "both-names", "merged", "never-reached", "not-set"],
)
def test_a_style_counts_where_it_reached_the_ui_and_nothing_takes_its_place(before, now, severities):
    def styled(states):
        own = [PageProperty(name=f"--{n}", state=one, frames=at("a")) for n, one in enumerate(states.split())]
        return seen(properties=(*own, PageProperty(name="--0", state="reaches", frames=at("b"))))

    assert blame(styled(now), styled(before)) == [("a", "browser-slot", one, 7) for one in severities]
    assert blame(styled(now)) == []


@pytest.mark.parametrize(
    ("rule", "found"),
    [
        ("browser-error", {"errors": (PageError(kind="logged", fault=fault("boom"), frames=at("b", "a")),)}),
        (
            "browser-request",
            {"requests": (FailedRequest(method="GET", path="/a", status=500, frames=at("b", "a")),)},
        ),
    ],
)
def test_only_what_is_new_counts_and_a_wrapper_is_not_its_author(rule, found):
    assert blame(seen(**found), seen()) == [("a", rule, "error", 7)]
    assert blame(seen(**found)) == [("a", rule, "note", 7)]
    assert blame(seen(**found), seen(**found)) == []
    assert blame(seen(**found), seen(), empty=seen(**found)) == []


def test_a_missing_slot_is_certain_and_an_entry_that_vanishes_is_not():
    def loss(*slots):
        old, new = (
            seen(slots=uses) for uses in ((SlotUse(slot="bar", state="filled", frames=at("a")),), slots)
        )
        cases = (Case(PLUGINS["a"], Boot(HOST, Control(seen()), (PLUGINS["a"],), one)) for one in (old, new))
        (problem,) = browser_slot.RULE.compare(*cases)
        return problem.cause.kind, problem.cause.slot, problem.remedy.kind, problem.is_certain

    assert loss(SlotUse(slot="bar", state="missing", frames=at("a"))) == (
        "no-slot",
        "bar",
        "replace-slot",
        True,
    )
    assert loss() == ("lost", "bar", "trace", False)


def test_the_lack_of_internet_is_no_fault():
    error = PageError(kind="uncaught", fault=fault("Failed to fetch", "a"))
    request = FailedRequest(method="GET", path="/a", status=502, answer="fetch failed", frames=at("a"))
    assert blame(seen(errors=(error,), requests=(request,)), seen()) == []


def after(step, message="boom", kind="uncaught", **found):
    """A visit in which plugin a's code throws at that step."""
    error = PageError(kind=kind, fault=fault(message, "a"), slot="page", step=step)
    return seen(errors=(error,), steps=(step,), **found)


ERROR, NOTE = ([("a", "browser-error", severity, 7)] for severity in ("error", "note"))


def test_a_control_that_throws_counts_only_where_it_worked_on_the_baseline():
    assert blame(after("use Save"), seen(steps=("use Save",))) == ERROR
    assert blame(after("use Save"), after("use Save", "worded otherwise")) == []
    assert blame(after("use Save"), seen()) == []
    assert blame(after("use Save")) == []


def test_one_host_is_enough_only_where_no_click_or_request_can_be_the_cause():
    asked = {"outside_askers": (at("a")[0].path,)}
    assert blame(after("show page", kind="render")) == ERROR
    assert blame(after("use Save", "open is not a function")) == ERROR
    assert blame(after("use Save", kind="render")) == NOTE
    assert blame(after("show page", kind="render", **asked)) == NOTE
    assert blame(after("show page", kind="render", **asked), after("show page", kind="render", **asked)) == []


@pytest.mark.parametrize(("denied", "found"), [("b", "error"), ("a", "note")])
def test_a_request_to_the_host_excuses_an_error_only_if_its_host_half_was_denied_something(denied, found):
    visit = after("show page", kind="render", askers=(at("a")[0].path,))
    denials = (Denial(kind="network", target="example.invalid:443", frames=at(denied)),)
    assert [one[2] for one in blame(msgspec.structs.replace(visit, denials=denials))] == [found]


def test_an_entry_that_the_baseline_never_showed_has_not_regressed():
    def baseline(unused):
        offer = Offer(kind="slot", name="page: a", frames=at("a"), unused=unused)
        return seen(steps=("message",), surfaces=(offer,))

    target = after("message", kind="render", outside_askers=(at("a")[0].path,))
    assert blame(target, baseline(None)) == ERROR
    assert blame(target, baseline("not-shown")) == NOTE


def test_a_request_from_a_control_is_held_only_to_the_same_control():
    request = FailedRequest(method="POST", path="/a", status=400, frames=at("a"), step="use Save")
    target = seen(requests=(request,), steps=("use Save",))
    assert blame(target, seen(steps=("use Save",))) == [("a", "browser-request", "error", 7)]
    assert blame(target, seen()) == blame(target) == []


def test_each_entry_and_command_is_a_surface_of_its_own_plugin():
    observed = seen(
        surfaces=(
            Offer(kind="slot", name="bar: x", frames=at("a")),
            Offer(kind="slot", name="page: x", frames=at("a"), unused="not-shown"),
            Offer(kind="command", name="pick", frames=at("a"), unused="not-in-menu"),
            Offer(kind="command", name="other", frames=at("b")),
        ),
        slots=(
            SlotUse(slot="bar", entry="x", state="filled", frames=at("a")),
            SlotUse(slot="gone", state="missing", frames=at("a")),
        ),
        errors=(PageError(kind="render", fault=fault("boom"), slot="page", frames=at("a")),),
    )
    assert surfaces(Case(PLUGINS["a"], Boot(HOST, Control(seen()), (*PLUGINS.values(),), observed))) == [
        Surface("browser command", "pick", "not-in-menu"),
        Surface("slot", "bar: x"),
        Surface("slot", "gone", "no-slot"),
        Surface("slot", "page: x", "throws", "TypeError: boom"),
    ]


def test_a_screenshot_is_kept_for_the_findings_that_it_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path))
    stale = tmp_path / "screenshots" / "web-ui-0.png"
    stale.parent.mkdir()
    stale.touch()
    os.utime(stale, (0, 0))
    findings = [
        Finding(rule=rule, severity="error", message="", advice="", seen_on=host)
        for rule, host in (("browser-load", "target"), ("browser-slot", "baseline"), ("crash", "target"))
    ]
    result = PluginResult(name="a", version="1", verdict="regressed", findings=findings)
    shown, *others = with_screenshot(result, seen(screenshot=b"picture")).findings
    assert Path(shown.screenshot).read_bytes() == b"picture"
    assert others == findings[1:]
    assert not stale.exists()
