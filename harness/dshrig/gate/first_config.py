"""The text of a first `dshrig.toml`. All that comes from a plugin is quoted, and commented out."""

from collections.abc import Iterable, Iterator
from typing import Any

from dshrig.config.model import FORMAT
from dshrig.config.toml_text import toml_key, toml_value
from dshrig.gate.standing import Standing
from dshrig.trial.observation import Contribution

_MAX_DEPTH = 4
_MAX_TEXT = 200
_MAX_KEYS = 30
_BLANKS = {"string": "example", "integer": 1, "number": 1, "boolean": False}
_ENDING = """\
## A finding that you have read and can live with:
# [[accept]]
# rule = "logged-error"
# contains = "words from its message"
# reason = "Why it does no harm."
"""


def first_config(plugins: list[str], host: str, standings: Iterable[Standing], build: bool = False) -> str:
    lines = [
        '## Settings for dshrig. To use an example, remove the "# " from its lines.',
        "## A scenario really calls the tool or route, so read it first.",
        '## With no "expect", "contains" or "status", the answer on the baseline is the expectation.',
        f"format = {FORMAT}",
        f"plugins = {toml_value(plugins)}",
        *["build = true"] * build,
        "",
        "## For dshrig gate:",
        f"from = {toml_value(host)}",
        'to = "latest"',
        "## For dshrig check:",
        f"host = {toml_value(host)}",
        "",
    ]
    return "\n".join([*lines, *(line for seen in standings for line in _section(seen)), _ENDING])


def _section(seen: Standing) -> Iterator[str]:
    case = seen.case
    name = toml_value(case.plugin.name)
    yield f"## Plugin {name}"
    if seen.faults or seen.doubts:
        yield "## It has faults on this host, so examples may be missing. Run dshrig check."
    for row in case.rows:
        if row.config_keys and row.id in case.plugin.inserted_ids:
            yield f"## This replaces the row's config. Keys: {toml_value(list(row.config_keys[:_MAX_KEYS]))}"
            yield from (f"# [config.{toml_key(row.id)}]", "")
    for added in sorted(case.contributions, key=lambda one: (one.kind != "tool", one.name)):
        if added.kind == "tool":
            arguments = f"# arguments = {toml_value(_arguments(added))}"
            yield from (
                "# [[scenario]]",
                f"# plugin = {name}",
                f"# tool = {toml_value(added.name)}",
                arguments,
                "",
            )
        elif added.kind == "route":
            route = toml_value(added.name.removesuffix("*") or "/")
            yield from ("# [[scenario]]", f"# plugin = {name}", f"# route = {route}", "")
    yield from ("# [[scenario]]", f"# plugin = {name}", '# turn = "Hello"', "")


def _arguments(tool: Contribution) -> dict[str, Any]:
    found = example((tool.schema or {}).get("parameters"))
    return found if isinstance(found, dict) else {}


def example(schema: Any, depth: int = 0) -> Any:
    """A small value for a JSON Schema, which may be malformed. An object gets its required keys."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return ""
    offered = [schema.get("const"), schema.get("default"), *_list(schema, "examples"), *_list(schema, "enum")]
    for value in offered:
        if isinstance(value, str | int | float) and len(str(value)) <= _MAX_TEXT:
            return value
    for choice in (*_list(schema, "oneOf"), *_list(schema, "anyOf")):
        if isinstance(choice, dict) and choice.get("type") != "null":
            return example(choice, depth + 1)
    kind = next((one for one in _list(schema, "type") if one != "null"), schema.get("type"))
    if kind == "array":
        return [example(schema.get("items"), depth + 1)]
    if isinstance(properties := schema.get("properties"), dict):
        required = [key for key in properties if key in _list(schema, "required")]
        return {key: example(properties[key], depth + 1) for key in required[:_MAX_KEYS]}
    return {} if kind == "object" else _BLANKS.get(str(kind), "")


def _list(schema: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []
