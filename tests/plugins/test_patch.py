import pytest
import yaml

from dshrig.plugins.patch import PatchError, parse_patch, patch_rows, write_patch

CLEAN = """\
- insert:
    - id: a
      name: demo
      config:
        size: !!js 1 + 1
- id: b
  disabled: true
"""


def rows(text):
    return patch_rows(parse_patch(text.encode()), "patch.yml")


def test_rows_keep_their_lines():
    assert [(r.id, r.module, r.inserted, r.line, r.config_lines, r.only_disables) for r in rows(CLEAN)] == [
        ("b", None, False, 6, {}, True),
        ("a", "demo", True, 2, {"size": 5}, False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("id: ", "id: &same "),
        CLEAN.rstrip(),
    ],
    ids=["bom", "crlf", "trailing tabs", "tab after colon", "reused anchor", "no last newline"],
)
def test_a_patch_as_people_save_it_reads_the_same(text):
    assert rows(text) == rows(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- id: [", "not valid YAML"),
        ("id: a", "must be a list"),
        ("[" * 5000, "nested too deeply|nesting depth"),
        ("- &a {group: true, insert: [*a], config: [*a]}", "alias inside"),
        ("- {}\n" * 10_001, "limit of 10000 rows"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_patch_names_its_fault(text, message):
    with pytest.raises(PatchError, match=message):
        rows(text)


def test_written_patches_can_be_joined():
    text = "- id: a\n  config:\n    text: |+\n      kept\n\n"
    assert yaml.safe_load(write_patch(parse_patch(text.encode())) * 2) == yaml.safe_load(text) * 2
