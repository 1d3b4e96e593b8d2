"""The host's `ctx.shellEnv`."""

from collections.abc import Callable, Mapping
from typing import cast

from dshrig.bridge.remote import Remote, invoke
from dshrig.bridge.tools import call_from, execution_of
from dshrig.seams.basics import Disposer
from dshrig.seams.tools import ToolCall


class RealShellEnv:
    def __init__(self, service: Remote) -> None:
        self._service = service

    def collect(self, call: ToolCall) -> dict[str, str]:
        return dict(invoke(self._service, "collect", execution_of(call)))

    def register(
        self, name: str, descriptions: Mapping[str, str], resolve: Callable[[ToolCall], Mapping[str, str]]
    ) -> Disposer:
        contributor = {
            "name": name,
            "variables": {key: {"description": text} for key, text in descriptions.items()},
            "resolve": lambda execution: resolve(call_from(execution)),
        }
        return cast(Disposer, invoke(self._service, "register", contributor))

    def variables(self) -> list[str]:
        return [variable["key"] for variable in invoke(self._service, "list")]
