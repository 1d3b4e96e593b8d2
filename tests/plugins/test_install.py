import json
import socket

import pytest

from dshrig.base.errors import InputError
from dshrig.plugins.closure import as_if_alone
from dshrig.plugins.plugin import Plugin
from dshrig.tools import toolchain

BUNDLE = {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}
PATCH = {"cordis.patch.yml": "- insert:\n    - id: demo\n      name: demo\n"}


def versions(plugin):
    return {place: copy.version for place, copy in plugin.packages.items()}


@pytest.fixture
def scripts(tmp_path):
    """`scripts(name)` leave a mark in their package when they run, and outside it if they can."""
    marks = tmp_path / "marks"
    marks.mkdir()

    def make(name):
        write = "fs.writeFileSync('{0}', ''); fs.writeFile('{1}/{0}', '', () => 0)"
        events = ("prepack", "prepare", "postinstall")
        return {event: f'node -e "{write.format(f"{name}.{event}", marks.as_posix())}"' for event in events}

    make.escaped = lambda: {mark.name for mark in marks.iterdir()}
    return make


def marks_in(plugin):
    return {file.name for copy in plugin.packages.values() for file in copy.source.glob("*.p*")}


def test_folders_of_any_name_are_packed_as_npm_would(tmp_path, package, prepare):
    contents = PATCH | {"notes.txt": ""}
    folders = [
        package(tmp_path / "我的 插件 #1 100% @home", "demo", contents, files=["*.js", "*.yml"], **BUNDLE),
        package(tmp_path / "scoped", "@a/b"),
        package(tmp_path / "same tarball name", "a-b"),
    ]
    demo, scoped, plain = prepare(*folders)
    assert [demo.name, scoped.name, plain.name] == ["demo", "@a/b", "a-b"]
    assert (demo.inserted_ids, demo.lacks_bundle, plain.lacks_bundle) == ({"demo"}, False, True)
    assert not (demo.packages["node_modules/demo"].source / "notes.txt").exists()


def test_two_plugins_of_one_name_are_refused(tmp_path, package, prepare):
    with pytest.raises(InputError, match="Two of the plugins are named demo"):
        prepare(package(tmp_path / "a", "demo"), package(tmp_path / "b", "demo"))


def test_a_spec_and_tarballs_of_any_extension_get_their_dependencies(tmp_path, registry, tar, prepare):
    registry.publish("library")
    registry.publish("demo", "1.0.0", dependencies={"library": "^1"})
    registry.publish("demo", "2.0.0")
    for index, (file, mode) in enumerate([("下载 (1).bin", "w:gz"), ("plain.TAR", "w")]):
        manifest = json.dumps({"name": f"t{index}", "version": "3.0.0", "dependencies": {"library": "1"}})
        (tmp_path / file).write_bytes(tar({"top/package.json": manifest, "top/cordis.patch.yml": ""}, mode))
    plugins = prepare("demo@^1", tmp_path / "下载 (1).bin", tmp_path / "plain.TAR")
    assert [versions(plugin) for plugin in plugins] == [
        {f"node_modules/{name}": version, "node_modules/library": "1.0.0"}
        for name, version in [("demo", "1.0.0"), ("t0", "3.0.0"), ("t1", "3.0.0")]
    ]


@pytest.mark.parametrize("spec", ["absent", "demo@9"])
def test_what_npm_does_not_offer_is_bad_input(spec, registry, prepare):
    registry.publish("demo")
    with pytest.raises(InputError, match="npm does not offer it"):
        prepare(spec)


def test_a_dead_registry_leaves_only_what_needs_it_unjudged(
    tmp_path, registry, package, prepare, monkeypatch
):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        monkeypatch.setenv("npm_config_registry", f"http://127.0.0.1:{dead.getsockname()[1]}")
        needy = package(tmp_path / "needy", "needy", dependencies={"library": "1"})
        remote, needy, local = prepare("remote", needy, package(tmp_path / "local", "local"))
    assert "Check the network" in remote.reason
    assert "Check the network" in needy.reason
    assert isinstance(local, Plugin)


