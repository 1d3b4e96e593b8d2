"""Every kind that a rule can give has words, and they are filled in as plain text."""

import ast
import inspect
import sys

import msgspec
import pytest
from jinja2 import meta

from dshrig.checks.causes import Cause, Changed, Quote, Remedy
from dshrig.checks.registry import RULES
from dshrig.checks.rule import Problem
from dshrig.plugins.plugin import Plugin
from dshrig.reports.model import Finding, PluginResult, Report
from dshrig.reports.patch_values import without_patch_values
from dshrig.reports.redaction import MASK, redacted
from dshrig.reports.sentences import advice, environment, message, templates

MODULES = {
    module.RULE.id: module
    for name, module in list(sys.modules.items())
    if name.startswith("dshrig.checks.") and hasattr(module, "RULE")
}
BOOM = Quote("boom.", "TypeError")


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) | literals(node.orelse)
    assert isinstance(node, ast.Constant), "Write the kind out, so that its template can be checked."
    return {node.value}


def problem(cause=None, remedy=None, **fields):
    return Problem(subject="", cause=cause, remedy=remedy, **fields)


def test_every_rule_has_words():
    assert templates().keys() == {rule.id for rule in RULES}


@pytest.mark.parametrize("shape", [Cause, Remedy])
@pytest.mark.parametrize("rule", [rule.id for rule in RULES])
def test_each_kind_has_a_template_of_known_fields(rule, shape):
    calls = [
        node for node in ast.walk(ast.parse(inspect.getsource(MODULES[rule]))) if isinstance(node, ast.Call)
    ]
    kinds = {
        kind for call in calls if ast.unparse(call.func) == shape.__name__ for kind in literals(call.args[0])
    }
    words = templates()[rule][shape.__name__.lower()]
    assert words.keys() == kinds
    for template in words.values():
        assert meta.find_undeclared_variables(environment().parse(template)) <= set(shape.__struct_fields__)
    names = ("a", "b")
    for kind in kinds:
        cause = Cause(
            kind,
            error=BOOM,
            what="port",
            names=names,
            services=names,
            denied=(("read", "a"),),
            changed=(Changed("a", "1", "2"),),
        )
        found = problem(cause, Remedy(kind, candidates=names, moves=(("a", names),)))
        assert (message if shape is Cause else advice)(rule, found)


@pytest.mark.parametrize(
    ("rule", "cause", "sentence"),
    [
        ("apply-failed", Cause("throws", error=BOOM), "It fails to start: TypeError: boom."),
        (
            "duplicate",
            Cause("taken", what="tool", name="x", host="1"),
            'The tool "x" is also registered by DSH 1 itself.',
        ),
        ("duplicate", Cause("row-taken", row="x", plugin="b"), 'The row id "x" is also used by b.'),
        (
            "host-broken",
            Cause("breaks-row", row="x", names=("a", "b")),
            'With it, the host\'s own row "x" does not start: it waits for "a" and "b"',
        ),
        (
            "host-broken",
            Cause("breaks-boot", what="vanished", during="turn", error=Quote("oh")),
            "With it, the host dies during the turn check: oh",
        ),
        (
            "denied",
            Cause("sandbox", denied=(("network", "a:1"), ("read", "{b}")), more=2),
            "The sandbox denied it the network (a:1), reading {b} and 2 more.",
        ),
        (
            "leftover",
            Cause("outlives", what="port", name="80"),
            "A listening port (80) that it started outlives its disposal.",
        ),
        (
            "browser-load",
            Cause("throws", error=BOOM, blocks_ui=True),
            "Its browser half fails as it starts: TypeError: boom. That keeps the whole web UI from loading.",
        ),
        (
            "scenario-changed",
            Cause(
                "differs",
                scenario="call",
                changed=(Changed("a", "1", "2"), Changed("b", lost="x", gained="y")),
                more=1,
            ),
            "The call answers differently: a was 1 and is 2; b has lost x and gained y; and 1 more.",
        ),
    ],
)
def test_wording(rule, cause, sentence):
    assert message(rule, problem(cause)) == sentence


def test_the_wording_of_moves_and_acceptances():
    moves = Remedy("move-import", moves=(("a", ("p", "q")), ("b", ("p",)), ("c", ("q",))))
    assert advice("import-failed", problem(remedy=moves)) == (
        "Import a from p or q, b from p and c from q, which exports it on this host."
    )
    accepted = Remedy("accepted", place="dshrig.toml:3", reason="Known.")
    assert advice("bom", problem(remedy=accepted)) == "Accepted (dshrig.toml:3): Known."


def test_only_partners_that_trials_found_come_first():
    cause, partners = Cause("throws", error=Quote("no")), (Plugin(name="a"), Plugin(name="b"))
    assert message("apply-failed", problem(cause, partners=partners)) == "It fails to start: no"
    together = problem(cause, partners=partners, only_together=True)
    assert message("apply-failed", together) == "Only together with a and b. It fails to start: no"


def test_a_plugins_text_is_no_template():
    text = "{{ 7 * 7 }} {% if %} {0} <b>&"
    assert message("logged-error", problem(Cause("logs", error=Quote(text)))).endswith(f": {text}")


def report(cause, remedy):
    finding = Finding(rule="r", severity="error", message="", advice="", cause=cause, remedy=remedy)
    plugins = [PluginResult(name="p", version="1", verdict="broken", findings=[finding])]
    return Report(
        command="check",
        baseline=None,
        target="1",
        plugins=plugins,
        hosts=[],
        checks=[],
        isolation=[],
        trials=1,
        seconds=1,
    )


def test_secrets_and_the_home_folder_stay_out_of_causes(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    cause = Cause("k", error=Quote("abcd1234efgh", "BadToken"), denied=(("read", f"{tmp_path}/a"),))
    (found,) = redacted(report(cause, Remedy("k", reason="token=abcd1234efgh"))).plugins[0].findings
    assert found.cause == Cause("k", error=Quote(MASK, "BadToken"), denied=(("read", "~/a"),))
    assert found.remedy.reason == f"token={MASK}"


def test_patch_values_stay_out_of_causes_and_the_report_still_opens():
    plugin = Plugin(name="p", settings=frozenset({"hunter", "export"}))
    cause = Cause(
        "no-export", missing="export", error=Quote("bad hunter"), changed=(Changed("a", '"hunter"'),)
    )
    data = msgspec.json.encode(without_patch_values(report(cause, Remedy("k", name="hunter")), [plugin]))
    assert b"hunter" not in data
    (found,) = msgspec.json.decode(data, type=Report).plugins[0].findings
    assert (found.cause.kind, found.cause.missing) == ("no-export", "export")
