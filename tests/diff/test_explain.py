import pytest

from dshrig.diff.model import Change, Diff
from dshrig.gate import run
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
    ],
)


def explain(message, **fields):
    finding = Finding(rule="r", severity="error", message=message, advice="Adapt.", **fields)
    result = PluginResult(name="p", version="1", verdict="regressed", findings=[finding])
    return explained(result, DIFF).findings[0]


@pytest.mark.parametrize(
    ("message", "gone", "hint"),
    [
        ("ctx.settings.register is not a function", 'register from the service "settings"', "configure"),
        ("store?.register is not a function", 'register from the service "settings"', "configure"),
        ("agent.session.events is not iterable", "Session.events from @x/session", "Session.ownEvents"),
        ('It waits for ever for the service "apiProxy".', "the service apiProxy", ""),
        ("Cannot find module @x/old/client", "the package @x/old", "@x/new"),
    ],
)
def test_a_finding_says_what_was_removed(message, gone, hint):
    finding = explain(message)
    assert finding.message == f"{message.rstrip('.')}. DSH removed {gone} between 1 and 2."
    assert hint in finding.advice


@pytest.mark.parametrize(
    ("message", "hint"),
    [
        ("@x/llm has no export named CallId on DSH 2.", "ToolCallId"),
        ("DSH 2 has no @x/old/client.", "@x/new"),
    ],
)
def test_a_finding_that_names_the_loss_gets_only_the_hint(message, hint):
    finding = explain(message)
    assert finding.message == message
    assert hint in finding.advice


@pytest.mark.parametrize(
    "message",
    [
        "ctx.tools.register is not a function",
        "register is not a function",
        "either.get is not a function",
        "ctx.settings.registerAll is not a function",
        'The tool "apiProxy" is gone.',
        "@x/other has no export named CallId on DSH 2.",
        "DSH 2 has no @x/older.",
    ],
)
def test_a_near_miss_is_left_alone(message):
    finding = explain(message)
    assert (finding.message, finding.advice) == (message, "Adapt.")


def test_an_old_error_is_left_alone():
    message = "ctx.settings.register is not a function"
    assert explain(message, seen_on="both").message == message


def test_a_gate_with_no_new_error_does_not_compare_the_hosts(monkeypatch):
    monkeypatch.setattr(run, "surface_diff", lambda *_: pytest.fail("It compared the hosts."))
    old = Finding(rule="crash", severity="error", message="", advice="", seen_on="both")
    results = {"a": PluginResult(name="a", version="1", verdict="broken", findings=[old])}
    assert run._with_explanations(results, None, None, print) == (results, [])
