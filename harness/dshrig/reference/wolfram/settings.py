"""What a user may set, checked once for the plugin and the commands alike."""

import re

import msgspec

from dshrig.base.errors import InputError
from dshrig.reference.wolfram.policy import DEFAULT_TIERS, Tier
from dshrig.reference.wolfram.supervisor.options import DEFAULT_GRACE_MS, check_grace
from dshrig.seams.basics import Json


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    command: str | None = None
    installation_directory: str | None = None
    windows_supervisor: str | None = None
    # The namespace of the tools in DSH.
    server_name: str = "wolfram"
    # The AgentTools server that the kernel runs.
    wolfram_server: str = "WolframLanguage"
    grace_ms: int = DEFAULT_GRACE_MS
    state_dir: str | None = None
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()

    def tiers(self) -> dict[str, Tier]:
        """A known tool is recognised in any letter case, or a denial would quietly miss it."""
        known = {tool.lower(): tool for tool in DEFAULT_TIERS}
        listed: dict[Tier, tuple[str, ...]] = {"allow": self.allow, "ask": self.ask, "deny": self.deny}
        tiers: dict[str, Tier] = {}
        for tier, names in listed.items():
            for name in map(str.strip, names):
                if not name or name.startswith("mcp__") or not name.isprintable() or set(name) & {",", "*"}:
                    raise InputError(
                        f"Cannot {tier} {name!r}. Name one tool at a time, as the kernel does: ReadNotebook."
                    )
                tool = known.get(name.lower(), name)
                if tiers.setdefault(tool, tier) != tier:
                    raise InputError(f"{tool} is set to both {tiers[tool]} and {tier}. Choose one.")
        return tiers


def read_settings(config: Json) -> Settings:
    try:
        settings = msgspec.convert({} if config is None else config, Settings)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"Bad Wolfram settings: {error}. docs/wolfram.md lists them.") from None
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", settings.server_name):
        raise InputError(
            f"DSH refuses the server name {settings.server_name!r}. Use 1 to 32 of A-Z, a-z, 0-9, _ and -."
        )
    if not settings.wolfram_server.strip():
        raise InputError("The Wolfram server is empty. Name one, such as WolframLanguage, or leave it out.")
    if settings.state_dir is not None and not settings.state_dir.strip():
        raise InputError("The state folder is empty. Give a path, or leave it out.")
    check_grace(settings.grace_ms)
    settings.tiers()
    return settings
