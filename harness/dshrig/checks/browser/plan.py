import posixpath
from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.checks.browser.finder import find_driver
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
    missing = (
        "no Chromium, Chrome or Edge was found. Install one with `{}`, "
        "name one in DSHRIG_BROWSER, or pass --no-browser."
    )
    try:
        driver = find_driver(missing)
    except Unavailable as error:
        return Omitted(NAME, str(error), frozenset(halves))
    common = driver.settings | {"confined": run.sandbox}
    bundles = {plugin.name: file for plugin in halves if (file := bundle_of(plugin))}
    return Stage(
        name=NAME,
        # After the stages that use the host half, whose settings a control may change.
        order=80,
        module=Path(__file__).resolve().with_name("stage.mjs"),
        settings=common | {"bundles": bundles},
        control_settings=common | {"bundles": {}},
        readable=driver.readable,
        only_with=frozenset(halves),
    )


def bundle_of(plugin: Plugin) -> str | None:
    """The script that the host serves for it, relative to the profile."""
    export = plugin.manifest.get("exports", "./client") if plugin.manifest else None
    file = export.get("default") if isinstance(export, dict) else export
    return posixpath.normpath(plugin.folder + file) if isinstance(file, str) else None
