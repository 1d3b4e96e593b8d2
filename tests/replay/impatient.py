"""A pytest plugin for a suite's run: it shortens the waits of the requirements that a fault keeps waiting."""

import pytest

from dshrig_conformance.host import mcp_rig, subprocess_stage


def pytest_addoption(parser):
    parser.addoption("--impatient", action="append", default=[])


@pytest.fixture(autouse=True)
def _short_waits(request, monkeypatch):
    if request.node.get_closest_marker("requirement").kwargs["id"] in request.config.option.impatient:
        monkeypatch.setattr(mcp_rig, "DEADLINE", 2)
        monkeypatch.setattr(subprocess_stage, "DEADLINE_SECONDS", 2)
