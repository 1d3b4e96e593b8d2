from pathlib import Path

import pytest

# The rest spend their time on processes and downloads.
QUICK_FOLDERS = {"cli", "config", "diff", "docs", "gate", "input", "javascript", "reports", "scan", "stages"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    quick = {Path(__file__).with_name(name) for name in QUICK_FOLDERS}
    for item in items:
        if item.path.parent in quick and not item.get_closest_marker("real_host"):
            item.add_marker("quick")
