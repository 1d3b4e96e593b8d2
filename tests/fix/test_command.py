"""`dshrig fix` from end to end, on real hosts."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real_host


def test_one_fault_behind_another_is_mended_and_the_rest_is_briefed(tmp_path):
    folder = shutil.copytree(
        Path(__file__).with_name("samples") / "missing-files/before", tmp_path / "plugin"
    )
    source = folder / "index.js"
    code = source.read_text("utf-8").replace("'commands'", "'tools'")
    source.write_text(code.replace("text: text }", "text: ctx.get('apiProxy').name ?? text }"), "utf-8")
    arguments = ["--from", "npm:0.1.0-rc.8", "--to", "0.2.1-rc.2", "--write", "--no-browser"]
    ran = subprocess.run(
        [sys.executable, "-m", "dshrig", "fix", "./plugin", *arguments],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert ran.returncode == 1, ran.stderr
    added = [line[1:].strip() for line in ran.stdout.splitlines() if line.startswith("+") and line[1] != "+"]
    assert added == ["export const inject = ['tools', 'commands']", '"cordis.patch.yml",', '"text.js"']
    assert "'tools', 'commands'" in source.read_text("utf-8")
    assert "## 1. `index.js:6`" in ran.stderr
    assert "`dshrig gate ./plugin --from npm:0.1.0-rc.8 --to 0.2.1-rc.2 --no-browser`" in ran.stderr
    assert (folder / "dshrig-undo.patch").is_file()
