"""What a package must not take along from its author's machine."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dshrig.portability.port.launch import variable_named
from dshrig.reports.redaction import redact

_SECRET_NAME = re.compile(
    r"(token|secret|passw(or)?d|passphrase|pwd|credential|authorization|cookie|密码|密钥|令牌"
    r"|(api|access|private|secret|auth|app|licen[cs]e|signing)[ _-]?key)s?$",
    re.IGNORECASE,
)
# `sortKey` and `auth` also name harmless things, so there the value decides.
_DOUBTFUL_NAME = re.compile(r"(key|auth|pass|bearer|signature)s?$", re.IGNORECASE)
_OPAQUE = re.compile(r"(?=.*\d)\S{8,}|\S{20,}")
_LOCAL_PATH = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]:[\\/](?!/)|^\\\\\w|file:/|(?<![\w.])/(home|Users|root)/")
_DOTENV = re.compile(r"\.env(\.(?!example$|sample$|template$|dist$).+)?", re.IGNORECASE)
_KEY_FILE = re.compile(rb"(\xef\xbb\xbf)?\s*(-----BEGIN [A-Z ]*PRIVATE KEY|untrusted comment: .*secret key)")


def config_leaks(value: Any, keys: tuple[str, ...] = ()) -> Iterator[str]:
    """Each names the place, never the value."""
    if variable_named(value):
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from config_leaks(item, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from config_leaks(item, keys)
    elif keys and (kind := _kind(value, keys)):
        yield f'config.{".".join(keys)} looks like {kind}. Write {{"$env": "NAME"}} in its place.'


def _kind(value: object, keys: tuple[str, ...]) -> str | None:
    if type(value) is int and re.search(r"(?i)(passw(or)?d|secret|密码)$", keys[-1]):
        return "a secret"
    if not (isinstance(value, str) and value):
        return None
    if (
        any(map(_SECRET_NAME.search, keys))
        or (any(map(_DOUBTFUL_NAME.search, keys)) and _OPAQUE.fullmatch(value))
        or redact(value) != value
    ):
        return "a secret"
    # `/v1/search` is as likely part of a URL, so a path counts where its first folder exists here.
    parts = Path(value).parts
    if _LOCAL_PATH.search(value) or (value[0] == "/" and parts[2:] and os.path.isdir(Path(*parts[:2]))):  # noqa: PTH112
        return "a path of this machine"
    return None


def file_leaks(files: dict[str, bytes], own: str, folders: Iterable[Path]) -> Iterator[str]:
    """`own` is the prefix of the plugin's files. The rest is published already, and is only copied."""
    # A folder as short as /app or /root is in too many texts to mean this machine.
    spellings = {
        spelling.encode(errors="surrogateescape")
        for folder in folders
        if len(folder.parts) > 2
        for spelling in (str(folder), folder.as_posix(), str(folder).replace("\\", "\\\\"))
    }
    remedy = 'Remove it, or leave the file out of "files" in package.json.'
    for path, content in files.items():
        name = path.removeprefix(own)
        if name == path or name.startswith("node_modules/"):
            continue
        if _DOTENV.fullmatch(Path(name).name) or _KEY_FILE.match(content):
            yield f"The plugin's file {name} is a place for secrets. {remedy}"
        elif any(re.search(re.escape(spelling) + rb"(?![\w.-])", content) for spelling in spellings):
            yield f"The plugin's file {name} holds a path of this machine. {remedy}"
