"""The apps that DSH boots as. A profile's first bundles make it one."""

from dataclasses import dataclass

from dshrig.hosts.host import Host
from dshrig.javascript.packages import HOST_SCOPE

_BASE = f"{HOST_SCOPE}dsh-base"
# A trial's ports are its own, so it keeps the default, from which plugins work out theirs.
_ARGUMENTS = {"web": ("--no-open",), "headless": ("Say hello.",)}


@dataclass(frozen=True)
class App:
    bundles: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.bundles[-1].removeprefix(f"{HOST_SCOPE}dsh-").removesuffix("-app")

    @property
    def arguments(self) -> tuple[str, ...]:
        return _ARGUMENTS.get(self.name, ())

    def on(self, host: Host) -> "App":
        """As much of it as this host ships."""
        return App(tuple(filter(host.packages.__contains__, self.bundles)) or (_BASE,))


WEB = App((_BASE, f"{HOST_SCOPE}dsh-web-app"))
# With no app bundle, a plugin can be the app.
BASE = App((_BASE,))
APPS = (WEB, *(App((_BASE, f"{HOST_SCOPE}dsh-{name}")) for name in ("headless", "acp-app", "sdk-app")), BASE)


def app_of(bundles: tuple[str, ...]) -> App:
    """For a profile's app bundles. DSH itself drops the web bundle from the headless profiles of old."""
    kept = tuple(name for name in bundles if name != WEB.bundles[-1] or name == bundles[-1])
    return App(kept) if kept else WEB
