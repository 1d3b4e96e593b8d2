import importlib.util
import posixpath
import sys
from pathlib import Path

from dshrig.checks.browser.finder import find_browser, install_command
from dshrig.checks.browser.result import NAME
from dshrig.checks.planning import Omitted, Run
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.trial.app import WEB
from dshrig.trial.stage import Stage


def plan(run: Run, host: Host) -> Stage | Omitted | None:
    halves = [plugin for plugin in run.plugins if plugin.has_browser_half]
    if not halves or run.app != WEB:
        return None
    if not run.browser:
        return Omitted(NAME, "--no-browser was given")
    if not (browser := find_browser()):
        reason = (
            f"no Chromium, Chrome or Edge was found. Install one with `{install_command(sys.platform)}`, "
            "name one in DSHRIG_BROWSER, or pass --no-browser."
        )
        return Omitted(NAME, reason, frozenset(halves))
    if not (playwright := find_playwright()):
        return Omitted(NAME, "Playwright is missing. Run `pip install playwright`.", frozenset(halves))
    # The time stamp makes a browser's update renew what is cached of the empty hosts.
    tools = {"browser": str(browser), "installed": browser.stat().st_mtime, "playwright": str(playwright)}
    common = tools | {"confined": run.sandbox}
    bundles = {plugin.name: file for plugin in halves if (file := bundle_of(plugin))}
    return Stage(
        name=NAME,
        # After the stages that use the host half, whose settings a control may change.
        order=80,
        module=Path(__file__).resolve().with_name("stage.mjs"),
        settings=common | {"bundles": bundles},
        control_settings=common | {"bundles": {}},
        readable=(playwright, browser, *installation_of(browser)),
        only_with=frozenset(halves),
    )


def find_playwright() -> Path | None:
    """The Node library inside the Python package. Unlike that, it can run in the trial's network."""
    spec = importlib.util.find_spec("playwright")
    return Path(spec.origin).resolve().parent / "driver" / "package" if spec and spec.origin else None


def installation_of(browser: Path) -> list[Path]:
    folder = browser.resolve().parent
    return [] if Path.home().resolve().is_relative_to(folder) else [folder]


def bundle_of(plugin: Plugin) -> str | None:
    """The script that the host serves for it, relative to the profile."""
    export = plugin.manifest.get("exports", "./client") if plugin.manifest else None
    file = export.get("default") if isinstance(export, dict) else export
    return posixpath.normpath(plugin.folder + file) if isinstance(file, str) else None
