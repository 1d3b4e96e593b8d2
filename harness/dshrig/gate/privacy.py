"""Keep the user's own folders out of the plugins' sight."""

from pathlib import Path

from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.plugins.sources import Source
from dshrig.plugins.user_profile import dsh_home
from dshrig.trial.control import Control
from dshrig.trial.setup import Setup


def private_folders(
    profile: Path | None, sources: list[Source], plugins: tuple[Plugin, ...]
) -> tuple[Path, ...]:
    """Where credentials may lie: each DSH home in play, and the folders that plugins are developed in."""
    folders = [dsh_home().absolute(), *(Path(src.location) for src in sources if src.kind == "directory")]
    if profile:
        folders.append(profile.parent.parent if profile.parent.name == "profiles" else profile)
        folders += [(profile / plugin.folder).resolve() for plugin in plugins]
    return tuple(folder for folder in folders if folder.parent != folder)


def private_setup(
    host: Host, control: Control, hidden: tuple[Path, ...], timeout: float, sandbox: bool
) -> Setup:
    return Setup(
        host=host,
        disabled_rows=tuple(row.id for row in control.disabled),
        # A plugin may be developed inside the checkout that it runs on.
        hidden=tuple(folder for folder in hidden if not folder.is_relative_to(host.root)),
        sandbox=sandbox,
        stall_seconds=timeout,
    )
