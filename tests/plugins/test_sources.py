"""Repositories, URLs, workspaces, globs and `.npmrc`."""

import json

import pytest

from dshrig.base.errors import InputError
from dshrig.config.read import read_config
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.plugins.plugin import Plugin
from dshrig.plugins.repository import Repository, parse_repository
from dshrig.plugins.sources import locate_all
from dshrig.tools.npmrc import registry_settings

BUNDLE = {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}
LIBRARY = {"index.js": "export const size = 1"}
HUB = "https://github.com/o/r.git"


def versions(plugin):
    return {copy.name: copy.version for copy in plugin.packages.values()}


@pytest.mark.parametrize(
    ("spec", "meant"),
    [
        ("o/r", Repository(HUB)),
        ("github:o/r#feature/a", Repository(HUB, "feature/a")),
        ("https://github.com/o/r/tree/main/packages/a", Repository(HUB, "main", None, "packages/a")),
        (f"git+{HUB}#semver:^1.2&path:/a", Repository(HUB, "HEAD", "^1.2", "a")),
        ("git@example.test:o/r.git#v1", Repository("git@example.test:o/r.git", "v1")),
        ("git+ssh://git@example.test:22/r", Repository("ssh://git@example.test:22/r")),
        ("https://github.com/o/r/archive/main.tar.gz", None),
        ("git+ext::true", None),
        ("ext::true.git", None),
        ("git+ssh://-oOption/r", None),
        ("--upload-pack=true", None),
    ],
)
def test_a_repository_is_read_as_pnpm_reads_it(spec, meant):
    assert parse_repository(spec) == meant


@pytest.fixture
def hub(tmp_path, package, commit, registry):
    """`github:o/r`, with two plugins and three versions."""
    folder = tmp_path / "hub/o/r.git"
    commits = {}
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        for name in "ab":
            package(folder / "plugins" / name, name, version=version)
        commits[version] = commit(folder, tag=f"v{version}")
    return commits


def test_each_way_to_name_a_commit_gives_its_plugins(hub, prepare):
    specs = {
        "o/r": [("a", "2.0.0"), ("b", "2.0.0")],
        "github:o/r#v1.0.0&path:/plugins/b": [("b", "1.0.0")],
        "alias@github:o/r#semver:^1&path:plugins/a": [("a", "1.1.0")],
        f"git+{HUB}#{hub['1.0.0'][:7]}&path:plugins/a": [("a", "1.0.0")],
        f"{HUB}#{hub['1.1.0']}&path:plugins/a": [("a", "1.1.0")],
    }
    assert {spec: [(one.name, one.version) for one in prepare(spec)] for spec in specs} == specs


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("o/r#absent", "no branch or tag absent"),
        ("o/r#abcdef1", "no commit abcdef1"),
        ("o/r#semver:^3", "no tag in the range"),
        ("o/r#--upload-pack=true", "no name of a branch"),
        ("o/r#path:../..", "has no folder"),
        ("o/absent", "no folder here, and GitHub does not give it"),
    ],
)
def test_a_wrong_repository_is_named_with_its_cause(hub, spec, cause):
    with pytest.raises(InputError, match=cause):
        locate_all([spec])


def test_a_url_an_alias_and_the_protocols_of_the_disk(tmp_path, registry, package, prepare):
    for name in ("a", "b"):
        registry.publish(name)
    c, d = (package(tmp_path / name, name) for name in "cd")
    plugins = prepare(f"{registry.url}/a/-/a-1.0.0.tgz", "other@npm:b@1", f"link:{c}", f"file:{d}")
    assert [(type(one), one.name) for one in plugins] == [(Plugin, name) for name in "abcd"]


def test_what_cannot_be_had_spares_the_others(tmp_path, hub, registry, package, prepare):
    (tmp_path / "cut.tgz").write_bytes(b"\x1f")
    url = registry.url.replace("//", "//me:canary@") + "/absent.tgz?key=canary"
    causes = {
        "./absent": "Check the path",
        "absent": "npm does not offer it",
        "github:o/absent": "could not be fetched",
        url: "no package's tarball",
        tmp_path / "cut.tgz": "not a whole",
        package(tmp_path / "lost", "lost", dependencies={"x": "workspace:*"}): "no workspace",
    }
    *others, healthy = prepare(*causes, package(tmp_path / "healthy", "healthy"))
    assert isinstance(healthy, Plugin)
    for other, cause in zip(others, causes.values(), strict=True):
        assert cause in other.reason
    assert "canary" not in repr(others)


def test_a_workspace_gives_its_plugins_as_they_would_be_published(tmp_path, registry, package, prepare):
    for version in ("1.10.0", "2.0.0"):
        registry.publish("public", version)
    root = tmp_path / "root"
    needs = {"library": "workspace:^", "renamed": "workspace:deep@*"}
    publishing = {"main": "src/index.ts", "publishConfig": {"main": "index.js"}}
    package(root / "packages/a", "a", dependencies=needs, **publishing)
    package(root / "packages/b", "b", dependencies={"public": "catalog:next"})
    package(root / "packages/left-out", "left-out")
    package(root / "packages/deep", "deep", LIBRARY, dependencies={"public": "catalog:"})
    package(root / "packages/library", "library", LIBRARY, dependencies={"deep": "workspace:*"})
    settings = "packages: ['packages/**', '!**/left-out']\r\ncatalog: {public: 1.10}\r\n"
    (root / "pnpm-workspace.yaml").write_text(settings + "catalogs: {next: {public: ^2}}", "utf-8-sig")
    a, b = prepare(root)
    assert a.manifest.get("dependencies") == {"library": "^1.0.0", "renamed": "npm:deep@1.0.0"}
    assert a.manifest.get("main") == "index.js"
    assert versions(a) == dict.fromkeys(("a", "library", "renamed", "deep"), "1.0.0") | {"public": "1.10.0"}
    assert versions(b)["public"] == "2.0.0"


