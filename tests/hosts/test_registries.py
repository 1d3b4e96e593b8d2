import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import silent
from dshrig.cli.hosts import app
from dshrig.hosts.obtain import obtain
from dshrig.hosts.releases import Catalogue, Release

DSH = "@deepseek-ai/dsh"


def test_both_registries_are_merged_and_remembered(registry, go_offline):
    for version in ("0.0.0.dev0", "0.1.0rc10", "0.1.0a1"):
        registry.add_wheel(version)
    registry.add_npm(DSH, "0.1.0-rc.10")
    registry.add_npm(DSH, "0.1.0-rc.9")
    expected = [
        Release("0.1.0-alpha.1", ("pypi",)),
        Release("0.1.0-rc.9", ("npm",)),
        Release("0.1.0-rc.10", ("pypi", "npm")),
    ]
    assert Catalogue(silent).releases() == expected
    with pytest.raises(InputError, match=r"no DSH 9\.0\.0.*0\.1\.0-rc\.9"):
        obtain("9.0.0")
    go_offline()
    assert Catalogue(silent).releases() == expected
    with pytest.raises(Unavailable):
        obtain("9.0.0")


@pytest.mark.parametrize("spec", ["latest", "npm:0.1.0"])
def test_no_network_is_named_without_the_password(cache, go_offline, spec):
    go_offline()
    with pytest.raises(Unavailable, match=r"(?i)refused.*Check the network") as raised:
        obtain(spec)
    assert "hunter2" not in str(raised.value)


def test_a_cached_wheel_needs_no_process(registry, runtime_script, go_offline, monkeypatch):
    registry.add_wheel("0.3.0rc1", runtime_script("0.3.0-rc.1"))
    host = obtain("0.3.0-rc.1")
    assert (host.version, host.source, host.runs_profiles) == ("0.3.0-rc.1", "pypi", True)
    assert os.access(host.packages[DSH].directory / "helper", os.X_OK)
    assert not list(host.root.parent.rglob("runtime-exe"))
    go_offline()
    monkeypatch.delattr(subprocess, "Popen")
    assert obtain("V0.3.0RC1") == obtain("pypi:0.3.0rc1") == host


def test_a_damaged_host_is_fetched_again(registry, runtime_script):
    registry.add_wheel("0.3.0", runtime_script("0.3.0"))
    host = obtain("pypi:0.3.0")
    for file in (host.entry, host.packages[DSH].directory / "package.json"):
        file.unlink()
        assert obtain("pypi:0.3.0") == host
        assert file.is_file()


def test_a_wheel_without_profiles_serves_where_npm_has_nothing(registry, runtime_script):
    registry.add_wheel("0.3.0", runtime_script("0.3.0", profiles=False))
    host = obtain("0.3.0")
    assert (host.version, host.runs_profiles, list(host.packages)) == ("0.3.0", False, [f"{DSH}-agent"])


@pytest.mark.real_host
def test_npm_stands_in_for_such_a_wheel_with_the_dependencies_of_its_day(pnpm, registry, runtime_script):
    registry.add_wheel("0.3.0", runtime_script("0.3.0", profiles=False))
    registry.add_npm("library", "1.0.0", "2023-06-01T00:00:00.000Z")
    registry.add_npm(DSH, "0.3.0", "2024-01-01T00:00:00.000Z", dependencies={"library": "^1"})
    registry.add_npm("library", "1.1.0", "2024-01-01T00:20:00.000Z")
    registry.add_npm("library", "1.2.0", "2024-01-02T00:00:00.000Z")
    host = obtain("0.3.0")
    assert (host.source, host.packages["library"].version) == ("npm", "1.1.0")
    assert host.entry.stat().st_nlink == 1
    registry.requests.clear()
    assert obtain("0.3.0") == host
    assert registry.requests == []


@pytest.mark.real_host
def test_a_dependency_missing_from_the_registry_is_named(pnpm, registry):
    registry.add_npm(DSH, "0.3.0", dependencies={"never-published": "^1"})
    with pytest.raises(Unavailable, match=r"never-published.*mirror carries it"):
        obtain("npm:0.3.0")


def test_prune_spares_what_is_in_use_and_what_is_not_ours(cache, registry, runtime_script):
    def hosts(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    def fetch_in_another_run(spec):
        code = "from dshrig.cli.hosts import app; app()"
        subprocess.run([sys.executable, "-c", code, "fetch", spec], check=True)

    for version in ("0.3.0", "0.4.0", "0.5.0"):
        registry.add_wheel(version, runtime_script(version))
    fetch_in_another_run("pypi:0.3.0")
    fetch_in_another_run("pypi:0.4.0")
    used = obtain("pypi:0.5.0")
    foreign = [cache / "notes.txt", cache / "hosts/pypi-9.0.0/notes.txt", cache / "derived/mine/notes.txt"]
    for file in foreign:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    with pytest.raises(InputError, match="nothing was removed"):
        hosts("prune", "0.3.0", "npm:0.4.0")
    assert hosts("prune", "v0.3.0").startswith("Removed pypi:0.3.0\nFreed")
    assert [line.split()[0] for line in hosts().splitlines()[1:]] == ["pypi:0.4.0", "pypi:0.5.0"]
    assert len(list(cache.glob("derived/*/.dshrig-entry"))) == 2
    assert hosts("prune").startswith("Removed pypi:0.4.0\nKept pypi:0.5.0")
    assert [marker.parent.name for marker in cache.glob("derived/*/.dshrig-entry")] == [used.fingerprint]
    assert all(file.exists() for file in [used.entry, *foreign])
