import re

import pytest

from dshrig.base.errors import InputError
from dshrig.config.read import MAX_BYTES, read_config

FULL = """\
format = 1
plugins = ["./mine", "theirs@2"]
from = "0.1.2-rc.1"

[config.my-row]
maxItems = 5
store.since = 2026-01-02

[[accept]]
rule = "logged-error"
file = 'lib\\index.js'
reason = "Harmless."

[[scenario]]
route = "/mine/list"
method = "POST"
body = { Page = 1 }

[[scenario]]
turn = '''
[[scenario]]
'''
calls = [
  { tool = "first" },
  # Between the two.
  { tool = "second", expect = false },
]
"""


@pytest.fixture
def read(tmp_path):
    def run(content):
        path = tmp_path / "dshrig.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_config(path)

    return run


def test_a_folder_does_not_take_the_place_of_a_release_or_of_a_profile_of_its_name(read, tmp_path):
    for name in ("web", "latest", "0.1.2-rc.1", "checkout"):
        (tmp_path / name).mkdir()
    (tmp_path / "web/package.json").write_text('{"name": "site"}')
    config = read('profile = "web"\nfrom = "0.1.2-rc.1"\nto = "latest"\nhost = "checkout"')
    assert (config.profile, config.baseline, config.target) == ("web", "0.1.2-rc.1", "latest")
    assert config.host == str(tmp_path / "checkout")

    (tmp_path / "web/package.json").write_text('{"dsh": {"profile": {}}}')
    assert read('profile = "web"').profile == str(tmp_path / "web")


def test_every_part_is_read_with_its_line(read, tmp_path):
    config = read(FULL)
    assert (config.plugins, config.baseline) == ((str(tmp_path / "mine"), "theirs@2"), "0.1.2-rc.1")
    (row,), (entry,), (route, turn) = config.rows, config.accepted, config.scenarios
    assert row.values == {"maxItems": 5, "store": {"since": "2026-01-02"}}
    assert row.key_lines == {"maxItems": 6, "store": 7, "store.since": 7}
    assert (entry.file, entry.line) == ("lib/index.js", 9)
    assert (route.label, route.body) == ("route POST /mine/list (dshrig.toml:14)", {"Page": 1})
    assert [step.label for step in turn.steps] == [
        'tool "first" (dshrig.toml:24)',
        'tool "second" (dshrig.toml:26)',
    ]
    assert (turn.steps[0].expectation, turn.steps[1].expectation.expect) == (None, False)


def test_a_scenario_names_what_it_uses(read):
    command, turn = read(
        'scenario = [{ command = " /cron add  1 " }, { turn = "Go", Provider = "grok", preset = "bare" }]'
    ).scenarios
    assert (command.target, command.surfaces) == ("/cron add  1", [("command", "cron")])
    assert turn.surfaces == [("model provider", "grok"), ("preset", "bare")]
    assert turn.label == 'turn through "grok" on the preset "bare" (dshrig.toml:1)'


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FULL,
        FULL.replace("\n", "\r\n"),
        FULL.rstrip(),
        FULL.replace("[[scenario]]", "[[Scenario]]", 1),
        FULL.replace("POST", "post").replace("logged-error", "Logged-Error"),
        re.sub(r"\b(plugins|from|config|accept|rule|route|calls|tool)\b", lambda key: key[0].upper(), FULL),
    ],
)
def test_the_way_it_was_saved_makes_no_difference(read, saved):
    assert read(saved) == read(FULL)


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ('\nplugin = ["a"]', 2, 'Did you mean "plugins"?'),
        ('[[scenarios]]\ntool = "a"', 1, 'Did you mean "scenario"?'),
        ('[[scenario]]\ntool = "a"\n[[Scenario]]\ntool = "b"\nargumnts = {}', 5, '"arguments"?'),
        ('[[scenario]]\nturn = "a"\ncalls = [\n{ tool = "a" },\n{ tol = "b" }]', 5, '"tool"?'),
        ('[[scenario]]\nturn = "a"\n[[scenario.calls]]\ntool = "a"\n[[scenario.calls]]\nx = 1', 6, "no key"),
        ('[scenario]\ntool = "a"', 1, "[[scenario]]"),
        ('\nplugins = "a"', 2, "a list of texts"),
        ("\nfrom = 0.1", 2, "text in quotes"),
        ('to = "a"\nTO = "b"', 2, "set twice"),
        ('to = " "', 1, "empty"),
        ("format = 2\nnew = 1", 1, "upgrade dshrig"),
        ('\nto =\xa0"a"', 2, "U+00A0"),
        ('format = "1"', 1, "whole number"),
        ("\nto = latest", 2, "not valid TOML"),
        ('\nplugins = ["C:\\Users\\me"]', 2, "single quotes"),
        ('\nplugins = ["a",\n', 2, "not valid TOML"),
        ("[config]\nlimit = 1", 2, "[config.ROW_ID]"),
        ("[config.row]\nlimit = inf", 2, "finite"),
        ('\n[[accept]]\nrule = "hang"', 2, '"reason"'),
        ('[[accept]]\nrule = "hang"\nreason = ""', 3, "empty"),
        ('[[accept]]\nrule = "loged-error"\nreason = "x"', 2, '"logged-error"?'),
        ('\n[[scenario]]\nname = "a"', 2, "exactly one"),
        ('[[scenario]]\ntool = "a"\nstatus = 200', 3, "no key of a tool"),
        ('[[scenario]]\nroute = "/a"\nstatus = true', 3, "whole number"),
        ('[[scenario]]\nroute = "/a"\nbody = "x"', 3, "POST"),
        ('[[scenario]]\nroute = "/a"\nheaders = { a = "b\\nc: d" }', 3, "cannot be sent"),
        ('[[scenario]]\nturn = "Hello"', 2, '"plugin"'),
        *(
            (f'[[scenario]]\ncommand = "{line}"', 2, '"/name"')
            for line in ("cron list", "/", "/ cron", "/a/b")
        ),
        ('[[scenario]]\ncommand = " "', 2, "empty"),
        ('[[scenario]]\ncommand = "/a"\narguments = {}', 3, "no key of a command"),
        ('[[scenario]]\ncommand = "/a"\npreset = "b"', 3, "no key of a command"),
        ('\n[[scenario]]\nprovider = "a"', 2, 'turn = "Hello"'),
        ('[[scenario]]\nturn = "a"\nprovider = ""', 3, "empty"),
        ('[[scenario]]\nturn = "a"\npreset = ["b"]', 3, "text in quotes"),
        *(
            (f"[[scenario]]\nroute = '{route}'", 2, "own host")
            for route in ("http://other.invalid/", "//other.invalid/", "/\\other.invalid", "@other.invalid")
        ),
        ('\nto = "é"'.encode("cp1252"), 2, "UTF-8"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(read, content, line, words):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert f"dshrig.toml:{line}: " in str(refusal.value)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    "content",
    ["#" * (MAX_BYTES + 1), "a = " + "[" * 9999, "a" + ".a" * 99_999 + " = 1", "a" + ".a" * 70 + " = 1"],
    ids=["size", "brackets", "endless key", "tables"],
)
def test_input_past_a_limit_is_refused(read, content):
    with pytest.raises(InputError, match="the limit of"):
        read(content)
