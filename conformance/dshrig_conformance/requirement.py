"""Mark a test as a requirement of a suite."""

from typing import Protocol

import pytest

from dshrig.seams.basics import Json

MARKER = "requirement"


def requirement(requirement_id: str, *, source: str) -> pytest.MarkDecorator:
    """The test's docstring is the requirement's sentence, and `source` is the file that it was read from."""
    marker: pytest.MarkDecorator = getattr(pytest.mark, MARKER)
    return marker(id=requirement_id, source=source)


class Observed(Protocol):
    """The `observed` fixture. It keeps plain data for comparing releases: no pids, times or paths."""

    def __call__(self, **facts: Json) -> None: ...
