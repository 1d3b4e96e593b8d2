"""Answer the system calls that Landlock cannot judge: it knows no addresses, modes, times or owners.

The program gets a loopback of its own. A port that it binds is really a free one, and it can connect only to
those that it has bound.
"""

import ctypes
import errno
import os
import socket
import sys
from contextlib import suppress

from seccompy import syscall_nr
from seccompy.notify import AddFdFlag, Listener, Notification, RespFlag

assert sys.platform == "linux"

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_PAGE = 4096
_CONNECT_SECONDS = 2
_LOOPBACK = "127.0.0.1"
# The arguments that hold the folder, the path and the flags.
_FILE_CHANGES: dict[str, tuple[int | None, int, int | None]] = {
    **dict.fromkeys(("chmod", "chown", "lchown", "utime", "utimes", "truncate"), (None, 0, None)),
    **dict.fromkeys(("setxattr", "lsetxattr", "removexattr", "lremovexattr"), (None, 0, None)),
    **dict.fromkeys(("fchmodat", "futimesat"), (0, 1, None)),
    **dict.fromkeys(("fchmodat2", "utimensat"), (0, 1, 3)),
    "fchownat": (0, 1, 4),
}


def _numbered(*names: str) -> dict[int, str]:
    numbered = {}
    for name in names:
        # Newer architectures lack the older calls.
        with suppress(ValueError):
            numbered[syscall_nr(name)] = name
    return numbered


BROKERED = _numbered("bind", "connect", "kill", *_FILE_CHANGES)


class Broker:
    def __init__(self, listener: Listener, writable: list[bytes], port: int | None) -> None:
        self._listener = listener
        self._writable = tuple(path + b"/" for path in writable)
        # The real port, by the family and port that the program knows it by.
        self._ports: dict[tuple[int, int], int] = {(socket.AF_INET, port): port} if port else {}
        self._socket_names: set[bytes] = set()

    def answer(self) -> None:
        # The caller may have died, or been interrupted, at any moment.
        with suppress(OSError):
            request = self._listener.recv()
            try:
                is_done = self._decide(request)
            except OSError as error:
                self._listener.respond(request.id, error=error.errno or errno.ETIMEDOUT)
            else:
                self._listener.respond(request.id, flags=RespFlag.NONE if is_done else RespFlag.CONTINUE)

    def _decide(self, request: Notification) -> bool:
        """Whether the call has been made for the program. A refusal is raised."""
        name = BROKERED[request.nr]
        if name == "kill":
            _require(_may_signal(ctypes.c_int(request.args[0]).value), errno.EPERM)
            return False
        if name in _FILE_CHANGES:
            self._check_change(request, name)
            return False
        address = _read(request.pid, request.args[1], min(request.args[2], _PAGE))
        family = int.from_bytes(address[:2], sys.byteorder)
        if family in (socket.AF_INET, socket.AF_INET6):
            self._open_port(request, name, family, address)
            return True
        if family == socket.AF_UNIX and name == "bind":
            self._socket_names.add(address)
        elif family == socket.AF_UNIX and address not in self._socket_names:
            path = address[2:].partition(b"\0")[0]
            _require(bool(path) and self._is_own(_located(request.pid, _AT_FDCWD, path)), errno.EACCES)
        return False

    def _check_change(self, request: Notification, name: str) -> None:
        folder, path, flags = (None if at is None else request.args[at] for at in _FILE_CHANGES[name])
        text = _read(request.pid, path, _PAGE).partition(b"\0")[0] if path else b""
        follows = not name.startswith("l") and not (flags or 0) & _AT_SYMLINK_NOFOLLOW
        place = _located(request.pid, _AT_FDCWD if folder is None else ctypes.c_int(folder).value, text)
        _require(self._is_own(place if follows or not text else os.path.dirname(place)), errno.EACCES)

    def _is_own(self, path: bytes) -> bool:
        return (os.path.realpath(path) + b"/").startswith(self._writable)

    def _open_port(self, request: Notification, name: str, family: int, address: bytes) -> None:
        """On a socket of our own, which then replaces the program's: it could still change the address."""
        port, descriptor = int.from_bytes(address[2:4]), ctypes.c_int(request.args[0]).value
        with socket.socket() as ours:
            if name == "bind":
                ours.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                ours.bind((_LOOPBACK, self._ports.get((family, port), 0)))
                real = ours.getsockname()[1]
                self._ports |= {(family, port or real): real, (socket.AF_INET, real): real}
            else:
                _require(_is_loopback(family, address), errno.ENETUNREACH)
                known = [self._ports.get((one, port)) for one in (family, socket.AF_INET, socket.AF_INET6)]
                _require(any(known), errno.ECONNREFUSED)
                ours.settimeout(_CONNECT_SECONDS)
                ours.connect((_LOOPBACK, next(filter(None, known))))
            ours.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            flags = int(_field(f"/proc/{request.pid}/fdinfo/{descriptor}", b"flags:"), 8)
            ours.setblocking(not flags & os.O_NONBLOCK)
            inheritance = flags & os.O_CLOEXEC
            self._listener.addfd(
                request.id, ours.fileno(), flags=AddFdFlag.SETFD, newfd=descriptor, newfd_flags=inheritance
            )


def parent_of(pid: int) -> int:
    return int(_field(f"/proc/{pid}/status", b"PPid:"))


def _may_signal(target: int) -> bool:
    """Whether it is one of the program's own. Landlock sees to that only from Linux 6.12."""
    pid = abs(target)
    try:
        while pid > 1 and (pid := parent_of(pid)) != os.getpid():
            pass
    except FileNotFoundError:
        # No such process, or a group whose leader has gone.
        return True
    return target == 0 or (pid == os.getpid() and abs(target) > 1)


def _is_loopback(family: int, address: bytes) -> bool:
    host = address[4:8] if family == socket.AF_INET else address[8:24].removeprefix(bytes(10) + b"\xff\xff")
    return not any(host) or (host[0] == 127 if len(host) == 4 else host == bytes(15) + b"\1")


def _located(pid: int, folder: int, path: bytes) -> bytes:
    """A path of that process, as this one must spell it."""
    own = b"/proc/%d/" % pid
    start = own + (b"cwd" if folder == _AT_FDCWD else b"fd/%d" % folder)
    return os.path.join(start, path.replace(b"/proc/self/", own, 1))


def _read(pid: int, address: int, size: int) -> bytes:
    _require(address <= sys.maxsize, errno.EFAULT)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _field(path: str, label: bytes) -> bytes:
    with open(path, "rb") as file:
        return next(line for line in file if line.startswith(label)).removeprefix(label)


def _require(is_allowed: bool, error: int) -> None:
    if not is_allowed:
        raise OSError(error, os.strerror(error))
