"""Keep the user's own folders out of the plugins' sight."""

from pathlib import Path

from dshrig.plugins.plugin import Plugin
from dshrig.plugins.sources import Source
from dshrig.plugins.user_profile import dsh_home, home_of


def private_folders(
    profile: Path | None, sources: list[Source], plugins: tuple[Plugin, ...]
) -> tuple[Path, ...]:
    """Where credentials may lie: each DSH home in play, and the folders that plugins are developed in."""
    folders = [
        dsh_home().absolute(),
        *(Path(src.location) for src in sources if src.kind in ("directory", "preset")),
    ]
    folders += [source.top for source in sources if source.top]
    if profile:
        folders.append(home_of(profile) or profile)
        folders += [(profile / plugin.folder).resolve() for plugin in plugins]
    return tuple(folder for folder in folders if folder.parent != folder)
