"""Write the fake's executables. It is no sandbox: commands really run, as the current user."""

import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import dshrig_fakes
from dshrig.base.errors import InputError, Unavailable
from dshrig_fakes.wsl.machine import Machine
from dshrig_fakes.wsl.texts import LOCALES
from dshrig_fakes.wsl.wslpath import DISTRO, DRIVES


@dataclass(frozen=True)
class FakeWsl:
    launcher: Path
    home: Path
    mount_root: Path
    # First on the Linux PATH, and where `wslpath` is.
    programs: Path
    log: Path

    def launches(self) -> list[list[str]]:
        """The arguments of each start of `wsl.exe`, oldest first."""
        return [json.loads(line) for line in self.log.read_text(encoding="utf-8").split("\n")[:-1]]


def install_wsl(
    folder: Path,
    *,
    distros: Sequence[str] = (DISTRO, "Debian"),
    locale: str = "en-US",
    warns_of_proxy: bool = False,
    failure: str | None = None,
) -> FakeWsl:
    """The first of `distros` is the default. `failure` is an error code with which every command fails."""
    if sys.platform == "win32":
        raise Unavailable("The fake wsl.exe needs a POSIX system with bash. Run it inside WSL.")
    if locale not in LOCALES:
        raise InputError(f"The fake wsl.exe has no locale {locale!r}. Choose from {', '.join(LOCALES)}.")
    machine = Machine(str(folder.resolve()), tuple(distros), locale, warns_of_proxy, failure)
    paths = (f"{machine.folder}/wsl.exe", machine.home, machine.mount_root, machine.programs, machine.log)
    fake = FakeWsl(*map(Path, paths))
    for made in (fake.home, fake.programs, *(fake.mount_root / drive for drive in DRIVES)):
        made.mkdir(parents=True, exist_ok=True)
    fake.log.touch()
    # /etc/profile may set a PATH of its own.
    profile = f'PATH={shlex.quote(machine.programs)}:"$PATH"\n'
    (fake.home / ".bash_profile").write_text(profile, encoding="utf-8")
    _write_program(fake.launcher, "launcher", f"main(program.{machine!a})")
    _write_program(fake.programs / "wslpath", "wslpath", f"main({machine.mount_root!a})")
    return fake


def _write_program(path: Path, module: str, call: str) -> None:
    packages = str(Path(dshrig_fakes.__file__).parent.parent)
    code = (
        f"import sys; sys.path.append({packages!a}); "
        f"import dshrig_fakes.wsl.{module} as program; sys.exit(program.{call})"
    )
    python = shlex.join([sys.executable, "-IS", "-X", "utf8", "-c", code])
    path.write_text(f'#!/bin/sh\nexec {python} "$@"\n', encoding="utf-8")
    path.chmod(0o755)
