"""The stand-in and DSH accept the same schemas, and the same values for each."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dshrig.seams.basics import SeamError
from dshrig_conformance.host.plugin_samples import call, sample_tool

pytestmark = pytest.mark.real_host
seeded = settings(max_examples=200, deadline=None, derandomize=True, database=None)

names = st.sampled_from(["a", "b", "constructor"])
SCALARS = {
    "string": st.sampled_from(["", "a", "1", "é"]),
    "number": st.sampled_from([0, 1, 1.0, 1.5]),
    "integer": st.sampled_from([0, 1, 2.0]),
    "boolean": st.booleans(),
    "null": st.none(),
}
values = st.recursive(
    st.one_of(*SCALARS.values()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=4,
)


@st.composite
def supported(draw, depth=2):
    kind = draw(st.sampled_from([*(["object", "array", "oneOf"] * 2 if depth else []), *SCALARS, None]))
    if kind is None:
        return {}
    inner = supported(depth - 1)
    if kind == "oneOf":
        return {"oneOf": draw(st.lists(inner, min_size=2, max_size=3))}
    if kind == "array":
        return {"type": kind, "items": draw(inner)}
    if kind == "object":
        properties = draw(st.dictionaries(names, inner, max_size=2))
        required = [name for name in properties if draw(st.booleans())]
        closed = draw(st.fixed_dictionaries({}, optional={"additionalProperties": st.booleans()}))
        return {"type": kind, "properties": properties, "required": required, **closed}
    choices = draw(st.lists(SCALARS[kind], min_size=1, max_size=2))
    limits = st.fixed_dictionaries({}, optional={"enum": st.just(choices), "const": st.just(choices[0])})
    return {"type": kind, **draw(limits)}


KEYWORDS = "type oneOf properties required additionalProperties items enum const title default $ref".split()  # noqa: SIM905
changes = st.dictionaries(
    st.sampled_from(KEYWORDS),
    values | st.sampled_from([*SCALARS, "object", "array"]) | st.lists(supported(0), max_size=2),
    max_size=2,
)
changed = st.builds(lambda schema, change: {**schema, **change}, supported(1), changes)
schemas = st.one_of(
    changed,
    st.builds(lambda child: {"type": "array", "items": child}, changed | values),
    st.builds(lambda child: {"type": "object", "properties": {"a": child}}, changed),
    st.builds(lambda child: {"oneOf": [{}, child]}, changed),
)


def near(schema):
    """Values that mostly have the schema's shape, so that checks deep inside it are reached."""
    kind = schema.get("type")
    if "oneOf" in schema:
        return st.one_of(*map(near, schema["oneOf"]))
    if kind == "array":
        return st.lists(near(schema["items"]), max_size=2) | values
    if kind == "object":
        members = {name: near(child) for name, child in schema["properties"].items()}
        return st.fixed_dictionaries({}, optional={"extra": values, **members}) | values
    return SCALARS.get(kind, values) | values


@pytest.fixture(scope="module")
def scopes(stand_in, real):
    with stand_in.scope() as ours, real.scope() as theirs:
        yield ours, theirs


def faulty_paths(scope, schema):
    try:
        scope.ctx.tools.assert_supported_schema(schema)
    except SeamError as error:
        return error.code, sorted(re.findall(r"[:;] (schema\S*)", str(error)))
    return None


def results(scope, schema, outputs):
    remove = scope.ctx.tools.register(sample_tool(lambda arguments, _: arguments["v"], output_schema=schema))
    try:
        return [call(scope, {"v": output}) for output in outputs]
    finally:
        remove()


@seeded
@given(schema=schemas)
def test_a_schema_is_refused_at_the_same_paths(scopes, schema):
    ours, theirs = (faulty_paths(scope, schema) for scope in scopes)
    assert ours == theirs


@settings(seeded, max_examples=100)
@given(schema=supported(), data=st.data())
def test_a_value_gives_the_same_result(scopes, schema, data):
    outputs = data.draw(st.lists(near(schema), min_size=3, max_size=3))
    ours, theirs = (results(scope, schema, outputs) for scope in scopes)
    assert ours == theirs
