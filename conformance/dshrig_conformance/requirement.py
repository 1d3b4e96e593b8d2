"""Mark a test as a requirement of a suite."""

from typing import Literal, Protocol

import pytest

from dshrig.seams.basics import Json

MARKER = "requirement"


def requirement(
    requirement_id: str, *, source: str, tier: Literal[1, 2] = 1, needs: tuple[str, ...] = ()
) -> pytest.MarkDecorator:
    """The test's docstring is the requirement's sentence, and `source` is the file that it was read from.

    Tier 1 is what the original design asks, and tier 2 what dshrig adds. It is skipped if a need fails.
    """
    marker: pytest.MarkDecorator = getattr(pytest.mark, MARKER)
    return marker(id=requirement_id, source=source, tier=tier, needs=needs)


class Observed(Protocol):
    """The `observed` fixture. It keeps plain data for comparing releases: no pids, times or paths."""

    def __call__(self, **facts: Json) -> None: ...
