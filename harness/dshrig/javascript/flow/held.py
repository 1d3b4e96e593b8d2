"""What is being followed."""

from msgspec import Struct

RESULT = "()"
ELEMENT = "[]"


class Held(Struct, frozen=True):
    """Something of the host's, perhaps inside the plugin's own objects, arrays and functions."""

    # Empty for a context; `("shell",)` for that service.
    path: tuple[str, ...] = ()
    # The way to it from the value in hand: property names, RESULT and ELEMENT.
    way: tuple[str, ...] = ()

    def inside(self, step: str) -> "Held":
        return Held(self.path, (step, *self.way))

    @property
    def opened(self) -> "Held":
        return Held(self.path, self.way[1:])


CONTEXT = Held()
