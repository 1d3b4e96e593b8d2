"""A JavaScript object of the host, seen from Python."""

from collections.abc import Callable
from typing import Any, TypeAlias

# Runs a named operation of the bridge in the host.
Request: TypeAlias = Callable[..., Any]


class Remote:
    """Reading an attribute or an item, and calling, happen in the host. `undefined` and `null` are None."""

    # Without this, Python would iterate through __getitem__ and never reach an end.
    __iter__ = None

    def __init__(
        self,
        request: Request,
        number: int,
        *,
        is_function: bool = False,
        method: "tuple[Remote, Remote] | None" = None,
    ) -> None:
        self._request = request
        self._number = number
        self._is_function = is_function
        # The function, which the host keeps only while Python does, and the `this` of its calls.
        self._function, self._owner = method or (None, None)

    def __getitem__(self, name: str | int) -> Any:
        member = self._request("get", self, name)
        is_method = isinstance(member, Remote) and member._is_function
        return Remote(self._request, member._number, method=(member, self)) if is_method else member

    def __getattr__(self, name: str) -> Any:
        # Python's tools look for such names on any object. JavaScript's are read as items.
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __call__(self, *args: Any) -> Any:
        return self._request("call", self, self._owner, *args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Remote) and (self._request, self._number) == (other._request, other._number)

    def __hash__(self) -> int:
        return self._number

    def __repr__(self) -> str:
        return f"<JavaScript object {self._number}>"


def invoke(target: Remote, method: str, *args: Any) -> Any:
    """`target.method(*args)`, in one exchange with the host."""
    return target._request("invoke", target, method, *args)


def operate(operation: str, target: Remote, *args: Any) -> Any:
    """Run an operation of the bridge in the host that `target` belongs to."""
    return target._request(operation, target, *args)
