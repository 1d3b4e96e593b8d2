"""Read a `dshrig.toml`."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from dshrig.base.errors import InputError
from dshrig.checks.registry import RULES
from dshrig.config.lines import KeyPath, key_lines
from dshrig.config.model import FORMAT, Acceptance, Config, RowConfig
from dshrig.config.scenarios import read_scenarios
from dshrig.config.table import Document, NamedTables, Table, Tables, suggestion
from dshrig.hosts.spec import names_no_folder
from dshrig.inputs.user_files import MAX_DEPTH, read_text
from dshrig.plugins.patch import MAX_LOCATED_PATH
from dshrig.plugins.sources import is_glob, user_path, written_path
from dshrig.plugins.user_profile import is_profile

MAX_BYTES = 2**20
# The parser's work grows with the square of a key's length.
_ENDLESS_KEY = re.compile(r"""^[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){500}""", re.M)
_KEYS = {
    "format": int,
    "plugins": list[str],
    "profile": str,
    "build": bool,
    "from": str,
    "to": str,
    "host": str,
    "exclude": list[str],
    "config": NamedTables,
    "accept": Tables,
    "scenario": Tables,
}
_ACCEPT_KEYS = dict.fromkeys(("rule", "reason", "plugin", "file", "contains"), str)
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


def read_config(path: Path) -> Config:
    text = read_text(path, MAX_BYTES)
    data = _parse(text, path)
    document = Document(path, key_lines(text))
    _check_format(document, data)
    top = Table(document, (), document.as_json(data), _KEYS)

    def host(key: str) -> str | None:
        value = top.text(key)
        return value if not value or names_no_folder(value) else _beside(path, value)

    return Config(
        path=path,
        plugins=tuple(_plugin(path, plugin.strip()) for plugin in top.get("plugins", [])),
        profile=(profile := top.text("profile")) and _profile(path, profile),
        build=top.get("build", False),
        baseline=host("from"),
        target=host("to"),
        host=host("host"),
        rows=tuple(_row(document, at, values) for at, values in top.members("config")),
        accepted=tuple(map(_acceptance, top.tables("accept", _ACCEPT_KEYS))),
        excluded=tuple(name.strip() for name in top.get("exclude", [])),
        scenarios=read_scenarios(top),
    )


def _parse(text: str, path: Path) -> dict[str, Any]:
    too_deep = InputError(f"{path} is nested deeper than the limit of {MAX_DEPTH}. Flatten it.")
    if _ENDLESS_KEY.search(text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise too_deep from error
    except ValueError as error:
        lines = text.rstrip().split("\n")
        position = _POSITION.search(str(error))
        line = min(int(position[1]), len(lines)) if position and position[1] else len(lines)
        cause = _POSITION.sub("", str(error))
        remedy = _remedy(cause, lines[line - 1])
        raise InputError(f"{path}:{line}: This is not valid TOML: {cause}. {remedy}.") from error


def _remedy(cause: str, line: str) -> str:
    if unseen := [character for character in line if not character.isprintable() and character != "\t"]:
        return f"Replace the invisible character U+{ord(unseen[0]):04X} with a plain space or line break"
    if "\\" in line:
        return "Put a text that has backslashes in single quotes"
    if cause == "Invalid value":
        return 'Write key = "text", with straight quotes, and true or false in lower case'
    return f"Correct the line that starts with {line.strip()[:20]!r}"


def _check_format(document: Document, data: dict[str, Any]) -> None:
    """Before the keys, which another format may name differently."""
    for key, value in data.items():
        if key.lower() == "format" and isinstance(value, int) and value != FORMAT:
            raise document.error(
                (key,), f"This dshrig reads format = {FORMAT}, not {value!r}. Correct it, or upgrade dshrig."
            )


def _beside(config: Path, value: str) -> str:
    """A path counts from the file, wherever the command runs. Anything else stays as it is."""
    path = config.parent / user_path(value.replace("\\", "/"))
    is_path = value.startswith(".") or (value and os.path.exists(path))  # noqa: PTH110
    return str(path.absolute()) if is_path else value


def _plugin(config: Path, value: str) -> str:
    written = written_path(value)
    if written == value and not is_glob(value):
        return _beside(config, value)
    return str((config.parent / user_path(written.replace("\\", "/"))).absolute())


def _profile(config: Path, value: str) -> str:
    """As on the command line, `web` stays a name beside a folder `web` that is no profile."""
    path = _beside(config, value)
    return value if value == Path(value).name != ".." and not is_profile(Path(path)) else path


def _row(document: Document, at: KeyPath, values: Any) -> RowConfig:
    row = str(at[-1])
    if not isinstance(values, dict):
        raise document.error(at, f'"{row}" belongs to no row. Put it under [config.ROW_ID].')
    lines = {}
    queue: list[tuple[tuple[str, ...], dict[str, Any]]] = [((), values)]
    for outer, table in queue:
        for key, value in table.items():
            dotted = ".".join((*outer, key))
            lines[dotted] = document.line((*at, *outer, key))
            if isinstance(value, dict) and len(dotted) < MAX_LOCATED_PATH:
                queue.append(((*outer, key), value))
    return RowConfig(row=row, values=values, line=document.line(at), key_lines=lines)


def _acceptance(table: Table) -> Acceptance:
    rule, reason, file = (table.text("rule") or "").lower(), table.text("reason"), table.text("file")
    known = [one.id for one in RULES]
    if rule not in known:
        cause = f'There is no rule "{rule}". {suggestion(rule, known)}' if rule else 'This needs a "rule". '
        raise table.error("rule", f"{cause}Copy it from the finding.")
    if not reason:
        raise table.error("reason", 'An accepted finding needs a "reason". Say why it does no harm.')
    return Acceptance(
        rule=rule,
        reason=reason,
        line=table.line,
        plugin=table.text("plugin"),
        file=file and file.replace("\\", "/").removeprefix("./"),
        contains=table.get("contains", ""),
    )
