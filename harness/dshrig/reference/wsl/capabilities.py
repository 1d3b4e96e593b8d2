"""What a distribution can do: one probe, and the lines made of it. A fact that was not read has no line."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

PROBE = r"""
echo
fact() { local value; value=$("${@:2}" 2>/dev/null) && echo "$1=${value%%$'\n'*}"; }
fact os eval '. /etc/os-release && echo "$PRETTY_NAME"'
fact kernel uname -r
fact init cat /proc/1/comm
fact cgroup stat -fc %T /sys/fs/cgroup
if [ -e /dev/dxg ]; then echo dxg=yes; else echo dxg=no; fi
if ! type nvidia-smi &>/dev/null; then echo 'nvidia=not installed'
else fact nvidia timeout 5 nvidia-smi -L || echo 'nvidia=installed, but failed'; fi
if ! type docker &>/dev/null; then echo 'docker=not installed'
else fact docker timeout 3 docker info --format 'daemon {{.ServerVersion}}' ||
  echo 'docker=cli only, daemon unreachable'; fi
for drive in {C..Z}; do
  if first=$(wslpath -u "$drive:\\" 2>/dev/null); then
    root=${first%/}; root=${root%/*}
    for mount in "$root"/[a-z]; do [ -d "$mount" ] && echo "drive=$mount"; done
    break
  fi
done
if [ ! -e /etc/wsl.conf ]; then echo conf=
elif [ -r /etc/wsl.conf ]; then
  echo conf=; while read -r line || [ -n "$line" ]; do echo "conf=$line"; done </etc/wsl.conf
fi
"""
_CGROUPS = {"cgroup2fs": "cgroup v2", "tmpfs": "cgroup v1"}
_GPUS = {"yes": "/dev/dxg present (GPU passthrough enabled)", "no": "no /dev/dxg (no GPU passthrough)"}


def read_facts(output: str) -> dict[str, str]:
    """The values of a repeated key are joined by line feeds."""
    facts: dict[str, list[str]] = {}
    for key, value in re.findall(r"^([a-z]+)=(.*)", output, re.MULTILINE):
        facts.setdefault(key, []).append(value)
    return {key: "\n".join(values) for key, values in facts.items()}


def capability_lines(facts: Mapping[str, str], windows_profile: str | None) -> list[str]:
    init, docker, conf = facts.get("init"), facts.get("docker"), facts.get("conf")
    nvidia = re.sub(r" \(UUID:[^)]*\)", "", facts.get("nvidia", ""))
    systemd = init and ("systemd: yes" if init == "systemd" else f"systemd: no (PID 1 is {init})")
    gpu = _joined(_GPUS.get(facts.get("dxg", "")), nvidia and f"nvidia-smi: {nvidia}")
    drives = " ".join(facts.get("drive", "").splitlines())
    lines = (
        _joined(facts.get("os"), _generation(facts.get("kernel", "")), _CGROUPS.get(facts.get("cgroup", ""))),
        _joined(systemd, docker and f"docker: {docker}"),
        gpu and f"GPU: {gpu}",
        drives and f"drives: {drives}",
        _joined(
            None if conf is None else f"/etc/wsl.conf: {_settings_in(conf.splitlines())}",
            windows_profile and f".wslconfig: {_wslconfig(Path(windows_profile))}",
        ),
    )
    return [line for line in lines if line]


def launcher_line(version_output: str) -> str:
    """The labels are translated, so rows are taken by position: WSL, kernel, WSLg, and Windows."""
    rows = [row.strip() for row in version_output.splitlines() if row.strip()]
    return "launcher: " + _joined(*rows[:3], *(row for row in rows[3:] if "windows" in row.lower()))


def workspace_line(path: str, mount_root: str) -> str:
    mount = re.match(rf"{re.escape(mount_root.rstrip('/'))}/[a-z](?=/|\Z)", path)
    if not mount:
        return f"workspace: {path} (Linux filesystem)"
    return (
        f"workspace: {path} (Windows drive mount {mount[0]} — builds, installs and git are much slower here; "
        "prefer a path under /home when it matters)"
    )


def _generation(kernel: str) -> str | None:
    """WSL 1 has no kernel and always claims this one. A custom kernel's name says nothing."""
    if kernel.endswith("-Microsoft"):
        return "WSL1"
    return "WSL2" if "WSL2" in kernel or "microsoft-standard" in kernel else None


def _wslconfig(profile: Path) -> str:
    try:
        return _settings_in((profile / ".wslconfig").read_text("utf-8-sig", errors="replace").splitlines())
    except FileNotFoundError:
        return "not set"
    except OSError as error:
        return f"unreadable ({error.strerror})"


def _settings_in(lines: Iterable[str]) -> str:
    stripped = (line.removeprefix("\ufeff").strip() for line in lines)
    return "".join(f"{line};" for line in stripped if line and not line.startswith(("#", ";"))) or "not set"


def _joined(*parts: str | None) -> str:
    return " · ".join(part for part in parts if part)
