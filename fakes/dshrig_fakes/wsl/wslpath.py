"""`wslpath`: `to_linux` and `to_windows` in process, or `python -m dshrig_fakes.wsl.wslpath` as a program."""

import os
import posixpath
import sys

DISTRO = "Ubuntu"
DRIVES = "cd"
MOUNT_ROOT = "/mnt"
_SERVERS = ("wsl.localhost", "wsl$")
_ESCAPED = {code: 0xF000 + code for code in (*range(1, 32), *b'"*:<>?\\|')}
_UNESCAPED = {escape: code for code, escape in _ESCAPED.items()}
_USAGE = """Usage: wslpath [-a] [-u | -w | -m] PATH
  -a  give an absolute path
  -u  Windows to Linux (the default)
  -w  Linux to Windows
  -m  Linux to Windows, with forward slashes
"""


class Unconvertible(ValueError):
    """The program would exit 1."""


def to_linux(
    path: str, *, distro: str = DISTRO, mount_root: str = MOUNT_ROOT, drives: str = DRIVES, cwd: str = "/"
) -> str:
    """`wslpath -u`. `drives` holds the mounted letters."""
    text = path.replace("\\", "/").removeprefix("//?/")
    if text.startswith("//"):
        server, _, share = text[2:].partition("/")
        name, _, rest = share.partition("/")
        if server.lower() not in _SERVERS or name.lower() != distro.lower():
            raise Unconvertible(path)
        return _collapsed(f"/{rest}").translate(_UNESCAPED)
    if text[1:2] == ":":
        drive, rest = text[0].lower(), text[2:]
    elif text.startswith("/"):
        drive, rest = _split_drive(cwd, mount_root, drives)[0], text
    elif text:
        return _collapsed(text)
    else:
        raise Unconvertible(path)
    if not drive or drive not in drives or rest[:1] not in ("", "/"):
        raise Unconvertible(path)
    return posixpath.join(mount_root, drive) + (_collapsed(rest) if rest else "")


def to_windows(path: str, *, distro: str = DISTRO, mount_root: str = MOUNT_ROOT, drives: str = DRIVES) -> str:
    """`wslpath -w`, on the text alone. Only the program follows symbolic links."""
    if not path:
        raise Unconvertible(path)
    path = _collapsed(path)
    drive, rest = _split_drive(path, mount_root, drives)
    if drive:
        root, path = f"{drive.upper()}:", rest or "/"
    else:
        root = f"\\\\{_SERVERS[0]}\\{distro}" if path.startswith("/") else ""
    return root + path.translate(_ESCAPED).replace("/", "\\")


def _collapsed(path: str) -> str:
    # normpath keeps exactly two leading slashes.
    plain = posixpath.normpath(path).replace("//", "/")
    return f"{plain}/" if path.endswith("/") and plain != "/" else plain


def _split_drive(path: str, mount_root: str, drives: str) -> tuple[str, str]:
    for drive in drives:
        mount = posixpath.join(mount_root, drive)
        if f"{path}/".startswith(f"{mount}/"):
            return drive, path[len(mount) :]
    return "", path


def _convert(path: str, flags: str, mount_root: str, drives: str) -> str:
    distro = os.environ.get("WSL_DISTRO_NAME", DISTRO)
    cwd = os.path.realpath(".")
    if "w" not in flags and "m" not in flags:
        linux = to_linux(path, distro=distro, mount_root=mount_root, drives=drives, cwd=cwd)
        return _collapsed(posixpath.join(cwd, linux)) if "a" in flags else linux
    if os.access(path, os.F_OK):
        path = os.path.realpath(path) + ("/" if path.endswith("/") else "")
    elif "a" in flags:
        path = posixpath.join(cwd, path)
    windows = to_windows(path, distro=distro, mount_root=mount_root, drives=drives)
    return windows.replace("\\", "/") if "m" in flags else windows


def main(mount_root: str = MOUNT_ROOT, drives: str = DRIVES) -> int:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    options = [word for word in words[:end] if word.startswith("-") and word != "-"]
    paths = [word for word in words[:end] if word not in options] + words[end + 1 :]
    flags = "".join(option[1:] for option in options)
    if len(paths) != 1 or set(flags) - set("auwm") or len(set(flags) - {"a"}) > 1:
        sys.stdout.write(_USAGE)
        return 1
    try:
        sys.stdout.buffer.write(os.fsencode(f"{_convert(paths[0], flags, mount_root, drives)}\n"))
    except Unconvertible:
        sys.stderr.buffer.write(os.fsencode(f"wslpath: {paths[0]}\n"))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
