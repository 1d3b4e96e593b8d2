"""`wsl.exe`."""

import json
import os
import sys
from subprocess import list2cmdline

from dshrig_fakes.wsl import linux
from dshrig_fakes.wsl.machine import Machine
from dshrig_fakes.wsl.texts import LOCALES
from dshrig_fakes.wsl.wslpath import Unconvertible

LONGEST_COMMAND_LINE = 32_767
# The real one exits -1, of which POSIX keeps one byte.
FAILED = 255
# Windows would not start the program at all, and a program cannot fake that.
NOT_STARTED = 126
_VALUED = {"-d": "--distribution", "-u": "--user", "--cd": "--cd", "--distribution-id": "--distribution-id"}
_USERS = ("root", "user")
_NO_USER = ("no such user", "Wsl/WSL_E_USER_NOT_FOUND")
_INVALID = ("invalid value", "Wsl/E_INVALIDARG")
_EXITS_TAKEN_FOR_ERRORS = {67: _NO_USER, 87: ("too many terminals", "Wsl/WSL_E_TTY_LIMIT")}
_COMPONENTS = {
    "WSLg": "1.0.71",
    "MSRDC": "1.2.6353",
    "Direct3D": "1.611.1",
    "DXCore": "10.0.26100.1",
    "Windows": "10.0.26200.9457",
}


class Failure(Exception):
    def __init__(self, text: str, code: str | None = None, *, about: str = "") -> None:
        self.text, self.code, self.about = text, code, about


class Launcher:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._texts = LOCALES[machine.locale]

    def run(self, words: list[str]) -> int:
        try:
            if words[:1] in (["-l"], ["--list"]):
                _say(1, self._list(words[1:]))
            elif words[:1] in (["-v"], ["--version"]):
                _say(1, self._versions())
            else:
                return self._launch(words)
        except Failure as failure:
            code = [self._texts["code"].format(failure.code)] if failure.code else []
            _say(1, [self._texts[failure.text].format(failure.about), *code])
            return FAILED
        return 0

    def _versions(self) -> list[str]:
        row = self._texts["version"].format
        kernel = self._texts["kernel version"].format("6.6.87.2-1")
        return [row("WSL", "2.9.4.0"), kernel, *(row(*component) for component in _COMPONENTS.items())]

    def _list(self, words: list[str]) -> list[str]:
        names = self._machine.distros
        options = [{"--quiet": "-q", "--verbose": "-v"}.get(word, word) for word in words]
        if unknown := [option for option in options if option not in ("-q", "-v")]:
            raise Failure("invalid argument", about=unknown[0])
        if "-q" in options:
            if "-v" in options:
                raise Failure(*_INVALID)
            return list(names)
        if not names:
            raise Failure("no distributions")
        if not options:
            return [self._texts["list"], f"{names[0]} {self._texts['default']}", *names[1:]]
        width = max(4, *map(len, names)) + 4
        rows = [(" ", "NAME", "STATE", "VERSION"), ("*", names[0], "Running", "2")]
        rows += [(" ", name, "Stopped", "2") for name in names[1:]]
        return [f"{mark} {name:{width}}{state:16}{version}" for mark, name, state, version in rows]

    def _launch(self, words: list[str]) -> int:
        options, argv = self._parse(words)
        if not self._machine.distros:
            raise Failure("no distributions")
        distro = options.get("--distribution", self._machine.distros[0])
        if self._machine.failure:
            raise Failure("failed", self._machine.failure)
        if options.get("--user", _USERS[0]) not in _USERS:
            raise Failure(*_NO_USER)
        folder = self._folder(options.get("--cd"), distro)
        if self._machine.warns_of_proxy and os.environ.get("WSL_DISABLE_WARNINGS") != "1":
            _say(2, [f"wsl: {self._texts['proxy']}"])
        code = linux.run(self._machine, distro, argv, folder)
        if code in _EXITS_TAKEN_FOR_ERRORS:
            raise Failure(*_EXITS_TAKEN_FOR_ERRORS[code])
        return code

    def _parse(self, words: list[str]) -> tuple[dict[str, str], list[str]]:
        options: dict[str, str] = {}
        while words and words[0].startswith("-"):
            word, *words = words
            if word == "--":
                break
            if word in ("-e", "--exec"):
                if not words:
                    raise Failure(*_INVALID)
                return options, words
            option = _VALUED.get(word, word)
            if option not in _VALUED.values():
                raise Failure("usage" if word == "--help" else "invalid argument", about=word)
            if not words:
                raise Failure("missing value", about=option)
            if option in options:
                raise Failure(*_INVALID)
            value, *words = words
            options[option] = self._looked_up(option, value)
        # The shell gets the raw rest of the command line, with the quoting of Windows still in it.
        return options, ["bash", "-c", list2cmdline(words)] if words else ["bash", "-l"]

    def _looked_up(self, option: str, value: str) -> str:
        if option == "--distribution-id":
            code = "Wsl/Service/CreateInstance/ReadDistroConfig/WSL_E_DISTRO_NOT_FOUND"
            raise Failure("no such distribution", code)
        if option != "--distribution":
            return value
        for name in self._machine.distros:
            if name.lower() == value.lower():
                return name
        raise Failure("no such distribution", "Wsl/Service/WSL_E_DISTRO_NOT_FOUND")

    def _folder(self, given: str | None, distro: str) -> str | None:
        if given is None or given.startswith(("/", "~")):
            return given
        try:
            folder = self._machine.linux_path(given, distro)
        except Unconvertible:
            raise Failure(*_INVALID) from None
        if not folder.startswith("/") or not os.access(f"{folder}/", os.F_OK):
            raise Failure(*_INVALID)
        return folder


def _say(stream: int, lines: list[str]) -> None:
    text = "".join(f"{line}\n" for line in lines).replace("\n", "\r\n")
    os.write(stream, text.encode("utf-8" if os.environ.get("WSL_UTF8") == "1" else "utf-16-le", "replace"))


def main(machine: Machine) -> int:
    words = sys.argv[1:]
    command_line = list2cmdline([f"{machine.folder}/wsl.exe", *words]) + "\0"
    if len(command_line.encode("utf-16-le", "replace")) // 2 > LONGEST_COMMAND_LINE:
        os.write(2, b"spawn ENAMETOOLONG\n")
        return NOT_STARTED
    # One write, as launches may overlap.
    log = os.open(machine.log, os.O_WRONLY | os.O_APPEND)
    os.write(log, f"{json.dumps(words)}\n".encode())
    return Launcher(machine).run(words)
