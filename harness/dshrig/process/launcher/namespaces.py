"""Give a program a network, a process table and a file system of its own."""

import ctypes
import os
import sys

assert sys.platform == "linux"

from dshrig.process.launcher.libc import call

CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWUSER = 0x20000, 0x8000000, 0x10000000
CLONE_NEWPID, CLONE_NEWNET = 0x20000000, 0x40000000
MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REC, MS_PRIVATE, MNT_DETACH = 0x2, 0x4, 0x8, 0x4000, 0x40000, 2
SYS_OPEN_TREE, SYS_MOVE_MOUNT, SYS_MOUNT_SETATTR = 428, 429, 442
SYS_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}
AT_FDCWD, AT_EMPTY_PATH, AT_RECURSIVE = -100, 0x1000, 0x8000
OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH, MOUNT_ATTR_RDONLY = 1, 4, 1
AF_INET, SOCK_DGRAM, SIOCSIFFLAGS, IFF_UP = 2, 2, 0x8914, 1
DEVICE_LINKS = {
    b"/dev/fd": b"/proc/self/fd",
    b"/dev/stdin": b"fd/0",
    b"/dev/stdout": b"fd/1",
    b"/dev/stderr": b"fd/2",
    b"/dev/ptmx": b"pts/ptmx",
}
KERNEL_SETTINGS = (b"/proc/sys", b"/proc/sysrq-trigger", b"/proc/irq", b"/proc/bus")
THROWAWAY_FOLDERS = (b"/tmp", b"/var/tmp", b"/dev/shm")
# What is written to one lies in memory, of which it could otherwise take half.
THROWAWAY_OPTIONS = b"mode=755,size=256m,nr_inodes=64k"
# Any folder will do to build the new root in: what is needed of it has been cloned by then.
NEW_ROOT = b"/dev"


def enter() -> None:
    """The PID namespace is for the children of this process."""
    uid, gid = os.geteuid(), os.getegid()
    call("unshare", CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWPID | CLONE_NEWNET)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
        with open(f"/proc/self/{name}", "wb", buffering=0) as file:
            file.write(text.encode("utf-8"))
    call("mount", None, b"/", None, MS_REC | MS_PRIVATE, None)
    handle = call("socket", AF_INET, SOCK_DGRAM, 0)
    call("ioctl", handle, SIOCSIFFLAGS, b"lo".ljust(16, b"\0") + bytes((ctypes.c_short * 12)(IFF_UP)))
    os.close(handle)


def show_only(readable: list[bytes], writable: list[bytes], links: dict[bytes, bytes]) -> None:
    """Change to a root that holds these paths, each at its own place, and nothing else."""
    clones = {path: _clone(path, read_only=True) for path in readable}
    clones |= {path: _clone(path, read_only=False) for path in writable}
    _mount(b"tmpfs", NEW_ROOT, MS_NODEV, b"mode=755")
    # The kernel grants a new /proc only while the old one is in sight.
    _mount(b"proc", NEW_ROOT + b"/proc", MS_NODEV | MS_NOEXEC, None)
    os.chdir(NEW_ROOT)
    call("syscall", SYS_PIVOT_ROOT.get(os.uname().machine, -1), b".", b".")
    call("umount2", b".", MNT_DETACH)
    os.chdir("/")
    for folder in THROWAWAY_FOLDERS:
        _mount(b"tmpfs", folder, MS_NODEV, THROWAWAY_OPTIONS)
    _mount(b"devpts", b"/dev/pts", MS_NOEXEC, b"newinstance,ptmxmode=666")
    for path in sorted(clones, key=len):
        _attach(clones[path], path)
    for link, target in (DEVICE_LINKS | links).items():
        if not os.path.lexists(link):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(target, link)
    if os.geteuid() == 0:
        # Root owns these, and so needs no capability to change them.
        for path in filter(os.path.exists, KERNEL_SETTINGS):
            _attach(_clone(path, read_only=True), path)
    _make_read_only(AT_FDCWD, b"/", 0)


def _clone(path: bytes, *, read_only: bool) -> int:
    clone = call("syscall", SYS_OPEN_TREE, AT_FDCWD, path, OPEN_TREE_CLONE | AT_RECURSIVE, about=path)
    if read_only:
        _make_read_only(clone, b"", AT_EMPTY_PATH | AT_RECURSIVE)
    return clone


def _attach(clone: int, path: bytes) -> None:
    if not os.path.exists(path):
        os.makedirs(path if os.path.isdir(clone) else os.path.dirname(path), exist_ok=True)
        if not os.path.isdir(clone):
            os.mknod(path)
    call("syscall", SYS_MOVE_MOUNT, clone, b"", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH, about=path)
    os.close(clone)


def _make_read_only(folder: int, path: bytes, flags: int) -> None:
    change = bytes((ctypes.c_uint64 * 4)(MOUNT_ATTR_RDONLY))
    call("syscall", SYS_MOUNT_SETATTR, folder, path, flags, change, len(change), about=path)


def _mount(kind: bytes, path: bytes, flags: int, options: bytes | None) -> None:
    os.makedirs(path, exist_ok=True)
    call("mount", kind, path, kind, MS_NOSUID | flags, options, about=path)
