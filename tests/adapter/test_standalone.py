import json
import shutil
import sys

import pytest

from dshrig.base.errors import InputError
from dshrig.base.progress import silent
from dshrig.portability.port.bundled import platform_tag
from dshrig.portability.settings import read_settings
from dshrig.portability.standalone import build_standalone, cached_standalone
from dshrig.reference.adapter.served_plugin import ServeSettings, read_served


@pytest.mark.real_host
@pytest.mark.parametrize("host", ["0.1.2-rc.1", pytest.param("0.1.5-rc.1", marks=pytest.mark.sweep)])
def test_a_standalone_folder_runs_wherever_it_is_moved(tmp_path, sampler, connect, host):
    build_standalone(
        str(sampler), host, tmp_path / "built", ServeSettings(config={"a": 1}, hints={"run": "write"})
    )
    moved = (tmp_path / "built").rename(tmp_path / "moved 插件 #1")
    assert not any(path.is_symlink() for path in moved.rglob("*"))
    assert (
        platform_tag({str(path): path.read_bytes() for path in moved.rglob("*") if path.is_file()}) == "any"
    )
    # Only the browser half imports it.
    assert not (moved / "node_modules/@deepseek-ai/dsh-tool-web").exists()
    with connect([sys.executable, "-m", "dshrig.reference.adapter", str(moved)]) as served:
        assert served.value("return config") == {"a": 1}
        assert served.tools()["run"].annotations.destructive_hint is False


@pytest.mark.real_host
def test_the_cache_follows_content_and_holds_no_config(tmp_path, sampler):
    copy = shutil.copytree(sampler, tmp_path / "copy")
    settings = ServeSettings(config={"token": "hunter2"})
    first, served = cached_standalone(str(sampler), "0.2.1-rc.2", settings, silent)
    assert (served.settings, read_served(first).settings) == (settings, ServeSettings())
    assert cached_standalone(str(copy), "0.2.1-rc.2", settings, silent)[0] == first
    (copy / "client.js").write_text("// changed")
    second, _ = cached_standalone(str(copy), "0.2.1-rc.2", settings, silent)
    assert (second / "node_modules/sampler/client.js").read_text() == "// changed"


@pytest.mark.real_host
def test_a_dependency_cannot_bring_in_a_folder_of_this_machine(tmp_path):
    for name, needs in {"private": {}, "plugin": {"alias": f"file:{tmp_path.as_posix()}/private"}}.items():
        (tmp_path / name).mkdir()
        manifest = {"name": name, "version": "1.0.0", "dependencies": needs}
        (tmp_path / name / "package.json").write_text(json.dumps(manifest))
        (tmp_path / name / "index.js").write_text("export function apply() {}")
    with pytest.raises(InputError, match="plugin takes its dependency alias from file:"):
        build_standalone(str(tmp_path / "plugin"), "0.2.1-rc.2", tmp_path / "kit", ServeSettings())
    assert not (tmp_path / "kit").exists()


def test_a_standalone_folder_of_another_format_is_refused(tmp_path):
    (tmp_path / "kit.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2"):
        read_served(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_however_they_were_saved(tmp_path, encoding):
    file = tmp_path / "hints.json"
    file.write_text(json.dumps({"a": "Read-Only", "b": "write"}, indent=1), encoding, newline="\r\n")
    assert read_settings(None, file, ["b=network"], []).hints == {"a": "read-only", "b": "network"}


@pytest.mark.parametrize(
    ("hints", "env", "words"),
    [
        (["a"], [], "TOOL=KIND"),
        (["a=safe"], [], "Choose one of"),
        ([], ["KEY=hunter2"], "such as KEY. "),
        ([], ["dsh_home"], "never gets"),
    ],
)
def test_bad_settings_are_refused(hints, env, words):
    with pytest.raises(InputError, match=words):
        read_settings(None, None, hints, env)


@pytest.mark.parametrize("text", ["[]", "{", '{"a": NaN}'])
def test_a_config_must_be_an_object(tmp_path, text):
    (tmp_path / "config.json").write_text(text)
    with pytest.raises(InputError, match=r"config\.json"):
        read_settings(tmp_path / "config.json", None, [], [])
