"""The settings of a served plugin, from the command line and the files that it names."""

from pathlib import Path
from typing import get_args

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import read_object
from dshrig.reference.adapter.confinement import check_variable_names
from dshrig.reference.adapter.served_plugin import Hint, ServeSettings


def read_settings(
    config_file: Path | None, hints_file: Path | None, hints: list[str], env: list[str]
) -> ServeSettings:
    kinds = read_object(hints_file) if hints_file else {}
    for hint in hints:
        tool, _, kind = hint.rpartition("=")
        if not tool:
            raise InputError(f"--hint takes TOOL=KIND, not {hint!r}.")
        kinds[tool] = kind
    check_variable_names(tuple(env))
    return ServeSettings(
        config=read_object(config_file) if config_file else None,
        hints={tool: _hint(tool, kind) for tool, kind in kinds.items()},
        env=tuple(env),
    )


def _hint(tool: str, kind: object) -> Hint:
    known: tuple[Hint, ...] = get_args(Hint)
    for hint in known:
        if str(kind).strip().lower() == hint:
            return hint
    raise InputError(f"The hint for {tool} is {kind!r}. Choose one of: {', '.join(known)}.")
