"""The Action's main step: turn its inputs into a command, run that, and name the cache to keep."""

import hashlib
import itertools
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.cli.failures import explain
from dshrig.gate.configured_request import find_config
from dshrig.hosts.inventory import cached_hosts, prune
from dshrig.hosts.store import DERIVED
from dshrig.reports.json_file import read_any
from dshrig.storage.cache import cache_dir, is_entry

# -P keeps a folder of the plugin's repository from standing in for a module of dshrig.
# The runner reads UTF-8, which on Windows is not what Python writes to a pipe.
_DSHRIG = (sys.executable, "-P", "-X", "utf8", "-m", "dshrig")


def arguments(inputs: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The command with its options, and the plugins."""
    given = {name: inputs.get(f"INPUT_{name.upper()}", "").strip() for name in ("from", "to", "hosts")}
    if given["hosts"] and (given["from"] or given["to"]):
        raise InputError("`hosts` asks for a matrix, and `from` or `to` for a gate. Give one or the other.")
    try:
        extra = shlex.split(inputs.get("INPUT_ARGS", ""))
    except ValueError as error:
        raise InputError(f"`args` cannot be read: {error}.") from error
    plugins = [line.strip() for line in inputs.get("INPUT_PLUGINS", "").splitlines() if line.strip()]
    if not (plugins or _names_plugins(extra)):
        plugins = ["."]
    options = [f"--{name}={value}" for name, value in given.items() if value]
    options += ["--build"] * _is_set(inputs, "build")
    return ["matrix" if given["hosts"] else "gate", *options, *extra], plugins


def _is_set(inputs: Mapping[str, str], name: str) -> bool:
    value = inputs.get(f"INPUT_{name.upper()}", "").strip().lower()
    if value not in ("", "true", "false"):
        raise InputError(f"`{name}` is {value!r}. Set it to true or false.")
    return value == "true"


def fix_arguments(inputs: Mapping[str, str]) -> list[str]:
    """Of `dshrig fix`, or none where it is not asked for."""
    if not _is_set(inputs, "fix"):
        return []
    (command, *options), plugins = arguments(inputs)
    if command != "gate" or len(plugins) > 1:
        raise InputError("`fix` mends one plugin for one host. Name one in `plugins`, and no `hosts`.")
    return ["fix", *options, "--", *plugins]


def _attach_fix(command: list[str], folder: Path) -> dict[str, Path]:
    """The job's result stays the gate's, whatever comes of this."""
    files = {"patch": folder / "fix.patch", "brief": folder / "brief.md"}
    with files["patch"].open("wb") as patch:
        status = subprocess.call(
            [*_DSHRIG, command[0], f"--brief={files['brief']}", *command[1:]], stdout=patch
        )
    if status not in (0, 1):
        print("::warning::dshrig fix could not run. The log says why.")
    for file in files.values():
        if file.exists() and not file.stat().st_size:
            file.unlink()
    made = {name: file for name, file in files.items() if file.exists()}
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as summary:
        if "patch" in made:
            summary.write(
                f"\n`fix.patch` among the reports mends {'a part of this' if status else 'this'}.\n"
            )
        if "brief" in made:
            summary.write("\n`brief.md` among the reports says what is left to do by hand.\n")
    return made


def _names_plugins(extra: list[str]) -> bool:
    words = [part for word in extra for part in word.split("=", 1)]
    named = next((Path(value) for flag, value in itertools.pairwise(words) if flag == "--config"), None)
    config = find_config(named)
    return bool({"--profile", "--index"} & {*words} or (config and (config.plugins or config.profile)))


def cache_digest(report: Path) -> str:
    """Drop the hosts that this run had no use for, or a nightly gate would pile up every release."""
    used = {host.version for host in read_any(report).hosts}
    # Listing them checks each of their files, so it is done once.
    hosts = cached_hosts()
    unused = [host.name for host in hosts if host.version not in used]
    # A tag that was not known today may well mean one of them tomorrow.
    if unused and None not in used:
        prune(unused)
    derived = filter(is_entry, (cache_dir() / DERIVED).glob("*/*"))
    kept = [*(host.name for host in hosts if is_entry(host.folder)), *sorted(map(str, derived))]
    return hashlib.sha256("\n".join(kept).encode()).hexdigest()[:16]


def main() -> int:
    command, plugins = arguments(os.environ)
    fix = fix_arguments(os.environ)
    folder = Path(tempfile.mkdtemp(prefix="dshrig-reports-", dir=os.environ["RUNNER_TEMP"]))
    report = folder / "report.json"
    command += [f"--json={report}", f"--junit={folder / 'report.xml'}", f"--html={folder / 'report.html'}"]
    command += [f"--markdown={os.environ['GITHUB_STEP_SUMMARY']}", "--annotations"]
    status = subprocess.call([*_DSHRIG, *command, "--", *plugins])
    outputs: dict[str, object] = {"exit-code": status}
    if fix and status == 1:
        outputs |= _attach_fix(fix, folder)
    if report.exists():
        outputs |= {"reports": folder, "cache-key": os.environ["CACHE_PREFIX"] + cache_digest(report)}
    _publish(outputs)
    return status


def _publish(outputs: Mapping[str, object]) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in outputs.items())


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        _publish({"exit-code": (status := explain(error))})
        sys.exit(status)
