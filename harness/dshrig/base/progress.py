"""How slow work tells the user what it is doing."""

from collections.abc import Callable

# Called from any thread, with one line for each step as it starts.
Progress = Callable[[str], None]


def silent(step: str) -> None:
    """Show nothing."""
