"""Which keys of a registered object a host has stopped reading."""

import pytest
from tree_sitter import Parser

from dshrig.checks.api.definitions import changed_keys
from dshrig.javascript.modules import JAVASCRIPT
from dshrig.javascript.syntax import field, parts


def register(body):
    code = f"class Views {{ register(one) {{ {body} }} show() {{ return this.kept.view(this.kept.key) }} }}"
    return parts(field(Parser(JAVASCRIPT).parse(code.encode()).root_node.children[0], "body"))[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("this.kept = { key: one.key, view: one.wire.view }", {"view": "removed", "wire": "added"}),
        ("const { key, wire } = one", {"view": "removed", "wire": "added"}),
        ("this.kept = { key: one.key, view: one.wire?.view ?? one.view }", {}),
        ("this.kept = { ...one, wire: one.wire }", {}),
        ("check(one); this.kept = one.wire", {}),
        ("this.kept = { key: one.key }", {}),
    ],
)
def test_a_function_is_lost_where_the_target_reads_other_keys_and_keeps_nothing(body, expected):
    keys = changed_keys(register("this.kept = one"), register(body))
    assert {key: entry.state for key, entry in keys.items()} == expected
