"""The Windows machine that the fake stands for."""

from collections.abc import Sequence
from typing import NamedTuple

from dshrig_fakes.wsl.wslpath import DRIVES, to_linux


class Machine(NamedTuple):
    folder: str
    # The first is the default.
    distros: Sequence[str]
    locale: str
    warns_of_proxy: bool
    # The error code with which every start of a distribution fails.
    failure: str | None

    @property
    def home(self) -> str:
        return f"{self.folder}/home"

    @property
    def mount_root(self) -> str:
        return f"{self.folder}/mnt"

    @property
    def programs(self) -> str:
        """First on the Linux PATH."""
        return f"{self.folder}/bin"

    @property
    def log(self) -> str:
        return f"{self.folder}/launches.jsonl"

    def linux_path(self, path: str, distro: str) -> str:
        return to_linux(path, distro=distro, mount_root=self.mount_root, drives=DRIVES)
