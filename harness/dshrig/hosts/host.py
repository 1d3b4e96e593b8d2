"""One DSH build on disk, wherever it came from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dshrig.javascript.packages import HOST_SCOPE

Source = Literal["pypi", "npm", "checkout", "installation"]


@dataclass(frozen=True)
class HostPackage:
    directory: Path
    version: str

    def files(self, *patterns: str) -> Iterator[Path]:
        return (path for pattern in patterns for path in self.directory.glob(pattern) if path.is_file())

    def code(self, pattern: str = "lib/**/*.js") -> Iterator[bytes]:
        return map(Path.read_bytes, self.files(pattern))


@dataclass(frozen=True)
class Host:
    # In npm's spelling, read from the files that run.
    version: str
    source: Source
    # Holds every file that the host loads.
    root: Path
    # The script that Node runs: the `dsh` command, or a cordis.yml runner where there are no profiles.
    entry: Path
    runs_profiles: bool
    # What a plugin can import from the host, by name.
    packages: dict[str, HostPackage]
    # Packages that the host depends on and this build leaves out. Their absence is no plugin's fault.
    unshipped: frozenset[str]
    # Changes whenever the files that run do, so results can be cached under it.
    fingerprint: str
    # What dshrig changed in its own copy to make it boot.
    repairs: tuple[str, ...] = ()
    # The commit of a checkout.
    revision: str | None = None

    @property
    def own_packages(self) -> dict[str, HostPackage]:
        """Without its libraries, in the order of their names."""
        return {name: self.packages[name] for name in sorted(self.packages) if name.startswith(HOST_SCOPE)}
