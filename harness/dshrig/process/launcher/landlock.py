"""Confine a program where there are no user namespaces: Landlock for files, seccomp for the rest."""

import errno
import os
import socket
import stat
import sys
import termios

from landlockpy import AccessFS, Ruleset, Scope
from seccompy import Action, ArgCmp, CmpOp, Filter, FilterFlag
from seccompy.notify import Listener

assert sys.platform == "linux"

from dshrig.process.launcher.broker import BROKERED

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
_ON_FILES = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_SOCKET_KIND, _INT = 0xF, 0xFFFFFFFF
_SOCKETS = (
    (socket.AF_UNIX, socket.SOCK_STREAM, 0),
    (socket.AF_UNIX, socket.SOCK_SEQPACKET, 0),
    *(
        (family, socket.SOCK_STREAM, protocol)
        for family in (socket.AF_INET, socket.AF_INET6)
        for protocol in (0, socket.IPPROTO_TCP)
    ),
    # Programs list the machine's interfaces through it.
    (socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE),
)
# Ways past the filter, or to what the user's other programs hold.
_ABSENT = ("io_uring_setup", "keyctl", "add_key", "request_key", "shmget", "shmat", "msgget", "semget")
# The argument that holds the flags. With MSG_FASTOPEN, sending also connects.
_SENDS = {"sendto": 3, "sendmsg": 2, "sendmmsg": 3}


def restrict(readable: list[bytes], writable: list[bytes]) -> Listener:
    """Confine this process and its descendants. The broker must answer the listener's requests."""
    # No port is allowed: the broker makes every TCP socket's bind and connect for it.
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for paths, wanted in (([*readable, b"/proc"], _READ), (writable, rules.handled_fs)):
            for path in paths:
                mode = os.stat(path).st_mode
                on_file = _ON_FILES if stat.S_ISCHR(mode) else wanted & _ON_FILES
                rules.allow_path(os.fsdecode(path), wanted if stat.S_ISDIR(mode) else on_file)
        rules.restrict()
    listener = _system_calls().load()
    assert listener
    return listener


def _system_calls() -> Filter:
    calls = Filter(default=Action.ALLOW, flags=FilterFlag.NEW_LISTENER)
    for family, kind, protocol in _SOCKETS:
        calls.allow("socket", args=[_is(0, family), _is(1, kind, _SOCKET_KIND), _is(2, protocol)])
    calls.errno("socket", errno.ENETUNREACH)
    calls.errno("socketpair", errno.EACCES, args=[_is(1, socket.SOCK_DGRAM, _SOCKET_KIND)])
    calls.errno("ioctl", errno.EACCES, args=[_is(1, termios.TIOCSTI)])
    for name, index in _SENDS.items():
        calls.errno(name, errno.EOPNOTSUPP, args=[_is(index, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN)])
    for name in _ABSENT:
        calls.errno(name, errno.ENOSYS)
    for number in BROKERED:
        calls.notify(number)
    return calls


def _is(index: int, value: int, mask: int = _INT) -> ArgCmp:
    return ArgCmp(index, CmpOp.MASKED_EQ, value, mask=mask)