def test_an_npm_workspace_links_a_sibling_by_its_range(tmp_path, registry, package, prepare):
    package(tmp_path, "root", LIBRARY, workspaces={"packages": ["p/*"]})
    package(tmp_path / "p/library", "library", LIBRARY, version="1.2.0")
    (plugin,) = prepare(package(tmp_path / "p/a", "a", dependencies={"library": "^1"}))
    assert versions(plugin)["library"] == "1.2.0"


def test_a_glob_counts_from_the_file_that_has_it(tmp_path, package):
    for place in ("p/a", "p/deep/b", "p/node_modules/c"):
        package(tmp_path / place, place[-1])
    package(tmp_path / "p/library", "library", LIBRARY)
    (tmp_path / "dshrig.toml").write_text('plugins = ["p/**", "link:p/a", "demo@*"]\nbuild = true', "utf-8")
    config = read_config(tmp_path / "dshrig.toml")
    found = [source.location for source in locate_all(config.plugins)]
    assert (found, config.build) == ([str(tmp_path / "p/a"), str(tmp_path / "p/deep/b"), "demo@*"], True)


def test_a_folder_of_presets_gives_each(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "agent.cordis.yml").touch()
    assert [(one.kind, one.label[-1]) for one in locate_all([str(tmp_path)])] == [("preset", n) for n in "ab"]


def test_the_projects_token_opens_its_registry_and_reaches_no_script(
    tmp_path, registry, private_registry, package, prepare, monkeypatch
):
    look = "node -e \"fs.writeFileSync('seen', JSON.stringify([process.env, fs.readdirSync('../..')]))\""
    private_registry.publish("@corp/library", scripts={"postinstall": look})
    private_registry.publish("@corp/plugin", dependencies={"@corp/library": "1"})
    address = private_registry.url.removeprefix("http:")
    lines = f'@corp:registry = "http:{address}/" ; ours\r\n{address}/:_authToken=${{CORP_TOKEN}}\r\n'
    (tmp_path / ".npmrc").write_text(lines, "utf-16")
    monkeypatch.setenv("CORP_TOKEN", "canary")
    monkeypatch.chdir(tmp_path)
    (plugin,) = prepare("@corp/plugin", allow_scripts=("@corp/library",))
    seen = (plugin.packages["node_modules/@corp/library"].source / "seen").read_text("utf-8")
    assert ("canary" in seen, ".npmrc" in json.loads(seen)[1]) == (False, False)


def test_another_folders_npmrc_gets_no_variable_and_runs_nothing(tmp_path, monkeypatch):
    lines = "@a:registry=http://127.0.0.1:1/\n//127.0.0.1:1/:_authToken=${TOKEN}\nnode-options=-r x\ngit=x"
    (tmp_path / ".npmrc").write_text(lines, "utf-8")
    monkeypatch.setenv("TOKEN", "canary")
    assert registry_settings(tmp_path) == {"@a:registry": "http://127.0.0.1:1/"}


def test_a_folders_npmrc_counts_and_a_fetched_one_does_not(
    tmp_path, registry, private_registry, package, commit, prepare
):
    registry.publish("@corp/library", "1.0.0")
    private_registry.publish("@corp/library", "1.1.0")
    address = private_registry.url.removeprefix("http:")
    npmrc = {".npmrc": f"@corp:registry=http:{address}/\n{address}/:_authToken=canary"}
    commit(folder := package(tmp_path / "hub/o/r.git", "demo", npmrc, dependencies={"@corp/library": "1"}))
    found = [versions(*prepare(spec))["@corp/library"] for spec in ("github:o/r", folder)]
    assert found == ["1.0.0", "1.1.0"]


def test_a_workspace_root_gets_its_plugins_verdicts(tmp_path, package):
    package(tmp_path, "root", LIBRARY, workspaces=["packages/*"])
    for name, use in {"faulty": "ctx.settings.get('locale')", "ok": "ctx.settings.describe()"}.items():
        files = {
            "cordis.patch.yml": f"- insert: [{{id: {name}, name: {name}}}]",
            "index.js": f"""
                export const inject = ['commands', 'settings']
                export function apply(ctx) {{
                  {use}
                  const handler = () => ({{ kind: 'success', text: 'done' }})
                  ctx.commands.register({{ name: '{name}', description: 'Answer.', handler }})
                }}
            """,
        }
        package(tmp_path / "packages" / name, name, files, type="module", **BUNDLE)
    package(tmp_path / "packages/raw", "raw", main="lib/index.mjs", scripts={"build": "tsc"}, **BUNDLE)
    (tmp_path / "packages/raw/index.js").unlink()
    report = run_gate(Request(plugins=(str(tmp_path),), baseline="npm:0.1.0-rc.8", target="0.2.1-rc.2"))
    verdicts = {plugin.name: plugin.verdict for plugin in report.plugins}
    assert verdicts == {"faulty": "regressed", "ok": "pass", "raw": "unknown"}
