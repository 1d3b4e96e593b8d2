import pytest

from dshrig.checks.causes import Cause, Quote, Remedy, removals_behind
from dshrig.diff.model import Change, Diff
from dshrig.reports.explain import explained
from dshrig.reports.model import Finding, PluginResult


def member(name, action="removed", subject="service-member", **fields):
    owner, _, rest = name.partition(".")
    return Change(
        subject=subject, action=action, name=name, owner=owner, member=rest, detail="method", **fields
    )


DIFF = Diff(
    baseline="1",
    target="2",
    not_compared=[],
    changes=[
        member("settings.register"),
        member("settings.configure", "added"),
        member("settings.get"),
        member("jobs.get"),
        member("Session.events", subject="member", module="@x/session", successors=("Session.ownEvents",)),
        Change(subject="service", action="removed", name="apiProxy"),
        Change(
            subject="export", action="removed", name="CallId", module="@x/llm", successors=("ToolCallId",)
        ),
        Change(subject="package", action="removed", name="@x/old", moved_to=("@x/new",)),
        Change(subject="row", action="removed", name="cron"),
        Change(subject="config-key", action="removed", name="web.port", owner="web"),
    ],
)


def thrown(text, **fields):
    return Cause("throws", error=Quote(text, "TypeError"), **fields)


def export(module):
    return Cause("no-export", missing="export", module=module, symbol="CallId")


def explain(cause, message="It fails.", **fields):
    finding = Finding(rule="r", severity="error", message=message, advice="Adapt.", cause=cause, **fields)
    result = PluginResult(name="p", version="1", verdict="regressed", findings=[finding])
    return explained(result, DIFF).findings[0]


@pytest.mark.parametrize(
    ("cause", "name"),
    [
        (thrown("ctx.settings.register is not a function"), "settings.register"),
        (thrown("agent.session?.events is not iterable"), "Session.events"),
        (Cause("loses", missing="member", member="Session.events"), "Session.events"),
        (Cause("waits", services=("tools", "apiProxy")), "apiProxy"),
        (Cause("status", actual='"ctx.jobs.get is not a function"'), "jobs.get"),
        (export("@x/llm"), "CallId"),
        (Cause("no-module", missing="module", module="@x/old/client"), "@x/old"),
        (Cause("no-row", missing="row", row="cron"), "cron"),
        (Cause("no-setting", missing="config-key", row="web", setting="port"), "web.port"),
    ],
)
def test_a_cause_leads_to_its_removal(cause, name):
    assert [change.name for change in removals_behind(cause, DIFF.changes)] == [name]


@pytest.mark.parametrize(
    ("cause", "gone", "hint", "is_proof"),
    [
        (
            thrown("ctx.settings.register is not a function"),
            'register from the service "settings"',
            "configure",
            True,
        ),
        (
            thrown("store?.register is not a function"),
            'register from the service "settings"',
            "configure",
            False,
        ),
        (
            thrown("agent.session.events is not iterable"),
            "Session.events from @x/session",
            "Session.ownEvents",
            True,
        ),
        (Cause("waits", services=("apiProxy",)), "the service apiProxy", "", True),
        (thrown("Cannot find module @x/old/client"), "the package @x/old", "@x/new", False),
    ],
)
def test_a_finding_says_what_was_removed_even_where_that_is_a_guess(cause, gone, hint, is_proof):
    finding = explain(cause)
    assert finding.message == f"It fails. DSH removed {gone} between 1 and 2."
    assert hint in finding.advice
    assert bool(removals_behind(cause, DIFF.changes)) == is_proof


def test_a_finding_that_names_the_loss_gets_only_the_hint():
    finding = explain(export("@x/llm"))
    assert (finding.message, finding.advice) == ("It fails.", "Adapt. Likely in its place: ToolCallId.")


def test_a_tripwire_gets_no_second_hint():
    assert explain(Cause("loses", missing="member", member="Session.events")).advice == "Adapt."


def test_a_move_is_told_once():
    cause = Cause("no-module", missing="module", module="@x/old")
    assert explain(cause).advice == "Adapt. Look in @x/new."
    assert explain(cause, remedy=Remedy("move-import", moves=(("a", ("@x/new",)),))).advice == "Adapt."


@pytest.mark.parametrize(
    "cause",
    [
        thrown("ctx.tools.register is not a function"),
        thrown("register is not a function"),
        thrown("either.get is not a function"),
        thrown("ctx.settings.registerAll is not a function"),
        thrown("ctx.settings.register is not a function", in_browser=True),
        Cause("lost", what="tool", name="apiProxy"),
        Cause("stalls", row="cron"),
        export("@x/other"),
        Cause("no-module", missing="module", module="@x/older"),
    ],
)
def test_a_near_miss_is_left_alone_whatever_its_message_says(cause):
    message = "ctx.settings.register is not a function"
    finding = explain(cause, message)
    assert (finding.message, finding.advice, removals_behind(cause, DIFF.changes)) == (message, "Adapt.", [])


def test_an_old_error_is_left_alone():
    assert explain(thrown("ctx.settings.register is not a function"), seen_on="both").message == "It fails."


def test_a_gate_with_no_fault_does_not_compare_the_hosts(simulator):
    plugins, _, hosts = simulator.world({"a": {}}, {"a": {}}, aborts=False)
    results = simulator.scripted(hosts, plugins, changes=lambda: pytest.fail("It compared the hosts."))
    assert [result.verdict for result in results.values()] == ["pass"]
