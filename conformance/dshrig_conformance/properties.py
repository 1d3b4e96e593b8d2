"""How long the properties run."""

import os

from hypothesis import HealthCheck, Phase, settings


def examples(quick: int) -> settings:
    """The same few on every run, or with DSHRIG_PROPERTIES=long, 50 times as many new ones."""
    is_long = os.environ.get("DSHRIG_PROPERTIES") == "long"
    return settings(
        max_examples=quick * 50 if is_long else quick,
        derandomize=not is_long,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=[HealthCheck.too_slow],
    )
