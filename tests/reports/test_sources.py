import json
from base64 import b64encode

import pytest

from dshrig.checks.causes import Cause
from dshrig.diff.model import Change
from dshrig.javascript.source_maps import Origins
from dshrig.plugins.plugin import PackageCopy, Plugin, read_plugin
from dshrig.reports.host_changes import MAX_KEPT, kept_changes
from dshrig.reports.model import Excerpt, Finding, PluginResult
from dshrig.reports.sources import repository_folder, with_sources


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "demo"
    folder.mkdir()
    (folder / "package.json").write_text('{"name": "demo", "version": "1.0.0"}')
    return folder


def excerpt(package, file, line, plugin=None):
    plugin = plugin or read_plugin("demo", {"node_modules/demo": PackageCopy("demo", "1.0.0", package)})
    finding = Finding(rule="rule", severity="error", message="", advice="", file=file, line=line)
    result = PluginResult(name="demo", version="1.0.0", verdict="broken", findings=[finding])
    return with_sources(result, plugin).findings[0].excerpt


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_lines_around_a_finding_are_quoted(package, start, end):
    (package / "a.js").write_bytes((start + end.join("一二三四五六七")).encode())
    assert excerpt(package, "a.js", 1) == Excerpt(first_line=1, lines=[*"一二三"])
    assert excerpt(package, "a.js", 4) == Excerpt(first_line=2, lines=[*"二三四五六"])
    assert [excerpt(package, "a.js", line) for line in (None, 0, 8)] == [None] * 3


def test_a_minified_line_is_cut_and_leaves_no_half_token(package):
    (package / "a.js").write_text(";" * 185 + "ghp_" + "A1b2" * 9 + ";" * 3_000_000)
    (line,) = excerpt(package, "a.js", 1).lines
    assert len(line) < 210
    assert "A1b2" not in line


@pytest.mark.parametrize(
    "file", ["../outside.js", "link.js", "alias.js", ".env", ".NPMRC", "a.pem", "loop", "."]
)
def test_nothing_outside_the_plugin_and_no_secret_file_is_quoted(package, file):
    for name in ("../outside.js", ".env", ".NPMRC", "a.pem"):
        (package / name).write_text("private")
    for link, target in {"link.js": "../outside.js", "alias.js": ".env", "loop": "loop"}.items():
        (package / link).symlink_to(target)
    assert excerpt(package, file, 1) is None


def test_a_profile_patch_is_not_quoted(package):
    assert excerpt(package, "package.json", 1, Plugin(name="profile web")) is None


