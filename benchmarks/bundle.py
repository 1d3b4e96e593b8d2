"""What the WSL bundle adds to a call and to a boot: `python -m benchmarks.bundle`."""

import os
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.measure import BASELINE, TARGET, bare_boot, medians, show
from dshrig.base.progress import silent
from dshrig.bridge.provider import RealProvider
from dshrig.bundle.write import write_bundle
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install
from dshrig.plugins.plugin import Plugin
from dshrig.plugins.sources import locate
from dshrig.storage.scratch import scratch
from dshrig_fakes.wsl.install import install_wsl

CALLS, BOOTS = 200, 11
TIMER = Path(__file__).with_name("bundle_timer")
# A host starts with a throwaway environment.
PYTHON = {"DSHRIG_PYTHON": sys.executable, "PYTHONPATH": os.environ.get("PYTHONPATH", "")}


def calls(spec: str, bundle: Plugin, launcher: Path) -> None:
    argv = [str(launcher), "-e", "bash", "-lc", "true"]
    with closing(RealProvider(obtain(spec))) as provider, provider.bare_scope(PYTHON) as scope:
        assert bundle.installed_at
        for folder, config in ((bundle.installed_at, {"launcher": str(launcher)}), (TIMER, None)):
            scope.load(folder, config).settled().result(60)
        timer = scope.ctx.get("secondsOf")

        def seconds(way: str) -> float:
            return float(timer(way, argv).result(60))

        took = medians({way: partial(seconds, way) for way in ("bare", "service", "bundle")}, CALLS)
    print(f"{spec}, a call:", ", ".join(f"{way} {value * 1000:.1f} ms" for way, value in took.items()))
    show(f"{spec}, a wsl call / the bare launcher", took["bundle"] / took["bare"], "x", at_most=1.1)
    print(f"{spec}, the host's subprocess service alone: {took['service'] / took['bare']:.2f}x")


def boots(spec: str, bundle: Plugin) -> None:
    measures = {"bare": partial(bare_boot, spec), "bundle": partial(bare_boot, spec, (bundle,), PYTHON)}
    took = medians(dict(measures), BOOTS)
    what = f"{spec}, a boot with the bundle / without ({took['bare']:.2f} s)"
    show(what, took["bundle"] / took["bare"], "x", at_most=1.15)


def main() -> None:
    with scratch("bundle") as folder:
        write_bundle("wsl", folder / "wsl")
        (bundle,) = install([locate(str(folder / "wsl"))], folder, (), silent)
        assert isinstance(bundle, Plugin), bundle
        launcher = install_wsl(folder / "windows").launcher
        for spec in (BASELINE, TARGET):
            calls(spec, bundle, launcher)
            boots(spec, bundle)


if __name__ == "__main__":
    main()
