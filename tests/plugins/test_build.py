"""`--build`."""

import pytest
from typer.testing import CliRunner

from dshrig.cli import app
from dshrig.plugins.plugin import Plugin

BUNDLE = {"bundle": {"patch": "./cordis.patch.yml"}}
WRITE = "const fs = require('fs'); fs.mkdirSync('lib', { recursive: true });"


@pytest.fixture
def checkout(tmp_path, registry, package):
    """Its build writes the value of the expression `made` as the entry."""

    def make(made="Math.random()", place="demo", files=(), **fields):
        script = {"make.cjs": f"{WRITE} fs.writeFileSync('lib/index.js', String({made}))"}
        defaults = {"exports": "./lib/index.js", "scripts": {"build": "node make.cjs"}, "dsh": BUNDLE}
        return package(tmp_path / place, place.split("/")[-1], script | dict(files), **defaults | fields)

    return make


def built(plugin, file="lib/index.js"):
    assert isinstance(plugin, Plugin), plugin.reason
    return (plugin.packages[f"node_modules/{plugin.name}"].source / file).read_text("utf-8")


def test_it_is_built_when_asked_in_a_copy_and_once_for_the_same_content(checkout, prepare):
    folder = checkout()
    assert "--build" in prepare(folder)[0].reason
    first, again = (built(*prepare(folder, build=True)) for _ in range(2))
    (folder / "notes.txt").touch()
    assert first == again != built(*prepare(folder, build=True))
    assert not (folder / "lib").exists()


def test_init_writes_the_wish_down_and_a_matrix_follows_it(tmp_path, package, monkeypatch):
    files = {"cordis.patch.yml": "- insert: [{id: demo, name: demo}]"}
    scripts = {"build": "node -e \"fs.copyFileSync('index.js', 'made.js')\""}
    package(
        tmp_path / "p/demo", "demo", files, type="module", exports="./made.js", scripts=scripts, dsh=BUNDLE
    )
    monkeypatch.chdir(tmp_path)
    for line in ("init p/* --build --host 0.2.1-rc.2", "matrix --hosts 0.2.1-rc.2"):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert 'plugins = ["./p/*"]\nbuild = true' in (tmp_path / "dshrig.toml").read_text("utf-8")


def test_a_committed_build_is_taken_and_a_leftover_is_made_again(checkout, prepare, commit):
    folder = checkout("'new'", files={"lib/index.js": "old"})
    assert built(*prepare(folder, build=True)) == "new"
    commit(folder)
    assert built(*prepare(folder, build=True)) == "old"


def test_a_browser_half_alone_may_be_missing(checkout, prepare):
    fields = {
        "exports": {".": "./index.js", "./client": "./lib/index.js"},
        "dsh": BUNDLE | {"client": {"a": 1}},
    }
    folder = checkout("'half'", scripts={"prepare": "yarn make", "make": "node make.cjs"}, **fields)
    assert "--build" in prepare(folder)[0].reason
    assert built(*prepare(folder, build=True)) == "half"


def test_a_build_sees_nothing_of_the_users(tmp_path, checkout, prepare, monkeypatch):
    monkeypatch.setenv("TOKEN", "canary")
    (tmp_path / "secret").touch()
    places = [".npmrc", ".env", "link", str(tmp_path / "secret")]
    hook = {".pnpmfile.cjs": f"require('fs').writeFileSync({str(tmp_path / 'escaped')!r}, '')"}
    files = {".npmrc": "", ".env": ""} | hook
    folder = checkout(f"[process.env.TOKEN, ...{places}.filter(fs.existsSync)]", files=files)
    (folder / "link").symlink_to(tmp_path / "secret")
    assert built(*prepare(folder, build=True)) == ""
    assert not (tmp_path / "escaped").exists()


def test_dev_dependencies_are_had_as_well_as_they_can_be(registry, checkout, prepare):
    for name in ("locked", "rotten", "@deepseek-ai/linked"):
        for version in ("1.0.0", "1.1.0"):
            registry.publish(name, version)
    registry.publish("hollow", dependencies={"absent": "1"})
    wanted = {"locked": "^1", "rotten": "0.1.0", "@deepseek-ai/linked": "link:../dsh/packages/a"}
    lock = '{"packages": {"node_modules/locked": {"version": "1.0.0", "resolved": "http://127.0.0.1:1/a"}}}'
    folder = checkout(
        f"{list(wanted)}.map((name) => require(name + '/package.json').version)",
        files={"package-lock.json": lock},
        devDependencies=wanted | {"@gone/away": "1", "hollow": "1"},
        packageManager="pnpm@9.0.0",
        scripts={"build": "pnpm run make", "make": "node make.cjs"},
    )
    assert built(*prepare(folder, build=True)) == "1.0.0,1.1.0,1.1.0"


def test_a_dev_dependency_gets_its_peers(registry, checkout, prepare):
    registry.publish("peer")
    registry.publish("tool", peerDependencies={"peer": "1"})
    folder = checkout("require('peer/package.json').name", devDependencies={"tool": "1"})
    assert built(*prepare(folder, build=True)) == "peer"


@pytest.mark.parametrize("fails", ["!process.argv.includes('--noCheck')", "'for a declaration'"])
def test_type_errors_stop_no_build(checkout, prepare, fails):
    tsc = f"if ({fails}) {{ console.log('a.ts: error TS2307'); process.exit(1) }}"
    files = {"ts/bin/tsc": tsc, "ts/package.json": '{"version": "5.9.3"}'}
    folder = checkout("'made'", files=files, scripts={"build": "node ts/bin/tsc && node make.cjs"})
    assert built(*prepare(folder, build=True)) == "made"


def test_a_build_that_may_be_incomplete_is_not_judged(checkout, prepare):
    halfway = checkout(place="halfway", scripts={"build": "node make.cjs && exit 1", "prepare": "exit 0"})
    loose = checkout("""'import "gone"'""", place="loose", devDependencies={"gone": "1"})
    halfway, loose, healthy = prepare(halfway, loose, checkout("'made'"), build=True)
    assert 'build failed: "build"' in halfway.reason
    assert "still imports gone" in loose.reason
    assert built(healthy) == "made"


def test_siblings_are_built_first_and_submodules_fetched(tmp_path, checkout, package, prepare, commit):
    package(root := tmp_path / "hub/o/r.git", "root", {"index.js": ""}, workspaces=["p/*"])
    checkout("fs.readFileSync('../../vendor/word')", "hub/o/r.git/p/library", dsh=None)
    made = "fs.readFileSync(require.resolve('library'))"
    checkout(made, "hub/o/r.git/p/a", dependencies={"library": "workspace:*"})
    commit(package(root / "vendor", "vendor", {"word": "shared"}))
    (root / ".gitmodules").write_text(
        '[submodule "v"]\npath = vendor\nurl = https://github.com/o/v.git', "utf-8"
    )
    commit(root)
    (root / "vendor").rename(tmp_path / "hub/o/v.git")
    for spec in (root, "github:o/r"):
        (plugin,) = prepare(spec, build=True)
        assert built(plugin) == "shared"
        assert (plugin.packages["node_modules/library"].source / "lib/index.js").is_file()
