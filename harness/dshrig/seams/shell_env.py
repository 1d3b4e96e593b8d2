"""`ctx.shellEnv`."""

from collections.abc import Callable, Mapping
from typing import Protocol

from dshrig.seams.basics import Disposer
from dshrig.seams.tools import ToolCall


class ShellEnv(Protocol):
    def collect(self, call: ToolCall) -> dict[str, str]: ...
    def register(
        self, name: str, descriptions: Mapping[str, str], resolve: Callable[[ToolCall], Mapping[str, str]]
    ) -> Disposer:
        """`descriptions` declares each variable that `resolve` may give."""

    def variables(self) -> list[str]:
        """The registered names, without the built-in ones."""
