import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import dshrig
from dshrig.base.errors import InputError
from dshrig.bundle.write import write_bundle
from dshrig.cli import app
from dshrig.reference.wsl.settings import read_settings
from dshrig.tools import toolchain


def bundle(name, out):
    return CliRunner().invoke(app, ["bundle", name, "--out", str(out)])


@pytest.mark.parametrize("name", ["wsl", "wolfram"])
def test_it_holds_no_path_of_this_machine_and_can_be_written_again(name, tmp_path):
    assert [bundle(name, tmp_path / "new" / "out").exit_code for _ in range(2)] == [0, 0]
    files = {file.name: file.read_text("utf-8") for file in (tmp_path / "new" / "out").iterdir()}
    assert json.loads(files["package.json"])["name"] == f"dshrig-{name}"
    for path in (tmp_path, sys.prefix, Path(dshrig.__file__).parent):
        assert str(path) not in "".join(files.values())


def test_bad_input_is_named_and_nothing_is_overwritten(tmp_path):
    (mine := tmp_path / "package.json").write_text('{"name": "mine"}', "utf-8")
    for name, out, words in [
        ("perl", tmp_path / "new", "wsl, wolfram"),
        ("wsl", tmp_path, "holds other files"),
        ("wsl", mine, "Cannot write"),
    ]:
        with pytest.raises(InputError, match=words):
            write_bundle(name, out)
    assert (list(tmp_path.iterdir()), mine.read_text("utf-8")) == ([mine], '{"name": "mine"}')


def test_the_rows_config_outranks_the_environment():
    environ = {"DSH_WSL_DISTRO": "Ubuntu", "DSH_WSL_TIMEOUT_MS": "700", "DSH_WSL_WORKDIR": "/usr"}
    config = {
        "distro": "Debian",
        "timeoutMs": None,
        "maxOutputBytes": 2048,
        "maxTimeoutMs": 5,
        "workDir": "/",
    }
    settings = read_settings(environ, config)
    assert (settings.distro, settings.timeout_ms, settings.max_output_bytes) == ("Debian", 700, 2048)
    assert (settings.workdir, settings.max_timeout_ms) == ("/usr", 86_400_000)
    assert ["'workDir'" in settings.warnings[0], "maxTimeoutMs='5'" in settings.warnings[1]] == [True, True]


def test_a_blank_python_in_the_row_leaves_the_choice_to_the_environment(tmp_path):
    write_bundle("wsl", tmp_path)
    script = "await (await import('./index.mjs')).apply({ plugin() {} }, { python: null })"
    said = subprocess.run(
        [toolchain.node(), "--input-type=module", "-e", script],
        cwd=tmp_path,
        env=os.environ | {"DSHRIG_PYTHON": "named-here", "PATH": ""},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert '"named-here" is not the full path' in said
