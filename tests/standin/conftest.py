from contextlib import closing

import pytest

from dshrig.bridge.provider import RealProvider
from dshrig.hosts.obtain import obtain
from dshrig_conformance.conftest import pytest_configure  # noqa: F401 (declares the requirement marker)
from dshrig_fakes.host.provider import StandInProvider


@pytest.fixture(scope="session")
def stand_in():
    return StandInProvider()


@pytest.fixture(scope="module")
def real():
    with closing(RealProvider(obtain("npm:0.1.0-rc.8"))) as provider:
        yield provider
