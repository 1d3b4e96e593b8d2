import pytest


@pytest.fixture(scope="session")
def dsh_sandbox() -> bool:
    """No plugin of the user's runs here, and the contracts watch the host's processes from outside."""
    return False
