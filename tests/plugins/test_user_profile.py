import os
from pathlib import Path

import pytest
import yaml

from dshrig.base.errors import InputError
from dshrig.plugins.closure import closure
from dshrig.plugins.user_profile import dsh_home, find_profile, read_profile
from dshrig.trial.setup import Setup, write_profile


@pytest.fixture
def profile(tmp_path, package):
    def make(patch="[]", bundles=(), contents=()):
        files = {"cordis.patch.yml": patch, **dict(contents)}
        return package(tmp_path / "home/profiles/web", "web", files, dsh={"profile": {"bundles": bundles}})

    return make


def link(place, target):
    place.parent.mkdir(parents=True, exist_ok=True)
    place.symlink_to(target, target_is_directory=True)


@pytest.mark.parametrize(("value", "expected"), [(" ", "~/.dsh"), ("~/x", "~/x"), ("x ", "x ")])
def test_the_home_is_found_as_dsh_finds_it(value, expected, monkeypatch):
    monkeypatch.setenv("DSH_HOME", value)
    assert dsh_home() == Path(expected).expanduser()


def test_a_profile_is_found_by_name_or_folder(profile, tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "home"))
    folder = profile()
    assert find_profile("web") == find_profile(str(folder)) == folder
    with pytest.raises(InputError, match="no DSH profile"):
        find_profile("x" * 5000)


@pytest.mark.parametrize("bundles", ["demo", [5], [None], ["../up"]])
def test_odd_bundles_are_refused(bundles, profile):
    with pytest.raises(InputError, match="must list package names"):
        read_profile(profile(bundles=bundles), [])


def test_a_bad_patch_is_named_with_its_line(profile):
    with pytest.raises(InputError, match=r"cordis\.patch\.yml:2 is not valid YAML"):
        read_profile(profile("- id: a\n  b: c: d\n"), [])


def test_what_cannot_be_copied_is_left_out_with_its_settings(profile):
    patch = "- insert: [{id: a, name: ./../../../far.js}, {id: b, name: gone}]\n- {id: a}\n- {id: b}\n"
    gone, far = read_profile(profile(patch, ["gone"]), []).plugins
    assert "`dsh plugin --profile web install`" in gone.reason
    assert "lies outside" in far.reason


@pytest.mark.parametrize("spell", [str, Path.as_uri, lambda path: "./my mod.mjs"])
def test_a_local_module_brings_its_imports_and_no_credentials(spell, profile, tmp_path):
    contents = {"my mod.mjs": "import './lib/b.mjs'\nimport './.env.js'", "lib/b.mjs": "", ".env.js": ""}
    module = spell(tmp_path / "home/profiles/web/my mod.mjs")
    (own,) = read_profile(profile(f"- insert: [{{id: a, name: '{module}'}}]", contents=contents), []).plugins
    assert set(own.files) == {"my mod.mjs", "lib/b.mjs"}
    assert own.rows[0].module == "./my mod.mjs"


def test_the_homes_patch_comes_after_the_profiles(profile, tmp_path):
    folder = profile("- {id: first}")
    (tmp_path / "home/cordis.patch.yml").write_text("- {id: second}", "utf-8")
    assert [row.id for row in read_profile(folder, []).plugins[0].rows] == ["first", "second"]


def test_a_linked_plugin_keeps_each_version_where_it_is_needed(profile, package, tmp_path):
    needs = dict.fromkeys(("library", "a", "b", "../../escape"), "*")
    source = package(tmp_path / "dev/demo", "demo", dependencies=needs)
    package(tmp_path / "dev/escape", "escape")
    package(source / "node_modules/library", "library")
    package(source / "node_modules/dev-tool", "dev-tool")
    second = package(tmp_path / "store/library", "library", version="2.0.0")
    for name in "ab":
        user = package(source / "node_modules" / name, name, dependencies={"library": "2"})
        link(user / "node_modules/library", second)
    link(profile() / "node_modules/demo", source)
    copies = closure("demo", profile())
    assert {place.replace("node_modules/", ""): copy.version[0] for place, copy in copies.items()} == {
        **dict.fromkeys(("demo", "demo/library", "demo/a", "demo/b"), "1"),
        **dict.fromkeys(("demo/a/library", "demo/b/library"), "2"),
    }


