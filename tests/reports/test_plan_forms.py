"""A plan in each form of the report, through `render`."""

import html
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from dshrig.base.errors import InputError
from dshrig.cli import app
from dshrig.gate.request import Request
from dshrig.reports.json_file import read_any, write_json
from dshrig.reports.model import (
    Attempt,
    Finding,
    Plan,
    PlanStep,
    PluginChange,
    PluginResult,
    Stopover,
    WayBack,
)
from dshrig.reports.plan import plan_sections
from dshrig.upgrade.run import run_plan
from dshrig.upgrade.steps import Profile, backward, forward

PROFILE = Profile("my  <web>", None, {"a": "^1.0.0", "b": "file:../it's.tgz", "c": "1.0.0"})
CHANGES = [
    PluginChange(name="a", version="1.0.0", to="1.2.0", published=9, tried=[Attempt("1.2.0", "works")]),
    PluginChange(name="b", version="1.0.0", to=None, lost={"tool": ["b_search"], "route": ["/b"]}),
    PluginChange(name="c", version="1.0.0", to="1.0.0", exemption="c@1.0.0"),
]
PLAN = Plan(
    outcome="ready",
    changes=CHANGES,
    steps=forward(PROFILE, "0.2.1", CHANGES, {"b": ["profiles/web/cordis.patch.yml:4"]}),
    way_back=WayBack(works=False, blockers=["a"], steps=backward(PROFILE, "0.1.0", "0.2.1", CHANGES)),
    stopover=Stopover(version="0.1.5", between=3, tried=[Attempt("0.1.5", "works")]),
)


def render(report, folder, *options):
    write_json(report, folder / "stored.json")
    return CliRunner().invoke(app, ["render", str(folder / "stored.json"), *map(str, options)])


def test_every_form_has_the_commands_in_order(report, tmp_path):
    files = {form: tmp_path / f"report.{form}" for form in ("json", "html", "markdown", "junit")}
    options = [word for form, path in files.items() for word in (f"--{form}", path)]
    result = render(replace(report, plan=PLAN), tmp_path, "--annotations", *options)
    terminal, _, annotations = result.stdout.partition("::notice")
    forms = [
        terminal,
        annotations,
        html.unescape(files["html"].read_text("utf-8")),
        files["markdown"].read_text("utf-8"),
        ElementTree.parse(files["junit"]).find(".//testcase[@name='plan']/system-out").text,
    ]
    commands = [step.command for step in (*PLAN.steps, *PLAN.way_back.steps) if step.kind != "host"]
    for text in forms:
        places = [text.index(command) for command in commands if command]
        assert (len(places), places) == (4, sorted(places))
        assert all(word in text for word in ("b_search", "cordis.patch.yml:4", "0.1.5", "Going"))
    assert "<web>" not in files["html"].read_text("utf-8")
    assert read_any(files["json"]).plan == PLAN
    assert result.exit_code == report.exit_code


def test_advice_for_authors_is_left_to_verbose(report, tmp_path):
    planned = replace(report, plan=PLAN)
    assert "Next:" not in render(planned, tmp_path).stdout
    assert "Next:" in render(planned, tmp_path, "--verbose").stdout


def test_what_is_unjudged_or_unmended_is_not_said_to_pass(report):
    def said(**fields):
        sections = plan_sections(replace(report, plan=replace(PLAN, **fields)))
        return "\n".join(section.text for section in sections)

    error = Finding(
        rule="rule", severity="error", message="It is gone.", advice="Move it.", file="a.yml", line=3
    )
    by_hand = said(outcome="by-hand", steps=[PlanStep(kind="mend", subject="profile web", finding=error)])
    unjudged = said(outcome="unjudged", plugins=[PluginResult(name="d", version="1", verdict="unknown")])
    assert "By hand, mend profile web at a.yml:3. It is gone. Move it." in by_hand
    assert "d is unjudged" in unjudged
    old = PluginResult(name="e", version="1", verdict="refused", findings=[replace(error, seen_on="both")])
    texts = (said(), by_hand, unjudged, said(plugins=[old]))
    assert ["passes" in text for text in texts] == [True, False, False, False]


@pytest.mark.parametrize(
    ("profile", "cause"), [(None, "needs a profile"), ("web", "Leave out sample:healthy")]
)
def test_a_plan_is_only_for_a_profile(profile, cause):
    with pytest.raises(InputError, match=cause):
        run_plan(Request(plugins=("sample:healthy",), profile=profile, baseline="0.1.0", target="0.2.1"))
