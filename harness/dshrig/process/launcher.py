"""Confine a program in Linux namespaces: `python -I -S launcher.py LIFELINE_FD REPORTS_FD`.

The orders arrive on the lifeline. With a PID namespace there are three processes: this one stays outside
and mirrors the program's exit, its child is pid 1, and its grandchild becomes the program.
Every trial pays for the imports, which is why pathlib, typing, signal and json are not among them.
"""

# ruff: noqa: PTH103, PTH110, PTH112, PTH120, PTH123, PTH208, PTH211, SIM105

import _signal  # type: ignore[import-not-found]
import ctypes
import marshal
import os
import select
import sys
import warnings  # noqa: F401  (os.execvpe imports it, by which time Python's own folder may be hidden)

assert sys.platform == "linux"

CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWUSER = 0x20000, 0x8000000, 0x10000000
CLONE_NEWPID, CLONE_NEWNET = 0x20000000, 0x40000000
NAMESPACES = {
    "network": CLONE_NEWNET,
    "processes": CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWNS,
    "files": CLONE_NEWNS,
}
MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REC, MS_PRIVATE = 0x2, 0x4, 0x8, 0x4000, 0x40000
SYS_OPEN_TREE, SYS_MOVE_MOUNT, SYS_MOUNT_SETATTR = 428, 429, 442
AT_FDCWD, AT_RECURSIVE, OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH, MOUNT_ATTR_RDONLY = -100, 0x8000, 1, 4, 1
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS = 1, 4, 24, 38
AF_INET, SOCK_DGRAM, SIOCSIFFLAGS, IFF_UP = 2, 2, 0x8914, 1
FORWARDED = (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP)
DEVICES = (b"/dev/null", b"/dev/zero", b"/dev/full", b"/dev/random", b"/dev/urandom", b"/dev/tty")
DEVICE_LINKS = {
    b"/dev/fd": b"/proc/self/fd",
    b"/dev/stdin": b"fd/0",
    b"/dev/stdout": b"fd/1",
    b"/dev/stderr": b"fd/2",
    b"/dev/ptmx": b"pts/ptmx",
}
KERNEL_SETTINGS = (b"/proc/sys", b"/proc/sysrq-trigger", b"/proc/irq", b"/proc/bus")
# What is written to a hidden folder lies in memory, of which it could otherwise take half.
HIDDEN_OPTIONS = b"mode=755,size=256m,nr_inodes=64k"

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None, about: bytes = b"") -> int:
    widened = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), os.fsdecode(about) or function)
    return result


def enter_namespaces(protections: frozenset[str]) -> None:
    uid, gid = os.geteuid(), os.getegid()
    flags = CLONE_NEWUSER
    for name in protections:
        flags |= NAMESPACES[name]
    call("unshare", flags)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
        with open(f"/proc/self/{name}", "wb", buffering=0) as file:
            file.write(text.encode("utf-8"))
    if flags & CLONE_NEWNS:
        call("mount", None, b"/", None, MS_REC | MS_PRIVATE, None)
    if flags & CLONE_NEWNET:
        handle = call("socket", AF_INET, SOCK_DGRAM, 0)
        call("ioctl", handle, SIOCSIFFLAGS, b"lo".ljust(16, b"\0") + bytes((ctypes.c_short * 12)(IFF_UP)))
        os.close(handle)


def clone_mount(path: bytes) -> int:
    return call("syscall", SYS_OPEN_TREE, AT_FDCWD, path, OPEN_TREE_CLONE | AT_RECURSIVE, about=path)


def attach_mount(clone: int, path: bytes) -> None:
    if not os.path.exists(path):
        os.makedirs(path if os.path.isdir(clone) else os.path.dirname(path), exist_ok=True)
        if not os.path.isdir(clone):
            os.mknod(path)
    call("syscall", SYS_MOVE_MOUNT, clone, b"", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH, about=path)
    os.close(clone)


def make_read_only(path: bytes) -> None:
    change = bytes((ctypes.c_uint64 * 4)(MOUNT_ATTR_RDONLY))
    call("syscall", SYS_MOUNT_SETATTR, AT_FDCWD, path, AT_RECURSIVE, change, len(change), about=path)


def mount_new(kind: bytes, path: bytes, flags: int, options: bytes | None) -> None:
    os.makedirs(path, exist_ok=True)
    call("mount", kind, path, kind, MS_NOSUID | flags, options, about=path)


