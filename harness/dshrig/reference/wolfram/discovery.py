"""Find the kernel's executable."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath, PureWindowsPath

from dshrig.base.errors import InputError, Unavailable
from dshrig.reference.wolfram.machine import REGISTRY_KEY, Machine, NoAnswer

COMMAND_VARIABLE = "DSH_WOLFRAM_COMMAND"
DIRECTORY_VARIABLE = "WOLFRAM_INSTALLATION_DIRECTORY"
PROBE_SECONDS = 30
_PRODUCTS = ("Mathematica", "Wolfram", "Wolfram Desktop", "Wolfram Engine")
_LINUX_PRODUCTS = ("Mathematica", "Wolfram", "WolframEngine")
_WSL_ADVICE = "In WSL, name a Windows kernel by its Linux path, such as /mnt/c/.../wolfram.exe."


@dataclass(frozen=True)
class Kernel:
    path: PurePath
    source: str


def find_kernel(machine: Machine, command: str | None = None, directory: str | None = None) -> Kernel:
    """A setting that names no kernel is an error: to go on would run a kernel that nobody chose."""
    for source, text, is_directory in (
        ("command", command, False),
        (COMMAND_VARIABLE, machine.environ.get(COMMAND_VARIABLE, "").strip() or None, False),
        ("installation directory", directory, True),
        (DIRECTORY_VARIABLE, machine.environ.get(DIRECTORY_VARIABLE, "").strip() or None, True),
    ):
        if text is not None:
            return Kernel(named_program(machine, source, text, is_directory=is_directory), source)
    tried: list[str] = []
    for kernel in _candidates(machine, tried):
        if machine.is_program(kernel.path):
            return kernel
        tried.append(str(kernel.path))
    raise Unavailable(
        f"No Wolfram kernel was found. Tried: {'; '.join(tried)}. Install Wolfram or Wolfram Engine, "
        "name a kernel with --command or --installation-directory (in a row, `command` or "
        f"`installationDirectory`), or set {COMMAND_VARIABLE} or {DIRECTORY_VARIABLE}."
        + (f" {_WSL_ADVICE}" if machine.is_wsl else "")
    )


def named_program(machine: Machine, source: str, text: str, *, is_directory: bool = False) -> PurePath:
    # Explorer's "Copy as path" adds quotes, and cmd's `set` keeps them.
    text = re.sub(r'^"(.*)"$', r"\1", text.strip())
    if not text:
        raise InputError(f"The {source} is empty. Give a path, or leave it out.")
    if machine.is_wsl and PureWindowsPath(text).drive:
        raise InputError(f"The {source} is a Windows path, {text}. {_WSL_ADVICE}")
    path = machine.path(text)
    places = [_kernel_in(machine, path) if is_directory else path]
    if is_directory and machine.is_wsl:
        places.append(path / "wolfram.exe")
    for place in places:
        if machine.is_program(place):
            return place
    raise InputError(
        f"The {source} setting leads to {' or '.join(map(str, places))}, which is not an executable file. "
        "Correct the setting or remove it."
    )


def _kernel_in(machine: Machine, directory: PurePath) -> PurePath:
    if machine.platform == "win32":
        return directory / "wolfram.exe"
    if machine.platform == "darwin":
        return (directory / "Contents" if directory.suffix == ".app" else directory) / "MacOS/wolfram"
    return directory / "Executables/wolfram"


def _candidates(machine: Machine, tried: list[str]) -> Iterator[Kernel]:
    """Lazy, because the last step starts a kernel. A step that has no candidate says so in `tried`."""
    if machine.platform == "win32":
        entries = sorted(machine.registered(), key=lambda entry: _numbers(entry[0]), reverse=True)
        tried.append(rf"the registry at HKLM\{REGISTRY_KEY}")
        for _, executable in entries:
            if executable:
                yield Kernel(_kernel_in(machine, machine.path(executable.strip('"')).parent), "registry")
        root = machine.path(machine.environ.get("PROGRAMFILES", r"C:\Program Files")) / "Wolfram Research"
        yield from _newest_first(machine, [root / product for product in _PRODUCTS], tried)
    elif machine.platform == "darwin":
        for product in _PRODUCTS:
            yield Kernel(_kernel_in(machine, machine.path(f"/Applications/{product}.app")), "standard folder")
    else:
        root = machine.path("/usr/local/Wolfram")
        yield from _newest_first(machine, [root / product for product in _LINUX_PRODUCTS], tried)
        if program := on_path(machine, "wolfram"):
            yield Kernel(program, "PATH")
        tried.append("wolfram on PATH")
    yield from _ask_wolframscript(machine, tried)


def _newest_first(machine: Machine, products: list[PurePath], tried: list[str]) -> Iterator[Kernel]:
    tried.extend(str(product / "*") for product in products)
    versions = [folder for product in products for folder in sorted(machine.children(product))]
    for folder in sorted(versions, key=lambda folder: _numbers(folder.name), reverse=True):
        yield Kernel(_kernel_in(machine, folder), "standard folder")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", version)]


def _ask_wolframscript(machine: Machine, tried: list[str]) -> Iterator[Kernel]:
    program = on_path(machine, "wolframscript.exe" if machine.platform == "win32" else "wolframscript")
    if program is None:
        tried.append("wolframscript on PATH")
        return
    try:
        directory = machine.ask([str(program), "-code", "$InstallationDirectory"], PROBE_SECONDS)
    except NoAnswer as reason:
        tried.append(f"{program} ({reason})")
    else:
        yield Kernel(_kernel_in(machine, machine.path(directory)), "wolframscript")


def on_path(machine: Machine, name: str) -> PurePath | None:
    """Unlike `shutil.which`, never from the working folder, which may be someone else's project."""
    flavour = type(machine.path("/"))
    entries = machine.environ.get("PATH", "").split(";" if machine.platform == "win32" else ":")
    programs = (flavour(entry.strip('"'), name) for entry in entries)
    return next((path for path in programs if path.is_absolute() and machine.is_program(path)), None)
