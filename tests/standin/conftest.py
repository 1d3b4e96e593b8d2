from contextlib import closing

import pytest
from tests.lines import RELEASES, real_host_of

from dshrig.replay.providers import provider_of
from dshrig_conformance.conftest import pytest_configure  # noqa: F401 (declares the requirement marker)


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def stand_in(release):
    return provider_of(f"shim:{release}")


@pytest.fixture(scope="module")
def real(release):
    with closing(provider_of(real_host_of(release))) as provider:
        yield provider