def confine_files(mounts: list[tuple[bytes, str]], links: dict[bytes, bytes]) -> None:
    # A read-only mount does not stop writes to a disk or a terminal, so /dev holds only harmless devices.
    devices = [(device, "readable") for device in DEVICES if os.path.exists(device)]
    mounts = [(b"/dev", "hidden"), (b"/dev/shm", "hidden"), *devices, *mounts]
    # Cloned before anything is covered; a clone keeps the access that its source has at that moment.
    writable = {path: clone_mount(path) for path, kind in mounts if kind == "writable"}
    proc = clone_mount(b"/proc")
    make_read_only(b"/")
    clones = {path: clone_mount(path) for path, kind in mounts if kind == "readable" and path not in writable}
    clones |= writable
    for path, kind in mounts:
        if kind == "hidden":
            mount_new(b"tmpfs", path, MS_NODEV, HIDDEN_OPTIONS)
        elif path in clones:
            attach_mount(clones.pop(path), path)
    mount_new(b"devpts", b"/dev/pts", MS_NOEXEC, b"newinstance,ptmxmode=666")
    for link, target in (DEVICE_LINKS | links).items():
        if not os.path.lexists(link):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(target, link)
    # A nested user namespace is set up by writing to /proc.
    attach_mount(proc, b"/proc")
    if os.geteuid() == 0:
        # Root owns these, and so needs no capability to change them.
        for path in filter(os.path.exists, KERNEL_SETTINGS):
            attach_mount(clone_mount(path), path)
            make_read_only(path)


def drop_capabilities() -> None:
    """With an empty bounding set, exec leaves no capability, even to root."""
    with open("/proc/sys/kernel/cap_last_cap", "rb") as file:
        for capability in range(int(file.read()) + 1):
            call("prctl", PR_CAPBSET_DROP, capability, 0, 0, 0)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def close_all_but(descriptors: list[int], *kept: int) -> None:
    """A copy of the program's pipes held here would keep their other end from seeing them close."""
    for fd in descriptors:
        if fd not in kept:
            os.closerange(fd, fd + 1)


def forward_signals(pid: int) -> None:
    def forward(number: int, _: object) -> None:
        try:
            os.kill(pid, number)
        except ProcessLookupError:
            pass

    for number in FORWARDED:
        _signal.signal(number, forward)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, FORWARDED)


def supervise(init: int, lifeline: int, outcome: int, descriptors: list[int]) -> None:
    """When the program ends or the lifeline breaks, empty the namespace and exit as the program did."""
    close_all_but(descriptors, lifeline, outcome)
    forward_signals(init)
    events = select.poll()
    events.register(lifeline, select.POLLIN)
    events.register(outcome, select.POLLIN)
    events.poll()
    _signal.pthread_sigmask(_signal.SIG_BLOCK, FORWARDED)
    os.kill(init, _signal.SIGKILL)
    os.waitpid(init, 0)
    code = int(os.read(outcome, 16) or -_signal.SIGKILL)
    if code < 0:
        call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)
        libc.signal(-code, None)
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [-code])
        os.kill(os.getpid(), -code)
    os._exit(code)


def reap(program: int, outcome: int, descriptors: list[int]) -> None:
    """Be pid 1. It cannot die of the program's signal, so it passes the status on as a number."""
    close_all_but(descriptors, outcome)
    forward_signals(program)
    while True:
        pid, status = os.wait()
        if pid == program:
            os.write(outcome, b"%d" % os.waitstatus_to_exitcode(status))
            os._exit(0)


def main(lifeline: int, reports: int) -> None:
    os.set_inheritable(reports, False)
    os.set_inheritable(lifeline, False)
    with open(lifeline, "rb", closefd=False) as file:
        orders = marshal.load(file)
    own_pids = "processes" in orders["protections"]
    # Held until there is a program to forward them to.
    _signal.pthread_sigmask(_signal.SIG_BLOCK, FORWARDED)
    enter_namespaces(orders["protections"])
    if own_pids:
        outcome_reader, outcome_writer = os.pipe()
        # Listed now: once the child has mounted its /proc, this process is not in it.
        descriptors = [int(name) for name in os.listdir("/proc/self/fd")]
        if init := os.fork():
            supervise(init, lifeline, outcome_reader, descriptors)
        call("prctl", PR_SET_PDEATHSIG, _signal.SIGKILL, 0, 0, 0)
        # Out of the supervisor's process group, which the program could otherwise stop or kill.
        os.setsid()
        os.write(reports, b"init")
        mount_new(b"proc", b"/proc", MS_NODEV | MS_NOEXEC, None)
    if "files" in orders["protections"]:
        confine_files(orders["mounts"], orders["links"])
    # The inherited working folder would still lead to what the mounts cover.
    os.chdir(orders["cwd"])
    drop_capabilities()
    if own_pids:
        if program := os.fork():
            reap(program, outcome_writer, descriptors)
        os.setsid()
    for number in (_signal.SIGINT, _signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    os.write(reports, b"program")
    try:
        os.execvpe(orders["argv"][0], orders["argv"], orders["env"])
    except OSError as error:
        os.write(reports, b"errno %d" % (error.errno or 0))
        os._exit(127)


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), int(sys.argv[2]))
    except Exception as failure:
        os.write(int(sys.argv[2]), f"failed {failure}".encode(errors="replace"))
        os._exit(1)
