"""Import the named packages as if on Windows, and print each module that fails, with the reason."""

import ctypes
import importlib
import importlib.util
import re
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import MagicMock

POSIX_MODULES = "fcntl grp posix pty pwd readline resource syslog termios tty"
POSIX_NAMES = {
    "os": "chown fchmod fork getegid geteuid getgid getpgid getuid killpg mkfifo nice pidfd_open pipe2 "
    "sched_getaffinity set_blocking setpgid setsid statvfs sysconf uname wait wait4 waitid "
    "O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK WNOHANG",
    "select": "epoll poll PIPE_BUF",
    "signal": "alarm pause pthread_sigmask setitimer SIGALRM SIGCHLD SIGCONT SIGHUP SIGKILL SIGPIPE "
    "SIGQUIT SIGSTOP SIGTSTP SIGUSR1 SIGUSR2 SIGWINCH",
    "socket": "AF_UNIX CMSG_SPACE SCM_RIGHTS SO_PASSCRED",
}
# A module for one kind of system says so in the way that mypy understands.
FOR_ONE_SYSTEM = re.compile(rb"^assert sys\.platform", re.MULTILINE)


def shared_modules(package):
    root = Path(importlib.util.find_spec(package).origin).parent
    for file in sorted(root.rglob("*.py")):
        if file.stem != "__main__" and not FOR_ONE_SYSTEM.search(file.read_bytes()):
            yield ".".join(file.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")


def pose_as_windows():
    sys.platform = "win32"
    sys.modules.update(dict.fromkeys(POSIX_MODULES.split()))
    sys.modules.update({name: MagicMock() for name in ("msvcrt", "winreg", "_winapi")})
    ctypes.WinDLL = ctypes.WINFUNCTYPE = MagicMock()
    importlib.import_module("signal").SIGBREAK = 21
    for module, names in POSIX_NAMES.items():
        for name in names.split():
            vars(importlib.import_module(module)).pop(name, None)


def main(packages):
    modules = [module for package in packages for module in shared_modules(package)]
    # Libraries are loaded first, for the system that this really is.
    for module in modules:
        with suppress(Exception):
            importlib.import_module(module)
    for module in [module for module in sys.modules if module.partition(".")[0] in packages]:
        del sys.modules[module]
    pose_as_windows()
    for module in modules:
        try:
            importlib.import_module(module)
        except Exception as error:
            print(module, ascii(error))


if __name__ == "__main__":
    main(sys.argv[1:])
