"""How a Windows path begins, and where that is in Linux."""

import re
from dataclasses import dataclass

from dshrig.base.errors import InputError

_DISTRIBUTION = (
    r"(?:\\\\(?:\\\\)?(?:\?\\{1,2}UNC\\{1,2})?|//)(?i:wsl\.localhost|wsl\\?\$)[\\/]{1,2}"
    r"(?P<distro>[\w.-]++)(?![$*?])"
)
_LONG_PREFIX = r"(?:\\\\(?:\\\\)?[?.]\\{1,2})?"
# In a command, `h:/srv` is a host or a volume, and `X://` starts a URL.
ROOT = rf"{_DISTRIBUTION}|{_LONG_PREFIX}(?P<drive>[A-Z](?=:/(?!/))|[A-Za-z](?=:\\)):"
_BARE_ROOT = re.compile(rf"(?:{_DISTRIBUTION}|{_LONG_PREFIX}(?P<drive>[A-Za-z]):)(?![^\\/])")
_SEPARATORS = re.compile(r"[\\/]+")
# Windows shows a character that its own names cannot hold as U+F000 plus the character's code.
STAND_INS = {0xF000 + code: chr(code) for code in (*range(1, 32), *b'"*:<>?\\|')}


class UntranslatablePath(InputError, ValueError):
    """No Linux path is known to name the same file."""


@dataclass(frozen=True)
class Distribution:
    # Without a name, every UNC path of WSL is taken to be this distribution's.
    name: str | None
    mount_root: str

    def folder_of(self, root: re.Match[str]) -> str:
        """Without a closing slash, so empty for the distribution's own root."""
        if root["drive"]:
            return f"{self.mount_root.rstrip('/')}/{root['drive'].lower()}"
        if self.name and root["distro"].casefold() != self.name.casefold():
            named = root["distro"][:100]
            raise UntranslatablePath(
                f'A path is in the distribution "{named}", which "{self.name}" cannot reach. '
                f'Run the command in "{named}", or copy the file to a Windows drive.'
            )
        return ""


def translate_path(path: str, *, distro: str | None = None, mount_root: str = "/mnt") -> str:
    """One path that no shell has a part in, such as a working directory. Any other text is kept."""
    root = _BARE_ROOT.match(path)
    if not root:
        return path
    rest = _SEPARATORS.sub("/", path[root.end() :])
    folder = Distribution(distro, mount_root).folder_of(root)
    return folder + (rest if root["drive"] else rest.translate(STAND_INS)) or "/"
