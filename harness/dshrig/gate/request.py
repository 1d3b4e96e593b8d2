"""What the user asked to have judged."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dshrig.config.model import Config

DEFAULT_TIMEOUT_SECONDS = 15.0


@dataclass(frozen=True, kw_only=True)
class Request:
    # As docs/plugins.md lists them.
    plugins: tuple[str, ...] = ()
    # A profile's folder, or its name under DSH_HOME.
    profile: str | None = None
    # None judges the target alone, as `check` does.
    baseline: str | None
    target: str
    # The names of the profile's plugins to leave out, with their settings.
    without: tuple[str, ...] = ()
    # True builds the source checkouts that need it.
    build: bool = False
    # Packages whose install scripts may run.
    allow_scripts: tuple[str, ...] = ()
    # False leaves the plugins' browser halves unchecked.
    browser: bool = True
    # False lets plugins and their scripts reach the network and the user's files.
    sandbox: bool = True
    # True leaves the evidence of earlier runs unread.
    rerun: bool = False
    # How long a boot may stand still before it counts as hung.
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    # Folders to keep from the plugins, besides those that they and the profile are read from.
    hidden: tuple[Path, ...] = ()
    # Row config, accepted findings and scenarios.
    config: "Config | None" = None

    def command(self) -> list[str]:
        """The gate that makes this request."""
        return [
            *("dshrig", "gate", *self.plugins),
            *(() if self.profile is None else ("--profile", self.profile)),
            *("--from", self.baseline or self.target, "--to", self.target),
            *(("--build",) if self.build else ()),
            *(("--config", str(self.config.path)) if self.config else ()),
            *(word for package in self.allow_scripts for word in ("--allow-scripts", package)),
            *(() if self.sandbox else ("--no-sandbox",)),
            *(() if self.browser else ("--no-browser",)),
            *(() if self.timeout == DEFAULT_TIMEOUT_SECONDS else ("--timeout", f"{self.timeout:g}")),
        ]