def test_a_folder_is_given_from_the_root_of_the_repository(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    (root / ".git").mkdir(parents=True)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    (root / "docs").mkdir()
    monkeypatch.chdir(root / "docs")
    places = [root, root / "plugins/a", root / "node_modules/a", tmp_path / "other"]
    assert [*map(repository_folder, places)] == [".", "plugins/a", None, None]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    assert repository_folder(root / "plugins/a") == "plugins/a"


def test_a_report_keeps_the_changes_that_explain_findings_and_a_bounded_rest():
    noise = [Change(subject="export", action="removed", name=f"n{number}") for number in range(MAX_KEPT)]
    cause = Change(subject="member", action="removed", name="Session.events", member="events", private=True)
    service = Change(subject="service", action="changed", name="jobs")
    added = Change(subject="service", action="added", name="new")
    finding = Finding(rule="rule", severity="error", message="It reads Session.events, gone.", advice="")
    kept = kept_changes([added, *noise, service, cause], [("demo", [finding])])
    assert kept == [cause, service, *noise[:-2]]


@pytest.mark.parametrize(
    "source",
    [
        "const password = 'correct horse battery'",
        'login({ "password"  :  "it\'s a \\"horse\\" battery" })',
        "const dbPass: string = `horse battery`",
        "const pwd = 'horse'",
        "const secret = process.env.SECRET ?? 'correct horse'",
        "if (config['passphrase'] !== 'correct horse') fail()",
        "password: z.string().role('secret').default('correct horse'),",
        "setPassword('correct horse')",
        "run('db --password \"correct horse\"')",
        "run(['--password', 'correct horse'])",
        'const body = "{\\"password\\": \\"correct horse\\"}"',
        "const apiKey = 'correct horse battery'",
        "const 密码 = '正确 horse'",
        "const password =\n  'correct horse battery'",
        "const password = `correct horse",
    ],
)
def test_a_quoted_password_is_not_shown(package, source):
    (package / "a.js").write_text(source, "utf-8")
    shown = "\n".join(excerpt(package, "a.js", 1).lines)
    assert "[redacted]" in shown
    assert "horse" not in shown
    assert "battery" not in shown


@pytest.mark.parametrize(
    "source",
    [
        "const password = ''",
        "const password = `${config.password}`",
        "ask('Enter the password: ' + name + '.')",
        "log('password:', typeof password, 'given')",
        "const type = kind === 'password' ? 'a b' : 'c d'",
        "const bypass = 'no proxy', names = ['password', 'user name']",
        "const secret = 'MY_SERVICE_SECRET'",
        "if (typeof password !== 'string') fail()",
        "password: z.string().description('The password to use'), user: z.string().default('a b')",
    ],
)
def test_other_quoted_text_is_shown(package, source):
    (package / "a.js").write_text(source)
    assert excerpt(package, "a.js", 1).lines == [source]


def test_a_credential_in_the_plugins_own_patch_is_not_shown(package):
    (package / "package.json").write_text('{"dsh": {"bundle": {"patch": "a.yml"}}}')
    (package / "a.yml").write_text("- id: a\n  config:\n    password: a horse\n    mode: calm")
    assert excerpt(package, "a.yml", 3).lines[2:] == ["    password: [redacted]", "    mode: calm"]


SOURCE = "// One.\nconst all: Event[] =\n  session.events\n"
# Line 1 has no origin. Line 2 begins at line 2 of the source, and from column 12 is its line 3.
MAP = {"version": 3, "sources": ["../src/a.ts"], "mappings": ";AACA,YACA", "sourcesContent": [SOURCE]}


def mapped(package, source_map, *, inline=False, line=2, cause=None):
    content = source_map if isinstance(source_map, str) else json.dumps(source_map)
    url = f"data:application/json;base64,{b64encode(content.encode()).decode()}" if inline else "a.js.map"
    (package / "lib").mkdir(exist_ok=True)
    (package / "lib/a.js.map").write_text("" if inline else content)
    (package / "lib/a.js").write_text(
        f"'use strict'\nconst all = session.events\n//# sourceMappingURL={url}\n"
    )
    plugin = read_plugin("demo", {"node_modules/demo": PackageCopy("demo", "1.0.0", package)})
    finding = Finding(
        rule="r", severity="error", message="", advice="", file="lib/a.js", line=line, cause=cause
    )
    result = PluginResult(name="demo", version="1.0.0", verdict="broken", findings=[finding])
    return with_sources(result, plugin).findings[0]


@pytest.mark.parametrize("inline", [False, True])
def test_a_line_points_into_the_source_and_keeps_its_built_place(package, inline):
    cause = Cause("loses", missing="member", member="Session.events")
    found = mapped(package, MAP, inline=inline, cause=cause)
    assert (found.file, found.line, found.built_file, found.built_line) == ("src/a.ts", 3, "lib/a.js", 2)
    assert found.excerpt == Excerpt(first_line=1, lines=SOURCE.splitlines())
    assert mapped(package, MAP, inline=inline).line == 2


@pytest.mark.parametrize(
    "source_map",
    [
        "{",
        MAP | {"mappings": ";A!"},
        MAP | {"mappings": ";ACAA"},
        # Minified: the line holds two places that lie far apart.
        MAP | {"mappings": ";AACA,YAoGA"},
        MAP | {"sources": ["../../outside.ts"]},
        MAP | {"sources": ["../node_modules/zod/index.js"]},
        MAP | {"sources": ["../secrets.json"]},
    ],
)
def test_a_map_that_does_not_tell_leaves_the_built_place(package, source_map):
    found = mapped(package, source_map)
    assert (found.file, found.line, found.built_file) == ("lib/a.js", 2, None)


def test_a_wrapper_added_after_the_map_was_made_is_allowed_for_and_a_stale_map_is_not_used(package):
    code = "".join(f"const value{number} = compute{number}()\n" for number in range(20))
    # The path is from the package's root, as where a script has moved the map.
    source_map = {"version": 3, "sources": ["src/a.ts"], "mappings": "AAAA" + ";AACA" * 19}
    for folder in ("src", "lib"):
        (package / folder).mkdir()
    (package / "src/a.ts").write_text(code)
    (package / "lib/a.js.map").write_text(json.dumps(source_map))
    (package / "lib/a.js").write_text(f"load({{\nfactory() {{\n{code}//# sourceMappingURL=a.js.map\n}}}})\n")
    assert Origins(package).of("lib/a.js", 7) == ("src/a.ts", 5, None)
    (package / "src/a.ts").write_text("rewritten(since)\n" * 20)
    assert Origins(package).of("lib/a.js", 7) is None
