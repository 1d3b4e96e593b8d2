"""The comparison itself, on small surfaces."""

import pytest

from dshrig.diff.compare import compare
from dshrig.diff.compare_behaviour import compare_behaviour
from dshrig.diff.model import Gap
from dshrig.diff.surface import GLOBAL, Class, Member, Module, Package, Row, Running, Service, Surface, Tool
from dshrig.replay.behaviour import Behaviour

METHOD, FIELD, OBJECT = Member("method", "Box"), Member("field", "Box"), Member("object", "Box")


def package(dependencies=(), **exports):
    return Package({".": Module(exports)}, dependencies)


def surface(**fields):
    return Surface(label="DSH", **fields)


def running(**fields):
    return surface(running=Running(**fields))


def found(old, new):
    changes, gaps = compare(old, new)
    return [(change.kind, change.name) for change in changes], [gap.name for gap in gaps]


def test_removals_come_first_and_say_where_an_export_went():
    old = surface(packages={"a": package(freeze=None, CallId=None), "b": package()})
    new = surface(packages={"a": package(ToolCallId=None), "b": package(freeze=None)})
    renamed, moved, *added = compare(old, new)[0]
    assert (renamed.kind, renamed.successors) == ("export-removed", ("ToolCallId",))
    assert (moved.name, moved.moved_to) == ("freeze", ("b",))
    assert [change.action for change in added] == ["added", "added"]


def test_a_name_that_many_modules_export_has_not_moved():
    others = {name: package(apply=None) for name in "bcde"}
    old, new = (surface(packages={"a": one, **others}) for one in (package(apply=None), package()))
    assert [change.moved_to for change in compare(old, new)[0]] == [()]


@pytest.mark.parametrize("lacking", [{"is_partial": True}, {"unshipped": frozenset("a")}])
def test_packages_that_a_build_leaves_out_are_neither_removed_nor_added(lacking):
    whole = surface(packages={"a": package(("b",)), "b": package()})
    assert found(whole, surface(**lacking)) == found(surface(**lacking), whole) == ([], ["a", "b"])
    assert found(whole, surface()) == ([("package-removed", "a"), ("package-removed", "b")], [])


def test_packages_that_only_a_build_without_profiles_holds_are_not_removed():
    assert found(surface(packages={"a": package()}, is_partial=True), surface()) == ([], ["a"])


def test_a_module_that_does_not_load_loses_nothing():
    broken = surface(packages={"a": Package({".": Module(unread="it throws")})})
    assert found(surface(packages={"a": package(x=None)}), broken) == ([], ["a"])


def test_members_are_told_apart_by_privacy_and_by_being_static():
    members = dict.fromkeys(("kept", "open", "_hidden", "declared"), METHOD)
    before, after = Class("Box", members, {"kept": METHOD}), Class("Box", {"kept": FIELD})
    old = surface(packages={"a": package(Box=before, default=before)})
    new = surface(packages={"a": package(Box=after, default=after)}, declared_private={"Box.declared"})
    assert [(change.member, change.private, change.static) for change in compare(old, new)[0]] == [
        ("_hidden", True, False),
        ("declared", True, False),
        ("kept", False, True),
        ("open", False, False),
    ]


def test_a_nested_member_counts_only_where_its_parent_was_read():
    def service(members):
        return running(services={"link": Service(members=members)})

    old = service({"rpc": OBJECT, "rpc.handle": METHOD})
    assert found(old, service({"rpc": OBJECT}))[0] == [("service-member-removed", "link.rpc.handle")]
    assert found(old, service({"rpc": FIELD}))[0] == []
    assert found(old, service({}))[0] == [("service-member-removed", "link.rpc")]


@pytest.mark.parametrize("state", ["broken", "disabled"])
def test_what_an_idle_row_gives_is_not_compared(state):
    old = running(
        services={"s": Service(row="r")},
        tools={"t": {GLOBAL: Tool()}},
        tool_rows={"t": "r"},
        rows={"r": Row("m", config_keys=("key",))},
    )
    changes, gaps = found(old, running(rows={"r": Row("m", state)}))
    assert changes == ([("row-changed", "r")] if state == "disabled" else [])
    assert sorted(gaps) == ["config of r", "service s", "tool t"]
    assert found(old, running(rows={"r": Row("m")})) == (
        [("service-removed", "s"), ("tool-removed", "t"), ("config-key-removed", "r.key")],
        [],
    )


def test_a_preset_that_fails_or_a_host_that_does_not_boot_loses_nothing():
    old = running(tools={"t": {"standard": Tool()}})
    assert found(old, running(failed_presets={"standard": "no"})) == ([], ["preset standard", "tool t"])
    assert found(old, surface(running="no profiles")) == ([], ["services, rows and tools"])


def test_schemas_differ_in_shape_and_not_in_prose_or_order():
    def tool(required=(), **properties):
        return running(tools={"t": {GLOBAL: Tool({"properties": properties, "required": required})}})

    text = {"type": "string"}
    old = tool(gone=text, mode={"enum": [1, 2], "description": "x"}, size=text, wide=text)
    new = tool(
        ["mode"], mode={"enum": [2, 1]}, size={"type": "number"}, wide={"oneOf": [{"type": "null"}, text]}
    )
    assert [(change.action, change.name, change.detail) for change in compare(old, new)[0]] == [
        ("removed", "t.gone", ""),
        ("changed", "t.mode", "now required"),
        ("changed", "t.size", 'type: "string" -> "number"'),
        ("added", "t.wide(null)", ""),
    ]


def test_behaviour_differs_in_result_or_in_what_was_observed():
    def seen(result, message="", **observed):
        return Behaviour(result, observed, message, "It holds.")

    old = {
        "lost": seen("pass"),
        "other": seen("pass", n=1),
        "same": seen("fail", "a"),
        "skipped": seen("pass"),
    }
    new = {
        "lost": seen("fail", "no"),
        "other": seen("pass", n=2),
        "same": seen("fail", "b"),
        "skipped": seen("skip", "none"),
    }
    lost, other, skipped = compare_behaviour(old, new, ("1", "2"))
    assert (lost.action, lost.detail) == ("removed", "It holds.\nNow fails: no")
    assert (other.action, other.detail) == ("changed", "It holds.\nn: 1 -> 2")
    assert skipped == Gap("skipped", "It was skipped on DSH 2: none")
