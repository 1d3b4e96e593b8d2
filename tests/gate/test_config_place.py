"""The line of a config value that the host refuses."""

from types import SimpleNamespace

import pytest

from dshrig.checks.load.invalid_config import _place_of_key
from dshrig.trial.observation import Fault


@pytest.mark.parametrize("where", ["limit", "limit, <profile>/a (b), c.yml:7:3"])
def test_the_key_is_found_whether_or_not_the_host_adds_a_position(where):
    patch = SimpleNamespace(file="p.yml", line=2, config_lines={"lim": 4, "limit": 5})
    fault = Fault(name="ValidationError", message=f"invalid config:\n  - too small (at {where})")
    assert _place_of_key(patch, fault) == ("p.yml", 5)
