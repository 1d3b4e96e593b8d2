"""`wsl-path` and `wsl-env`."""

import shlex

import pytest

from dshrig.reference.wsl.capabilities import capability_lines, workspace_line


def summary(wsl, **arguments):
    result = wsl.call("wsl-env", arguments)
    assert not result.is_error, result.text
    return result.text.splitlines()


def test_paths_convert_both_ways(wsl):
    drives, home = wsl.fake.mount_root, str(wsl.fake.home).replace("/", "\\")
    for arguments, converted in [
        ({"path": r"C:\O'Neil\$HOME & x"}, f"{drives}/c/O'Neil/$HOME & x"),
        ({"path": "d:/a"}, f"{drives}/d/a"),
        ({"path": r"\\wsl$\Ubuntu\etc"}, "/etc"),
        ({"path": f"{drives}/c/a b"}, r"C:\a b"),
        ({"path": "~/my dir", "distro": "Debian"}, rf"\\wsl.localhost\Debian{home}\my dir"),
        ({"path": r"a\b", "direction": "linux"}, "a/b"),
        ({"path": "-a/b", "direction": "win"}, r"-a\b"),
    ]:
        result = wsl.call("wsl-path", arguments)
        assert result.value == {"input": arguments["path"], "converted": converted}
        assert result.text == f"{arguments['path']} -> {converted}"


def test_path_errors(wsl):
    for arguments, message in [
        ({"path": " "}, "path must be a non-empty string"),
        ({"path": "/", "direction": "up"}, "direction must be one of auto, win, linux"),
        ({"path": "Z:\\"}, "could not convert the path (wslpath: Z:\\)"),
        ({"path": r"\\wsl$\Debian\etc"}, "could not convert the path"),
        ({"path": "/", "distro": "Arch"}, 'distribution "Arch" is not registered.'),
    ]:
        assert wsl.call("wsl-path", arguments).error_message.startswith(f"wsl-path: {message}")


def test_a_noisy_profile_or_a_bad_workdir_spoils_no_path(mount):
    wsl = mount(WORKDIR="~/missing")
    (wsl.fake.home / ".bash_profile").write_text("echo welcome\n", encoding="utf-8")
    assert wsl.call("wsl-path", {"path": "/"}).value["converted"] == "\\\\wsl.localhost\\Ubuntu\\"


@pytest.mark.parametrize(
    ("locale", "launcher"),
    [
        (
            "en-US",
            "WSL version: 2.9.4.0 · Kernel version: 6.6.87.2-1 · WSLg version: 1.0.71 · Windows version",
        ),
        ("zh-CN", "WSL 版本: 2.9.4.0 · 内核版本: 6.6.87.2-1 · WSLg 版本: 1.0.71 · Windows 版本"),
    ],
)
def test_a_full_summary(mount, monkeypatch, tmp_path, locale, launcher):
    wsl = mount(locale=locale, warns_of_proxy=True)
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / ".wslconfig").write_bytes(b"\xef\xbb\xbf[wsl2]\r\n\r\n# note\r\nmemory=8GB\r\n")
    wsl.program("uname", "echo Linux 6.6-microsoft-standard-WSL2")
    wsl.program("nproc", "echo 24")
    wsl.program("free", r"printf 'total\nMem: 8G\nSwap: 2G\n'")
    wsl.program("timeout", 'shift; "$@"')
    wsl.program("docker", "echo daemon 27.1")
    wsl.program("nvidia-smi", "echo 'GPU 0: RTX (UUID: GPU-1)'; echo 'GPU 1: other'")
    lines = summary(wsl)
    assert lines[:3] == ["distro: Ubuntu (system default)", "Linux 6.6-microsoft-standard-WSL2", "nproc: 24"]
    for ending in (" · docker: daemon 27.1", " · nvidia-smi: GPU 0: RTX", ".wslconfig: [wsl2];memory=8GB;"):
        assert any(line.endswith(ending.removeprefix(" · ")) for line in lines), lines
    assert "WSL2" in lines[3]
    assert f"drives: {wsl.fake.mount_root}/c {wsl.fake.mount_root}/d" in lines
    assert f"launcher: {launcher}: 10.0.26200.9457" in lines
    assert any(line.startswith("workspace: /") for line in lines)
    assert ("Mem: 8G" in lines, "Swap: 2G" in lines) == (True, False)
    assert lines[-4:-2] == ["--- distributions ---", "  NAME      STATE           VERSION"]


def test_failed_probes_are_named(wsl):
    wsl.program("free", "echo 'free: broken' >&2; echo more >&2; exit 1")
    wsl.program("df", "exit 2")
    lines = summary(wsl, distro="debian")
    assert lines[0] == "distro: Debian"
    assert {"[memory unavailable: free: broken]", "[disk unavailable: exit code 2]"} <= set(lines)
    assert any(line.endswith("docker: cli only, daemon unreachable") for line in lines)


def test_what_is_absent_is_said_and_what_is_unknown_is_not(wsl, monkeypatch, tmp_path):
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "empty").mkdir()
    (wsl.fake.home / ".bash_profile").write_text(
        f"PATH={shlex.quote(str(tmp_path / 'empty'))}\n", encoding="utf-8"
    )
    lines = summary(wsl)
    assert "docker: not installed" in lines
    assert any(line.endswith(".wslconfig: not set") for line in lines)
    assert not any(word in line for line in lines[3:] for word in ("systemd:", "drives:", "cgroup v", "WSL1"))


def test_only_the_kernel_probe_is_fatal(wsl):
    wsl.program("uname", "echo no >&2; exit 1")
    assert (
        wsl.call("wsl-env", {}).error_message == "wsl-env: could not probe the default WSL distribution: no"
    )
    assert 'distribution "Arch" is not registered' in wsl.call("wsl-env", {"distro": "Arch"}).error_message


def test_lines_that_no_test_machine_gives():
    facts = {
        "os": "Ubuntu",
        "kernel": "4.4.0-19041-Microsoft",
        "cgroup": "tmpfs",
        "init": "init",
        "dxg": "yes",
    }
    assert capability_lines(facts | {"conf": "\n[boot]\n# note\nsystemd=true\r"}, None) == [
        "Ubuntu · WSL1 · cgroup v1",
        "systemd: no (PID 1 is init)",
        "GPU: /dev/dxg present (GPU passthrough enabled)",
        "/etc/wsl.conf: [boot];systemd=true;",
    ]
    assert capability_lines({"init": "systemd", "kernel": "6.9-custom"}, None) == ["systemd: yes"]
    assert workspace_line("/d/work", "/").startswith("workspace: /d/work (Windows drive mount /d — builds")
    assert workspace_line("/mnt/data", "/mnt") == "workspace: /mnt/data (Linux filesystem)"
