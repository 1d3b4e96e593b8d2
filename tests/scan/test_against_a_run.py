"""The default rules, against what plugins are seen to use on a real host."""

from pathlib import Path

import pytest

from dshrig.base.progress import silent
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate
from dshrig.portability.scan import scan_package
from dshrig.trial.boot import run_trial
from dshrig.trial.control import control_of
from dshrig.trial.setup import Setup
from dshrig.trial.stage import Stage
from dshrig_fixtures.samples import sample

SAMPLES = ("healthy", "either-service", "host-event", "provides-service")


@pytest.mark.real_host
def test_the_scan_finds_every_seam_that_a_boot_shows(tmp_path):
    host = obtain("0.1.2-rc.1")
    setup = Setup(
        host=host,
        plugins=tuple(install([locate(f"sample:{name}") for name in SAMPLES], tmp_path, (), silent)),
        disabled_rows=tuple(row.id for row in control_of(host, silent).disabled),
        stages=(Stage(name="touches", order=0, module=Path(__file__).with_name("touches.mjs")),),
        stall_seconds=60,
    )
    seen = run_trial(setup)
    assert seen.ending == "ready", seen.crashes
    touches = [line.split(" ", 1) for line in seen.stages["touches"]]

    everything, missed_by_clat = set(), set()
    for name in SAMPLES:
        found = scan_package(sample(name))
        used = {seam for package, seam in touches if package == found.name}
        assert used, name
        assert used <= {seam.name for seam in found.seams}, name
        everything |= used
        missed_by_clat |= used - {seam.name for seam in scan_package(sample(name), "clat-v2").seams}
    assert {"commands", "webServer", "codeRuntime", "event:agent/turn-stopping"} <= everything
    assert {"webServer", "event:agent/turn-stopping"} <= missed_by_clat
