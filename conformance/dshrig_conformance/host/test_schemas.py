"""The subset of JSON Schema that the host takes, and how it checks values."""

import pytest

from dshrig.seams.basics import Json, SeamError
from dshrig.seams.provider import Scope
from dshrig_conformance.host.plugin_samples import call, sample_tool
from dshrig_conformance.requirement import requirement

SCHEMA = "packages/core/tools/src/json-schema.ts"
TEXT = {"type": "string"}
NULL = {"type": "null"}


def supported(scope: Scope, *schemas: Json) -> list[Json]:
    def is_supported(schema: Json) -> bool:
        try:
            scope.ctx.tools.assert_supported_schema(schema)
        except SeamError as error:
            if error.code != "UNSUPPORTED_SCHEMA":
                raise
            return False
        return True

    return list(filter(is_supported, schemas))


def fitting(scope: Scope, schema: Json, *values: Json) -> list[Json]:
    remove = scope.ctx.tools.register(sample_tool(lambda arguments, _: arguments["v"], output_schema=schema))
    accepted = [value for value in values if not call(scope, {"v": value}).is_error]
    remove()
    return accepted


@requirement("schemas.types", source=SCHEMA)
def test_type_is_one_name(dsh_host: Scope) -> None:
    """`type` is one of seven names, and never a list."""
    good = [{"type": name} for name in ("object", "array", "string", "number", "integer", "boolean", "null")]
    assert supported(dsh_host, *good, {"type": ["string", "null"]}, {"type": "any"}) == good


@requirement("schemas.keywords", source=SCHEMA)
def test_other_keywords_are_refused(dsh_host: Scope) -> None:
    """`$schema`, `$ref`, `anyOf`, `allOf`, `pattern`, `format` and `minimum` are refused."""
    keywords = {
        "$schema": "x",
        "$ref": "#",
        "anyOf": [TEXT],
        "allOf": [TEXT],
        "pattern": "a",
        "format": "uri",
    }
    bad = [{**TEXT, key: value} for key, value in keywords.items()]
    assert supported(dsh_host, TEXT, *bad, {"type": "number", "minimum": 1}) == [TEXT]


@requirement("schemas.annotations", source=SCHEMA)
def test_annotations_are_taken(dsh_host: Scope) -> None:
    """`default` and `examples` may be any JSON. `description` and `title` must be strings."""
    good = {**TEXT, "description": "d", "title": "t", "default": 1, "examples": {}}
    assert supported(dsh_host, good, {"title": 1}, {"description": None}) == [good]


@requirement("schemas.constraints-need-type", source=SCHEMA)
def test_a_constraint_needs_its_type(dsh_host: Scope) -> None:
    """A constraint needs the `type` that it belongs to, and a boolean is no schema."""
    bad = [{"enum": ["a"]}, {"properties": {}}, {**TEXT, "items": {}}, {"type": "array", "const": []}, True]
    assert supported(dsh_host, {}, *bad) == [{}]


@requirement("schemas.one-of", source=SCHEMA)
def test_one_of_stands_alone(dsh_host: Scope) -> None:
    """`oneOf` has two or more schemas, and only annotations beside it."""
    good = {"oneOf": [TEXT, NULL], "title": "t"}
    assert supported(dsh_host, good, {"oneOf": [TEXT]}, {**good, **TEXT}, {**good, "const": "a"}) == [good]


@requirement("schemas.objects", source=SCHEMA)
def test_object_keywords(dsh_host: Scope) -> None:
    """`required` names declared properties, and `additionalProperties` is a boolean."""
    good = {"type": "object", "properties": {"a": TEXT}, "required": ["a"], "additionalProperties": False}
    bad = [{**good, "required": ["b"]}, {**good, "additionalProperties": TEXT}]
    assert supported(dsh_host, good, *bad) == [good]


@requirement("schemas.enum-and-const", source=SCHEMA)
def test_enum_and_const_fit_their_type(dsh_host: Scope) -> None:
    """`enum` is not empty, has values of its type, and holds `const` if both are given."""
    good = {**TEXT, "enum": ["a", "b"], "const": "a"}
    bad = [{**TEXT, "enum": []}, {**TEXT, "enum": ["a", 1]}, {**TEXT, "const": 1}, {**good, "const": "c"}]
    assert supported(dsh_host, good, *bad) == [good]


@requirement("schemas.checked-at-register", source=SCHEMA)
def test_register_names_every_violation(dsh_host: Scope) -> None:
    """`register` refuses an unsupported output schema, and names the path of each violation."""
    schema = {"type": "array", "minItems": 1, "items": {"type": "object", "properties": {"a": {"$ref": "#"}}}}
    with pytest.raises(SeamError, match=r"schema\.minItems .*; schema\.items\.properties\.a\.\$ref "):
        dsh_host.ctx.tools.register(sample_tool(output_schema=schema))


@requirement("schemas.numbers", source=SCHEMA)
def test_integers(dsh_host: Scope) -> None:
    """An integer is a number with no fraction, and never a boolean or a string of digits."""
    assert fitting(dsh_host, {"type": "integer"}, 2, 3.0, 2.5, True, "2") == [2, 3]


@requirement("schemas.exactly-one-branch", source=SCHEMA)
def test_a_value_matches_exactly_one_branch(dsh_host: Scope) -> None:
    """A value that matches two branches of `oneOf` is refused, as an integer that is also a number."""
    assert fitting(dsh_host, {"oneOf": [{"type": "integer"}, {"type": "number"}]}, 1, 1.5, "a") == [1.5]


@requirement("schemas.open-objects", source=SCHEMA)
def test_objects_are_open_by_default(dsh_host: Scope) -> None:
    """An object may have undeclared properties unless `additionalProperties` is false."""
    schema = {"type": "object", "properties": {"a": TEXT}, "required": ["a"]}
    values = [{"a": "x"}, {"a": "x", "b": 1}, {"a": None}, {}]
    assert fitting(dsh_host, schema, *values) == values[:2]
    assert fitting(dsh_host, {**schema, "additionalProperties": False}, *values) == values[:1]
