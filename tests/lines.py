"""One release of each line that the stand-in follows, for the tests that compare the two."""

import pytest

from dshrig_fakes.lines import NEWEST

OLDEST = "0.1.0-rc.8"
RELEASES = [NEWEST, OLDEST, pytest.param("0.1.5-rc.1", marks=pytest.mark.sweep)]


def real_host_of(release):
    return f"npm:{release}" if release == OLDEST else f"pypi:{release}"