def test_one_missing_dependency_spares_the_others_and_their_versions(tmp_path, registry, package, prepare):
    registry.publish("library", "1.0.0")
    registry.publish("library", "2.0.0")
    needs = {"a": {"library": "1"}, "b": {"library": "2"}, "c": {"absent": "1"}}
    a, b, c = prepare(*(package(tmp_path / name, name, dependencies=needs[name]) for name in needs))
    a, b = as_if_alone([a, b], (), ())
    assert versions(a)["node_modules/library"] == "1.0.0"
    assert versions(b) == {"node_modules/b": "1.0.0", "node_modules/b/node_modules/library": "2.0.0"}
    assert "absent" in c.reason


def test_no_neighbour_decides_what_a_plugin_gets_or_where(tmp_path, registry, package, prepare):
    registry.publish("agent")
    for version in ("1.0.0", "2.0.0"):
        registry.publish("tools", version, peerDependencies={"agent": "*"})
    needs = {"a": {"tools": "1", "agent": "1"}, "b": {"tools": "2"}}
    installed = prepare(*(package(tmp_path / name, name, dependencies=needs[name]) for name in needs))
    assert "node_modules/b/node_modules/tools" in as_if_alone(installed, ["tools"], ())[1].packages
    _, b = as_if_alone(installed, ["tools"], ["tools"])
    assert versions(b) == {"node_modules/b": "1.0.0", "node_modules/tools": "2.0.0"}


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        ((), set()),
        (("library",), {"library.postinstall"}),
        (("demo",), {"demo.prepack", "demo.prepare", "demo.postinstall"}),
    ],
)
def test_only_named_packages_run_scripts(allowed, expected, tmp_path, registry, package, prepare, scripts):
    registry.publish("library", scripts=scripts("library"))
    folder = package(tmp_path / "demo", "demo", scripts=scripts("demo"), dependencies={"library": "1"})
    (plugin,) = prepare(folder, allow_scripts=allowed)
    assert (marks_in(plugin), scripts.escaped()) == (expected, set())
    assert {file.name for file in folder.iterdir()} == {"package.json", "index.js"}


def test_a_script_gets_the_registry_and_nothing_else_of_the_users(
    tmp_path, registry, package, prepare, monkeypatch
):
    monkeypatch.setenv("USERS_SECRET", "canary")
    registry.publish("library")
    look = """
        const fs = require('fs')
        const got = (url) => fetch(url).then((answer) => answer.json().then(() => true), () => false)
        Promise.all([process.env.npm_config_registry + 'library', OUTSIDE].map(got)).then((reached) => {
          fs.writeFileSync('seen.json', JSON.stringify([...reached, 'USERS_SECRET' in process.env]))
        })
    """.replace("OUTSIDE", json.dumps(toolchain.npm_registry().rstrip("/") + "/library"))
    folder = package(tmp_path / "demo", "demo", {"look.cjs": look}, scripts={"postinstall": "node look.cjs"})
    (plugin,) = prepare(folder, allow_scripts=("demo",))
    seen = plugin.packages["node_modules/demo"].source / "seen.json"
    assert json.loads(seen.read_bytes()) == [True, False, False]


def test_the_users_pnpm_settings_allow_no_more(tmp_path, registry, package, prepare, scripts, monkeypatch):
    monkeypatch.setenv("pnpm_config_dangerously_allow_all_builds", "true")
    registry.publish("library", scripts=scripts("library"))
    folder = package(tmp_path / "demo", "demo", dependencies={"library": "1"})
    (plugin,) = prepare(folder, allow_scripts=("other",))
    assert "node_modules/library" in plugin.packages
    assert (marks_in(plugin), scripts.escaped()) == (set(), set())


def test_git_and_url_dependencies_are_installed_and_run_no_script(
    tmp_path, registry, package, prepare, scripts, commit
):
    registry.publish("deep")
    needs = {"deep": f"{registry.url}/deep/-/deep-1.0.0.tgz"}
    commit(package(tmp_path / "hub/o/r.git", "library", scripts=scripts("library"), dependencies=needs))
    (plugin,) = prepare(package(tmp_path / "demo", "demo", dependencies={"library": "github:o/r"}))
    assert set(plugin.packages) == {f"node_modules/{name}" for name in ("demo", "library", "deep")}
    assert (marks_in(plugin), scripts.escaped()) == (set(), set())