def test_a_home_inside_a_linked_plugin_is_not_copied(profile, package, tmp_path, tmp_path_factory):
    folder = profile(bundles=["demo"])
    link(folder / "node_modules/demo", package(tmp_path, "demo", {".env": "", ".git/config": ""}))
    plugins = tuple(read_profile(folder, []).plugins)
    trial = tmp_path_factory.mktemp("trial")
    write_profile(Setup(host=None, plugins=plugins, hidden=(tmp_path / "home",), stall_seconds=1), trial)
    assert {file.name for file in (trial / "node_modules/demo").iterdir()} == {"package.json", "index.js"}


def test_a_group_stays_whole_with_the_packages_that_it_mounts(tmp_path, package):
    patch = """
- insert: [{id: group, name: 'cordis:group', group: true, config: [{id: a, name: a}]}, {id: c, name: c}]
- {id: group, insert: [{id: b, name: b}]}
"""
    package(tmp_path, "web", {"cordis.patch.yml": patch}, dependencies=dict.fromkeys("abc", "1"))
    for name in "abc":
        package(tmp_path / "node_modules" / name, name)
    alone, own = read_profile(tmp_path, []).plugins
    assert (alone.name, alone.inserted_ids, own.inserted_ids) == ("c", {"c"}, {"group", "a", "b"})
    assert set(own.packages) == {"node_modules/a", "node_modules/b"}


def test_a_relative_path_in_the_homes_patch_stays_there(profile, tmp_path):
    folder = profile()
    (tmp_path / "home/cordis.patch.yml").write_text("- insert: [{id: a, name: ./a.mjs}]", "utf-8")
    (tmp_path / "home/a.mjs").write_text("", "utf-8")
    (own,) = read_profile(folder, []).plugins
    assert (set(own.files), own.overlay) == ({"../../a.mjs"}, "")
    assert "name: ./a.mjs" in own.home.patch


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_and_exemptions_are_read_however_they_were_saved(encoding, profile, tmp_path):
    folder = profile()
    settings = "\r\na: &x {size: 1, apiKey: sk-abc123}\r\n\r\nb: *x\r\n"
    (tmp_path / "home/settings.yaml").write_bytes(settings.encode(encoding))
    (folder / "compatibility.json").write_bytes('{"a@1.0.0": ["0.2.0"]}\r\n'.encode(encoding))
    read = read_profile(folder, [])
    (own,) = read.plugins
    masked = {"size": 1, "apiKey": "sk-aaa111"}
    assert yaml.safe_load("".join(own.home.sections.values())) == {"a": masked, "b": masked}
    assert own.home.exemptions == {"a@1.0.0": ["0.2.0"]}
    assert any("byte order mark" in note for note in read.notes) == (encoding != "utf-8")


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("settings.yaml", "- a", "must map each section"),
        ("settings.yaml", "a:\n  b: c: d", r"settings\.yaml:2 is not valid YAML"),
        ("profiles/web/compatibility.json", '{"a@1.0.0": "0.2.0"}', "must list versions"),
    ],
)
def test_a_bad_file_of_the_home_is_named(file, text, cause, profile, tmp_path):
    folder = profile()
    (tmp_path / "home" / file).write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        read_profile(folder, [])


def test_the_sample_of_conversations_spans_their_ages(profile, tmp_path):
    folder = profile()
    for age in range(100):
        file = tmp_path / f"home/sessions/project/s{age}/session.jsonl"
        file.parent.mkdir(parents=True)
        file.write_text("{}", "utf-8")
        os.utime(file, (age, age))
    (own,) = read_profile(folder, []).plugins
    assert [one.name for one in own.home.conversations] == [f"s{age}" for age in range(0, 100, 11)]


def test_only_the_readable_plain_files_of_a_home_are_taken(profile, tmp_path, monkeypatch):
    folder, home = profile(), tmp_path / "home"
    logs = ("sessions/a/open/log", "sessions/a/open/inner/large", "sessions/a/shut/closed")
    for name in (*logs, ".agent-presets/mine/agent.cordis.yml", ".agent-presets/mine/closed"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("[]", "utf-8")
    link(home / "sessions/a/open/dangling", tmp_path / "gone")
    # No permission keeps root out.
    monkeypatch.setattr(os, "access", lambda path, _mode: Path(path).name != "closed")
    read = read_profile(folder, [])
    preset, own = read.plugins
    assert preset.reason.endswith("closed cannot be read. Check its permissions.")
    assert read.notes == ["Of 2 stored conversations, 1 were tried."]
    trial = tmp_path / "trial/profiles/web"
    trial.mkdir(parents=True)
    write_profile(Setup(host=None, conversations=tuple(own.home.conversations), stall_seconds=1), trial)
    assert [one.name for one in tmp_path.glob("trial/*/a/*/*")] == ["log"]
