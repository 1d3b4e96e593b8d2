from dshrig_conformance.conftest import pytest_configure  # noqa: F401 (registers the requirement marker)
