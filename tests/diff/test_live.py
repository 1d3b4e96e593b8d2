"""Events, shapes and the web UI."""

import pytest

from dshrig.base.progress import silent
from dshrig.checks.api import observe
from dshrig.diff.compare_live import compare_events, compare_live
from dshrig.diff.model import Gap
from dshrig.diff.run import run_diff
from dshrig.diff.surface import Live, Package, Shapes, Surface


def test_an_event_is_removed_only_if_nothing_names_it_and_its_package_is_shipped():
    packages = {
        "a": Package({}, events=frozenset({"a/gone", "a/named"})),
        "b": Package({}, events=frozenset({"b/x"})),
    }
    new = Surface(label="new", names=frozenset({"a/named"}), unshipped=frozenset({"b"}))
    assert [one.name for one in compare_events(Surface(label="old", packages=packages), new)] == ["a/gone"]


def test_an_object_that_answers_to_any_name_loses_nothing_and_an_unread_page_is_a_gap():
    old = Shapes(owners={"plain": {"a": "", "b": ""}, "proxy": {"a": "", "b": ""}})
    new = Shapes(owners={"plain": {"b": ""}, "proxy": {"b": ""}}, open=frozenset({"proxy"}))
    change, gap = compare_live(
        (Surface(label=""), Live(old, old)), (Surface(label=""), Live(new, "No browser."))
    )
    assert (change.kind, change.name) == ("shape-removed", "plain.a")
    assert gap == Gap("browser services, modules and slots", "No browser.")


@pytest.mark.real_host
def test_what_a_turn_and_the_web_ui_have_lost_since_0_1_0():
    diff = run_diff("npm:0.1.0-rc.8", "0.2.1-rc.2", silent, replay=False, observe=observe.live_of)
    gone = {(change.subject, change.name) for change in diff.changes if change.action == "removed"}
    assert gone >= {
        ("event", "agent/session-start"),
        ("shape", "LogEntry<assistant/chunk>"),
        ("browser-service", "settingsScope"),
        ("browser-member", "sessions.open"),
        ("browser-member", "workspaces.startSession"),
        ("browser-member", "sessions.list.getSnapshot().current"),
        ("browser-module", "@deepseek-ai/dsh-client-runtime/client"),
        ("browser-export", "@deepseek-ai/dsh-client-ui-primitives.MessageText"),
        ("slot", "settings.plugin.item"),
    }
    # The page learns this one from the host, a moment after it has made the conversation.
    assert ("browser-member", "sessions.list.getSnapshot().byId[].cwd") not in gone
