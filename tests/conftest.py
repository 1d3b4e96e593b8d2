import os
import runpy
import sys
from pathlib import Path

import pytest

# Many images set this, and each of the hundreds of commands that the tests run would compile dshrig anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# A test that waits for a boot must get one, whatever an earlier run has stored.
os.environ["DSHRIG_RERUN"] = "1"

# The rest spend their time on processes and downloads.
QUICK_FOLDERS = {
    "cli",
    "config",
    "diff",
    "docs",
    "formats",
    "gate",
    "input",
    "javascript",
    "reports",
    "scan",
    "checks",
}
# These boot hosts by the dozen. What they show of the gate's own logic, the simulator shows too.
SWEPT_FILES = """bisect/test_real_hosts checks/test_one_host checks/test_scenario_hosts
    diff/test_real_hosts
    faults/test_interruptions fix/test_recipes gate/test_apps gate/test_clash gate/test_home
    gate/test_short_cuts_on_hosts port/test_real_port
    rules/test_samples trial/test_company trial/test_internals matrix/test_real_matrix"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    quick = {Path(__file__).with_name(name) for name in QUICK_FOLDERS}
    swept = {Path(__file__).parent / f"{name}.py" for name in SWEPT_FILES.split()}
    for item in items:
        if item.path in swept and item.get_closest_marker("real_host"):
            item.add_marker("sweep")
        if item.path.parent in quick and not item.get_closest_marker("real_host"):
            item.add_marker("quick")


@pytest.fixture(scope="session")
def simulator():
    return runpy.run_path(str(Path(__file__).with_name("simulator.py")))["Simulator"]()


@pytest.fixture(scope="session", params=[True, False], ids=["aborts", "carries-on"])
def aborts(request):
    return request.param
