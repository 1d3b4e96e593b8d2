"""The subset of JSON Schema that a tool may declare for its output."""

import json
from collections.abc import Callable, Iterator

from dshrig.seams.basics import Json, SeamError
from dshrig_fakes.host.json_values import detached, is_lossless, is_number

IS_OF_TYPE: dict[str, Callable[[Json], bool]] = {
    "object": lambda value: isinstance(value, dict),
    "array": lambda value: isinstance(value, list),
    "string": lambda value: isinstance(value, str),
    "number": is_number,
    "integer": lambda value: is_number(value) and value == int(value),
    "boolean": lambda value: isinstance(value, bool),
    "null": lambda value: value is None,
}
SCALARS = ("string", "number", "integer", "boolean", "null")
TYPES_OF_CONSTRAINT = {
    "properties": ("object",),
    "required": ("object",),
    "additionalProperties": ("object",),
    "items": ("array",),
    "enum": SCALARS,
    "const": SCALARS,
}
TEXT_ANNOTATIONS = ("description", "title")
ANNOTATIONS = (*TEXT_ANNOTATIONS, "default", "examples")


def assert_supported(schema: Json) -> None:
    if faults := list(_schema_faults(detached(schema), "schema")):
        raise SeamError(f"unsupported JSON schema: {'; '.join(faults)}", "UNSUPPORTED_SCHEMA")


def _schema_faults(node: Json, path: str) -> Iterator[str]:
    if not isinstance(node, dict):
        yield f"{path} must be a schema object"
        return
    for key, value in node.items():
        if key not in ("type", "oneOf", *TYPES_OF_CONSTRAINT, *ANNOTATIONS):
            yield f"{path}.{key} is not a supported keyword"
        elif key in TEXT_ANNOTATIONS and not isinstance(value, str):
            yield f"{path}.{key} must be a string"
        elif key in ANNOTATIONS and not is_lossless(value):
            yield f"{path}.{key} annotation must be lossless JSON data"
    constraints = [key for key in TYPES_OF_CONSTRAINT if key in node]
    if "type" in node and "oneOf" in node:
        yield f"{path} cannot declare both type and oneOf"
    elif "oneOf" in node:
        yield from _branch_faults(node["oneOf"], f"{path}.oneOf")
        yield from (f"{path}.{key} is not supported beside oneOf" for key in constraints)
    elif "type" not in node:
        yield from (f"{path}.{key} requires type or oneOf" for key in constraints)
    elif not isinstance(kind := node["type"], str) or kind not in IS_OF_TYPE:
        yield f"{path}.type must be one of {'/'.join(IS_OF_TYPE)}"
    else:
        for key in constraints:
            if kind not in TYPES_OF_CONSTRAINT[key]:
                yield f'{path}.{key} is not supported on type "{kind}"'
        if kind == "object":
            yield from _object_faults(node, path)
        elif kind == "array":
            yield from _schema_faults(node.get("items", {}), f"{path}.items")
        else:
            yield from _scalar_faults(node, path, kind)


def _branch_faults(branches: Json, path: str) -> Iterator[str]:
    if not isinstance(branches, list) or len(branches) < 2:
        yield f"{path} must be an array of at least two schemas"
        return
    for index, branch in enumerate(branches):
        yield from _schema_faults(branch, f"{path}[{index}]")


def _object_faults(node: Json, path: str) -> Iterator[str]:
    properties, required = node.get("properties", {}), node.get("required", [])
    if not isinstance(properties, dict):
        yield f"{path}.properties must be an object of schemas"
        properties = {}
    for name, child in properties.items():
        yield from _schema_faults(child, f"{path}.properties.{name}")
    if isinstance(required, list) and all(isinstance(name, str) for name in required):
        for name in required:
            if name not in properties:
                yield f'{path}.required names "{name}" which is not in properties'
    else:
        yield f"{path}.required must be an array of strings"
    if not isinstance(node.get("additionalProperties", True), bool):
        yield f"{path}.additionalProperties must be a boolean"


def _scalar_faults(node: Json, path: str, kind: str) -> Iterator[str]:
    fits, choices = IS_OF_TYPE[kind], node.get("enum")
    has_choices = isinstance(choices, list) and bool(choices) and all(map(fits, choices))
    if "enum" in node and not has_choices:
        yield f"{path}.enum must be a non-empty array of {kind} values"
    if "const" in node:
        if not fits(node["const"]):
            yield f"{path}.const must be a {kind} value"
        elif has_choices and node["const"] not in choices:
            yield f"{path}.const must be one of {path}.enum when both are declared"


def value_faults(schema: Json, value: Json, path: str = "value") -> Iterator[str]:
    """For a supported schema and a lossless value."""
    kind = schema.get("type")
    if "oneOf" in schema:
        matched = sum(not any(value_faults(branch, value)) for branch in schema["oneOf"])
        if matched != 1:
            yield f'"{path}" must match exactly one oneOf branch (matched {matched})'
    elif kind and not IS_OF_TYPE[kind](value):
        article = "" if kind == "null" else "an " if kind[0] in "aio" else "a "
        yield f'"{path}" must be {article}{kind}'
    elif kind == "object":
        yield from _property_faults(schema, value, path)
    elif kind == "array":
        for index, item in enumerate(value):
            yield from value_faults(schema.get("items", {}), item, f"{path}[{index}]")
    elif "enum" in schema and value not in schema["enum"]:
        yield f'"{path}" must be one of {_compact(schema["enum"])}'
    elif "const" in schema and value != schema["const"]:
        yield f'"{path}" must be {_compact(schema["const"])}'


def _property_faults(schema: Json, value: Json, path: str) -> Iterator[str]:
    properties = schema.get("properties", {})
    for name in schema.get("required", []):
        if name not in value:
            yield f'missing required property "{path}.{name}"'
    for name, child in properties.items():
        if name in value:
            yield from value_faults(child, value[name], f"{path}.{name}")
    if not schema.get("additionalProperties", True):
        for name in value:
            if name not in properties:
                yield f'"{path}.{name}" is not a declared property (additionalProperties: false)'


def _compact(value: Json) -> str:
    return json.dumps(detached(value), separators=(",", ":"), ensure_ascii=False)
