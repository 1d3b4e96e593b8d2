"""All that discovery asks of a computer, so that each platform's rules can run on any other."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from dshrig.process.tree import run

REGISTRY_KEY = r"SOFTWARE\Wolfram Research\Installations"


class NoAnswer(Exception):
    """Why a program that was asked something gave no answer."""


class Machine:
    def __init__(self) -> None:
        self.platform: str = sys.platform
        self.environ: Mapping[str, str] = os.environ
        self.is_wsl = self.platform == "linux" and (
            "WSL_DISTRO_NAME" in os.environ or "microsoft" in platform.release().lower()
        )

    def path(self, text: str) -> PurePath:
        """Absolute, since the host starts the kernel from another folder."""
        return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (pathlib raises for an unknown user)

    def target(self, path: PurePath) -> PurePath:
        return Path(path).resolve()

    def is_program(self, path: PurePath) -> bool:
        return os.path.isfile(path) and os.access(path, os.X_OK)  # noqa: PTH113 (pathlib raises when denied)

    def children(self, folder: PurePath) -> list[PurePath]:
        try:
            return list(Path(folder).iterdir())
        except OSError:
            return []

    def registered(self) -> Iterator[tuple[str, str]]:
        """The `ProductVersion` and `ExecutablePath` of each installation in the registry."""
        if sys.platform == "win32":
            import winreg

            access = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
            with (
                suppress(OSError),
                winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, REGISTRY_KEY, 0, access) as root,
            ):
                for index in range(winreg.QueryInfoKey(root)[0]):
                    with (
                        suppress(OSError),
                        winreg.OpenKey(root, winreg.EnumKey(root, index), 0, access) as key,
                    ):
                        version = ""
                        with suppress(OSError):
                            version = str(winreg.QueryValueEx(key, "ProductVersion")[0])
                        yield version, os.path.expandvars(str(winreg.QueryValueEx(key, "ExecutablePath")[0]))
        else:
            yield from ()

    def ask(self, argv: Sequence[str], seconds: float) -> str:
        """The last line that a program prints. Whatever it started is ended with it."""
        try:
            result = run(argv, cwd=Path.cwd(), env=self.environ, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"no answer in {seconds:g} s") from None
        except OSError as error:
            raise NoAnswer(error.strerror) from None
        if result.returncode:
            raise NoAnswer(f"exit code {result.returncode}")
        if not result.stdout.strip():
            raise NoAnswer("it printed nothing")
        return result.stdout.strip().splitlines()[-1]
