"""A conversation that only opens with a removed plugin is a step of the plan."""

from types import SimpleNamespace

import pytest

from dshrig.checks.causes import Cause
from dshrig.reports.model import Finding, PluginResult
from dshrig.upgrade.run import _stranded


def profile(*closed):
    cause = Cause("reopens-on-neither", names=closed)
    note = Finding(rule="stored-conversation", severity="note", message="", advice="", cause=cause)
    return PluginResult(name="profile web", version="", verdict="pass", findings=[note] * bool(closed))


@pytest.mark.parametrize(("today", "steps"), [((), 1), (("a",), 0)])
def test_only_one_that_opens_today_is_stranded(today, steps):
    assert len(_stranded(profile("a"), SimpleNamespace(plugins=[profile(*today)]))) == steps
