"""pytest, as the runner starts it."""

import sys

if __name__ == "__main__":
    # The runner sends all bytecode to the cache. Under PYTHONDONTWRITEBYTECODE, which many images set,
    # that would stay empty, and each start would compile pytest and the standard library anew.
    sys.dont_write_bytecode = False

    import pytest

    sys.exit(pytest.main())
