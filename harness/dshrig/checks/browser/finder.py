"""Find an installed Chromium, Chrome or Edge, and the library that drives it."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from dshrig.base.errors import InputError, Unavailable

# The same engine without the browser around it, which makes a visit cheaper.
_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "microsoft-edge-stable",
    "chrome",
    "msedge",
)
_ON_WINDOWS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
)
_ON_MACOS = ("Google Chrome", "Chromium", "Microsoft Edge")
_ON_LINUX = ("/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/usr/bin/chromium")
_INSTALL = {"win32": "winget install Google.Chrome", "darwin": "brew install --cask google-chrome"}
_INSTALL_WITH = {
    "dnf": "sudo dnf install chromium",
    "pacman": "sudo pacman -S chromium",
    "zypper": "sudo zypper install chromium",
}


class Driver(NamedTuple):
    """What a stage needs to open the web UI."""

    settings: dict[str, object]
    readable: tuple[Path, ...]


def find_driver(missing: str) -> Driver:
    """Raises Unavailable. `missing` words the lack of a browser, with `{}` for the command to install one."""
    if not (browser := find_browser()):
        raise Unavailable(missing.format(install_command(sys.platform)))
    if not ((spec := importlib.util.find_spec("playwright")) and spec.origin):
        raise Unavailable("Playwright is missing. Run `pip install playwright`.")
    # The Node library inside the Python package. Unlike that, it can run in the trial's network.
    playwright = Path(spec.origin).resolve().parent / "driver" / "package"
    folder = browser.resolve().parent
    installation = [] if Path.home().resolve().is_relative_to(folder) else [folder]
    return Driver(
        # The time stamp makes a browser's update renew what is cached of the empty hosts.
        {"browser": str(browser), "installed": browser.stat().st_mtime, "playwright": str(playwright)},
        (playwright, browser, *installation),
    )


def find_browser() -> Path | None:
    if chosen := os.environ.get("DSHRIG_BROWSER"):
        # Before Python 3.12, `which` on Windows takes no Path.
        if found := shutil.which(str(Path(chosen.strip('"')).expanduser())):
            return Path(found).absolute()
        raise InputError(
            f"DSHRIG_BROWSER is {chosen}, which is not a program. "
            "Set it to the executable of Chromium, Chrome or Edge, or unset it."
        )
    programs = filter(None, map(shutil.which, (*_SHELLS, *_COMMANDS, *map(str, usual_places(sys.platform)))))
    return next((Path(program).absolute() for program in programs), None)


def usual_places(platform: str) -> list[Path]:
    if platform == "win32":
        roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
        return [Path(root, program) for root in roots for program in _ON_WINDOWS]
    if platform == "darwin":
        folders = (Path("/Applications"), Path.home() / "Applications")
        return [folder / f"{app}.app/Contents/MacOS/{app}" for folder in folders for app in _ON_MACOS]
    return [Path(program) for program in _ON_LINUX]


def install_command(platform: str) -> str:
    commands = (command for manager, command in _INSTALL_WITH.items() if shutil.which(manager))
    return _INSTALL.get(platform) or next(commands, "sudo apt install chromium")
