from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from dshrig.seams.provider import Scope
from dshrig_conformance.host.subprocess_stage import Stage


@pytest.fixture(scope="session")
def dsh_sandbox() -> bool:
    """No plugin of the user's runs here, and the contracts watch the host's processes from outside."""
    return False


@pytest.fixture
def stage(dsh_host: Scope, tmp_path: Path) -> Iterator[Stage]:
    with closing(Stage(dsh_host.ctx.subprocess, tmp_path)) as stage:
        yield stage
