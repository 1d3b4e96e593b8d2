"""`ctx.shellEnv`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dshrig.seams.basics import Disposer, SeamError
from dshrig.seams.tools import ToolCall
from dshrig_fakes.host.agents import Agent
from dshrig_fakes.host.kernel import StandInFiber
from dshrig_fakes.lines import Line

BUILT_IN = ("DSH_HOME", "DSH_SHELL", "DSH_SESSION_ID")
PROFILE_KEYS = ("DSH_PROFILE", "DSH_PROFILE_DIR")
VALID_KEY = re.compile("DSH_[A-Z][A-Z0-9_]*")


@dataclass(frozen=True)
class Contributor:
    keys: tuple[str, ...]
    resolve: Callable[[ToolCall], Mapping[str, str]]


class ShellEnvTable:
    def __init__(self, line: Line, home: str, profile: str | None) -> None:
        self.reserved = BUILT_IN + (PROFILE_KEYS if line.names_profile else ())
        self.constants = {"DSH_HOME": home, "DSH_SHELL": "1"}
        if line.names_profile and profile:
            self.constants |= zip(PROFILE_KEYS, (profile, str(Path(home, "profiles", profile))), strict=True)
        self.contributors: dict[str, Contributor] = {}
        if line.declares_session_file:
            # It has a value only where sessions are stored.
            self.contributors["session-persistence"] = Contributor(("DSH_SESSION_JSONL",), lambda _: {})

    def owners(self) -> dict[str, str]:
        return {key: name for name, contributor in self.contributors.items() for key in contributor.keys}


class StandInShellEnv:
    def __init__(self, table: ShellEnvTable, caller: StandInFiber) -> None:
        self._table = table
        self._caller = caller

    def register(
        self, name: str, descriptions: Mapping[str, str], resolve: Callable[[ToolCall], Mapping[str, str]]
    ) -> Disposer:
        def add() -> Disposer:
            self._check(name, descriptions)
            self._table.contributors[name] = Contributor(tuple(descriptions), resolve)
            return lambda: self._table.contributors.pop(name)

        return self._caller.effect(add)

    def collect(self, call: ToolCall) -> dict[str, str]:
        values = dict(self._table.constants)
        if isinstance(call.agent, Agent):
            values["DSH_SESSION_ID"] = call.agent.id
        with self._caller.kernel.turns:
            for name, contributor in sorted(self._table.contributors.items()):
                for key, value in contributor.resolve(call).items():
                    if key not in contributor.keys:
                        raise _refusal(name, f'returned undeclared key "{key}"')
                    if not isinstance(value, str):
                        raise _refusal(name, f'returned a non-string value for "{key}"')
                    values[key] = value
        return {key: values[key] for key in sorted(values, key=_collation)}

    def variables(self) -> list[str]:
        with self._caller.kernel.turns:
            return sorted(self._table.owners(), key=_collation)

    def _check(self, name: str, descriptions: Mapping[str, str]) -> None:
        if not name.strip():
            raise SeamError("bash env contributor name must be non-empty")
        if name in self._table.contributors:
            raise _refusal(name, "is already registered")
        owners = self._table.owners()
        for key, description in descriptions.items():
            if not VALID_KEY.fullmatch(key):
                raise _refusal(name, f'declared invalid key "{key}"')
            if key in self._table.reserved:
                raise _refusal(name, f'cannot own reserved key "{key}"')
            if not description.strip():
                raise _refusal(name, f'must describe "{key}"')
            if key in owners:
                raise SeamError(
                    f'bash env key "{key}" is already owned by contributor "{owners[key]}"; '
                    f'contributor "{name}" cannot also own it'
                )


def _refusal(contributor: str, fault: str) -> SeamError:
    return SeamError(f'bash env contributor "{contributor}" {fault}')


def _collation(key: str) -> str:
    """JavaScript's `localeCompare` puts the underscore before digits and letters."""
    return key.replace("_", " ")
