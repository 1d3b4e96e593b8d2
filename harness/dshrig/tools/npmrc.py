"""The registries and credentials of a project's `.npmrc`. Its other settings can run code, and are unread."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from dshrig.inputs.user_files import read_text

_CREDENTIAL = r"//[^\s=]+:(_authToken|_auth|_password|username)"
_SETTING = re.compile(rf"registry|@[\w.~-]+:registry|{_CREDENTIAL}")
_VARIABLE = re.compile(r"\$\{([^${}?]+)(\?)?\}")
_VALUE = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^;#]*))""")


def registry_settings(*folders: Path) -> dict[str, str]:
    """Of the project that dshrig runs in, then of `folders`. The last to set a key wins.

    A folder may be a stranger's, whose `${TOKEN}` would send the user's token to the stranger's server.
    """
    here = Path.cwd()
    above = (here, *here.parents)
    project = [folder for folder in above if folder == here or (folder / "package.json").is_file()]
    settings: dict[str, str] = {}
    for folder in (*reversed(project), *folders):
        settings |= _read(folder / ".npmrc", os.environ if folder in project else {})
    # As in npm, the environment outranks the files.
    overruled = {name.lower().removeprefix("npm_config_") for name in os.environ if _is_npm_setting(name)}
    return {key: value for key, value in settings.items() if key not in overruled}


@contextmanager
def applied(settings: Mapping[str, str], project: Path) -> Iterator[None]:
    """For the npm or pnpm that runs in `project`. The file is gone before any package's code runs there."""
    file = project / ".npmrc"
    file.write_text("".join(f'{key}="{value}"\n' for key, value in settings.items()), "utf-8")
    try:
        yield
    finally:
        file.unlink()


def empty_project(folder: Path) -> AbstractContextManager[None]:
    """With the user's registries. npm reads the .npmrc beside the nearest package.json."""
    (folder / "package.json").write_text("{}", "utf-8")
    return applied(registry_settings(), folder)


def _is_npm_setting(variable: str) -> bool:
    return variable.lower().startswith("npm_config_") and bool(os.environ[variable])


def _read(file: Path, variables: Mapping[str, str]) -> dict[str, str]:
    def expand(match: re.Match[str]) -> str:
        return variables.get(match[1], "" if match[2] and variables else match[0])

    settings = {}
    for line in read_text(file, errors="replace").splitlines() if file.is_file() else ():
        key, _, rest = line.partition("=")
        written = _VALUE.match(rest)
        value = next(filter(None, written.groups() if written else ()), "")
        key, value = (_VARIABLE.sub(expand, part).strip() for part in (key, value))
        # npm would expand what is left of a variable, also one that is spelled with escapes.
        if _SETTING.fullmatch(key) and value and not re.search(r'\$\{|["\\\r\n]', key + value):
            settings[key] = value
    return settings
