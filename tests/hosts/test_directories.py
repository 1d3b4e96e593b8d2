import os
import subprocess
import sys

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.hosts.obtain import obtain

DSH = "@deepseek-ai/dsh"
pytestmark = pytest.mark.usefixtures("cache")
needs_symlinks = pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")


@pytest.fixture
def install(package):
    def make(folder, dependency_folder):
        package(dependency_folder / f"{DSH}-tools", f"{DSH}-tools", files=["lib/index.js"])
        return package(folder, DSH, "0.3.0", ["lib/bin.js"], dependencies={f"{DSH}-tools": "*"})

    return make


@pytest.fixture
def command(tmp_path, monkeypatch):
    (tmp_path / "prefix/bin").mkdir(parents=True)
    monkeypatch.setenv("PATH", str(tmp_path / "prefix/bin"))
    return tmp_path / "prefix/bin" / ("dsh.cmd" if sys.platform == "win32" else "dsh")


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)


@pytest.mark.parametrize("named", [".", "node_modules", f"node_modules/{DSH}"])
def test_an_installation_is_found_from_any_of_its_folders(tmp_path, install, named):
    root = tmp_path / "project"
    install(root / "node_modules" / DSH, root / "node_modules")
    host = obtain(str(root / named))
    assert (host.version, host.source, host.root) == ("0.3.0", "installation", root)
    assert set(host.packages) == {DSH, f"{DSH}-tools"}


@needs_symlinks
def test_the_root_of_a_pnpm_layout_holds_the_real_files(tmp_path, install):
    store = tmp_path / "project/node_modules/.pnpm"
    real = install(store / "dsh/node_modules" / DSH, store / "tools/node_modules")
    real.with_name("dsh-tools").symlink_to(store / f"tools/node_modules/{DSH}-tools")
    (store.parent / "@deepseek-ai").mkdir()
    (store.parent / DSH).symlink_to(real)
    host = obtain(str(store.parent / DSH))
    assert host.root == tmp_path / "project"
    assert host.packages[f"{DSH}-tools"].directory == store / f"tools/node_modules/{DSH}-tools"


def test_a_checkout_has_a_revision_and_a_fingerprint_that_follows_rebuilds(tmp_path, install):
    root = tmp_path / "checkout"
    install(root / "apps/cli", root / "node_modules")
    assert obtain(str(root)).revision is None
    git = ["git", "-C", root, "-c", "user.name=t", "-c", "user.email=t@example.test"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--no-gpg-sign", "--allow-empty", "-m", "Start"], check=True)
    host = obtain(str(root))
    assert (host.source, host.root) == ("checkout", root)
    assert host.revision == subprocess.check_output([*git, "rev-parse", "HEAD"], encoding="utf-8").strip()
    assert obtain(str(root)).fingerprint == host.fingerprint
    os.utime(root / f"node_modules/{DSH}-tools/lib/index.js", (1, 1))
    assert obtain(str(root)).fingerprint != host.fingerprint


def test_an_unbuilt_checkout_names_the_build_command(tmp_path, package):
    package(tmp_path / "apps/cli", DSH)
    with pytest.raises(InputError, match="pnpm run build"):
        obtain(str(tmp_path))


@pytest.mark.parametrize("spec", ["", "no/such/folder", "x" * 5000, "a\0b", "~no-such-user/dsh"])
def test_what_is_no_host_gets_a_sentence(spec):
    with pytest.raises(InputError):
        obtain(spec)


def test_a_folder_without_dsh_gets_a_sentence(tmp_path, package):
    with pytest.raises(InputError, match="holds no DSH"):
        obtain(str(package(tmp_path / "plugin", "a-plugin")))


@needs_symlinks
def test_installed_follows_npms_link(tmp_path, install, command):
    folder = tmp_path / "prefix/lib/node_modules" / DSH
    install(folder, folder / "node_modules")
    (folder / "lib/bin.js").chmod(0o755)
    command.symlink_to(folder / "lib/bin.js")
    assert obtain("installed") == obtain(str(tmp_path / "prefix"))


@pytest.mark.parametrize(
    "shim",
    [
        'exec "$basedir/node" "$basedir/../a b/node_modules/@deepseek-ai/dsh/lib/bin.js" "$@"',
        r'"%_prog%"  "%dp0%\..\a b\node_modules\@deepseek-ai\dsh\lib\bin.js" %*',
        r'node  "%~dp0\..\a b\node_modules\@deepseek-ai\dsh\lib\bin.js" %*',
    ],
)
def test_installed_follows_a_shim(tmp_path, install, command, shim):
    root = tmp_path / "prefix/a b"
    install(root / "node_modules" / DSH, root / "node_modules")
    write_program(command, shim)
    assert obtain("Installed").root == root


@pytest.mark.parametrize("environment", ["prefix", "elsewhere"])
def test_installed_unpacks_the_wheel_of_a_console_script(
    tmp_path, cache, command, runtime_script, environment
):
    runtime = tmp_path / environment / "lib/python3.12/site-packages/deepseek_harness_runtime/runtime"
    write_program(runtime / "exe", runtime_script("0.3.0"))
    write_program(
        command, f"#!{tmp_path / environment}/bin/python\nfrom deepseek_harness_runtime import main"
    )
    host = obtain("installed")
    assert (host.version, host.source) == ("0.3.0", "installation")
    assert host.root.is_relative_to(cache)
    assert [path.name for path in runtime.iterdir()] == ["exe"]


def test_a_file_that_cannot_be_unpacked_fails_the_whole_host(tmp_path, runtime_script):
    write_program(tmp_path / "deepseek_harness_runtime/runtime/exe", runtime_script("0.3.0"))
    (tmp_path / "snapshot-0.3.0/dangling").symlink_to("nowhere")
    with pytest.raises(Unavailable, match=r"could not be unpacked.*dangling"):
        obtain(str(tmp_path))


def test_installed_needs_the_right_dsh(command):
    with pytest.raises(InputError, match="no `dsh` command"):
        obtain("installed")
    write_program(command, "#!/bin/sh\n# the distributed shell")
    with pytest.raises(InputError, match="does not lead to"):
        obtain("installed")
