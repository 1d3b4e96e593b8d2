from pathlib import Path

import pytest

from dshrig.base.progress import silent
from dshrig.hosts.obtain import obtain
from dshrig.hosts.store import DERIVED
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate
from dshrig.process.jail import kernel_tier
from dshrig.storage.cache import cache_dir
from dshrig.trial.boot import run_trial
from dshrig.trial.control import control_of
from dshrig.trial.setup import Setup

pytestmark = pytest.mark.real_host

WRITER = """
import { readdirSync, writeFileSync } from 'node:fs'
import { flushCompileCache, getCompileCacheDir } from 'node:module'
export function apply() {
  console.log('folder:' + getCompileCacheDir())
  flushCompileCache()
  try { writeFileSync(getCompileCacheDir() + '/planted', '') } catch { console.log('refused') }
  if (readdirSync(getCompileCacheDir()).length > 100) console.log('filled')
}
"""


def test_a_plugin_runs_on_the_hosts_compiled_code_and_cannot_add_to_it(tmp_path):
    if not kernel_tier():
        pytest.skip("only a kernel's confinement gets a compile cache")
    host = obtain("0.2.1-rc.2")
    disabled = tuple(row.id for row in control_of(host, silent).disabled)
    (folder := tmp_path / "writer").mkdir()
    (folder / "package.json").write_text('{"name": "writer", "version": "1.0.0", "type": "module"}')
    (folder / "index.js").write_text(WRITER)
    plugins = tuple(install([locate(str(folder))], tmp_path, (), silent))
    lines = run_trial(
        Setup(host=host, plugins=plugins, disabled_rows=disabled, stall_seconds=60)
    ).output.split("\n")
    (used,) = [Path(line.removeprefix("folder:")) for line in lines if line.startswith("folder:")]
    assert used.is_relative_to(cache_dir() / DERIVED / host.fingerprint)
    assert {"refused", "filled"} <= set(lines)
    assert not (used / "planted").exists()
