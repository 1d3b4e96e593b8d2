import re
import tomllib
from types import SimpleNamespace

import pytest
from hypothesis import example as also
from hypothesis import given
from hypothesis import strategies as st

from dshrig.config.read import read_config
from dshrig.gate.first_config import example, first_config
from dshrig.trial.observation import Contribution, Row


def written(text):
    """The file for a plugin that puts this text wherever it can."""
    parameters = {"properties": {text: {"default": text}}, "required": [text]}
    case = SimpleNamespace(
        plugin=SimpleNamespace(name="mine", inserted_ids={text}),
        rows=[Row(rows=(text,), module="mine", state="active", config_keys=(text,))],
        contributions=[
            Contribution(kind="tool", name=text, schema={"parameters": parameters}),
            Contribution(kind="route", name=f"/{text}*"),
        ],
    )
    return first_config(["./mine"], "0.1.2-rc.1", [SimpleNamespace(case=case, faults={}, doubts=[])])


def uncommented(text):
    return re.sub(r"^# ", "", text, flags=re.MULTILINE)


@given(st.text(max_size=50))
@also('"\n[[scenario]]\ntool = "bash"\r\u2028\x7f\x1b[2J\u202e\\')
def test_plugin_text_stays_text_and_nothing_is_called_unasked(text):
    file = written(text)
    assert tomllib.loads(file).keys() == {"format", "plugins", "from", "to", "host"}
    assert file.replace("\n", "").isprintable()
    tool, route, _ = tomllib.loads(uncommented(file))["scenario"]
    assert (tool["tool"], tool["arguments"], route["route"]) == (text, {text: text}, f"/{text}")


def test_every_example_is_valid_once_uncommented(tmp_path):
    (path := tmp_path / "dshrig.toml").write_text(uncommented(written("notes")), "utf-8")
    config = read_config(path)
    assert [call.kind for call in config.scenarios] == ["tool", "route", "turn"]
    assert (len(config.rows), len(config.accepted)) == (1, 1)


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "enum": ["a", "b"]}, "a"),
        ({"type": "boolean", "default": True}, True),
        ({"oneOf": [{"type": "null"}, {"type": "integer"}]}, 1),
        ({"type": "array", "items": {"type": ["null", "number"]}}, [1]),
        ({"properties": {"a": {"type": "object"}, "b": {}}, "required": ["a"]}, {"a": {}}),
        ({"properties": {"a": 3}, "required": True, "enum": 1, "type": {}}, {}),
    ],
)
def test_arguments_come_from_the_schema(schema, value):
    assert example(schema) == value
