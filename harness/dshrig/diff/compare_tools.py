"""Tools, the presets that offer them, and their schemas."""

import json
from collections.abc import Iterator
from typing import Any

from dshrig.diff.model import Action, Change
from dshrig.diff.surface import Tool

# Prose for the model. It may name the machine or the date, and no caller depends on it.
_PROSE = ("description", "title", "examples")
_UNIONS = ("oneOf", "anyOf", "allOf")


def tool_changes(name: str, old: dict[str, Tool], new: dict[str, Tool], presets: set[str]) -> list[Change]:
    """`old` and `new` are by preset, and `presets` are those that both hosts mounted."""
    changes = []
    moves = {"no longer in": old.keys() - new.keys(), "now in": new.keys() - old.keys()}
    if said := [f"{verb} {', '.join(sorted(ids & presets))}" for verb, ids in moves.items() if ids & presets]:
        changes.append(Change(subject="tool", action="changed", name=name, detail="; ".join(said)))
    pairs = [(old[preset], new[preset]) for preset in old if preset in new]
    for before, after in pairs or [(next(iter(old.values())), next(iter(new.values())))]:
        changes += _schema_changes(name, name, before.parameters, after.parameters)
        changes += _schema_changes(name, f"{name}:output", before.output, after.output)
    return list(dict.fromkeys(changes))


def _schema_changes(tool: str, path: str, old: Any, new: Any) -> Iterator[Change]:
    def change(action: Action, name: str, detail: str) -> Change:
        return Change(subject="tool-schema", action=action, name=name, owner=tool, detail=detail)

    if not (isinstance(old, dict) and isinstance(new, dict)):
        return
    if _is_union(old) != _is_union(new):
        old, new = (schema if _is_union(schema) else {"oneOf": [schema]} for schema in (old, new))
    before, after = _parts(old), _parts(new)
    old_rules, new_rules = _rules(old), _rules(new)
    for keyword in sorted(old_rules.keys() | new_rules.keys()):
        if (was := old_rules.get(keyword, "unset")) != (now := new_rules.get(keyword, "unset")):
            yield change("changed", path, f"{keyword}: {was} -> {now}")
    for step in sorted(before.keys() | after.keys()):
        if step not in after:
            yield change("removed", path + step, "")
        elif step not in before:
            yield change("added", path + step, _need(new, step))
        else:
            if _need(old, step) != _need(new, step):
                yield change("changed", path + step, f"now {_need(new, step)}")
            yield from _schema_changes(tool, path + step, before[step], after[step])


def _is_union(schema: dict[str, Any]) -> bool:
    return any(union in schema for union in _UNIONS)


def _parts(schema: dict[str, Any]) -> dict[str, Any]:
    """The schemas nested in it, by the step that leads to each."""
    parts = {f".{key}": inner for key, inner in schema.get("properties", {}).items()}
    if "items" in schema:
        parts["[]"] = schema["items"]
    for branch in (branch for union in _UNIONS for branch in schema.get(union, ())):
        label = _branch_label(branch)
        while f"({label})" in parts:
            label += "'"
        parts[f"({label})"] = branch
    return parts


def _branch_label(branch: dict[str, Any]) -> str:
    """Named by its constants, so that a branch put in front of it does not look like a change."""
    constants = [
        part["const"] for part in (branch, *branch.get("properties", {}).values()) if "const" in part
    ]
    return ",".join(map(str, constants)) or str(branch.get("type", ""))


def _rules(schema: dict[str, Any]) -> dict[str, str]:
    return {
        keyword: json.dumps(
            sorted(value, key=repr) if keyword in ("enum", "type") and isinstance(value, list) else value,
            sort_keys=True,
            ensure_ascii=False,
        )
        for keyword, value in schema.items()
        if keyword not in (*_PROSE, *_UNIONS, "properties", "items", "required")
    }


def _need(schema: dict[str, Any], step: str) -> str:
    if not step.startswith("."):
        return ""
    return "required" if step[1:] in schema.get("required", ()) else "optional"
