import sys

import pytest

from dshrig.base.errors import InputError
from dshrig.base.progress import silent
from dshrig.checks.browser import finder
from dshrig.checks.browser.plan import plan
from dshrig.checks.planning import Run
from dshrig.inputs.manifest import parse_manifest
from dshrig.plugins.plugin import Plugin

PLAIN = Plugin(name="plain", manifest=parse_manifest(b"{}", ""))
HALF = Plugin(
    name="half",
    manifest=parse_manifest(
        b'{"dsh": {"client": {"platform": "web"}}, "exports": {"./client": {"default": "./lib/ui.js"}}}', ""
    ),
)


@pytest.fixture(autouse=True)
def _no_browser_installed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("DSHRIG_BROWSER", raising=False)
    monkeypatch.setattr(finder, "usual_places", lambda _platform: [])


def planned(*plugins, browser=True):
    return plan(
        Run(browser=browser, config=None, plugins=plugins, baseline=None, target=None, progress=silent),
        None,
    )


def test_no_browser_half_plans_nothing():
    assert planned(PLAIN) is None


def test_without_a_browser_only_the_halves_are_unjudged():
    omitted = planned(PLAIN, HALF)
    assert omitted.unjudged == {HALF}
    assert finder.install_command(sys.platform) in omitted.reason


def test_no_browser_leaves_nobody_unjudged():
    assert planned(PLAIN, HALF, browser=False).unjudged == frozenset()


def test_a_named_browser_is_used_only_with_the_halves(monkeypatch):
    monkeypatch.setenv("DSHRIG_BROWSER", sys.executable)
    stage = planned(PLAIN, HALF)
    assert (stage.settings["browser"], stage.only_with) == (sys.executable, {HALF})
    assert stage.settings["bundles"] == {"half": "node_modules/half/lib/ui.js"}


def test_a_named_browser_that_is_not_there_is_bad_input(monkeypatch, tmp_path):
    monkeypatch.setenv("DSHRIG_BROWSER", str(tmp_path / "chrome"))
    with pytest.raises(InputError, match="DSHRIG_BROWSER"):
        planned(HALF)
