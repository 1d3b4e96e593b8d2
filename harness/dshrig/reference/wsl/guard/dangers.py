"""Which programs, with which arguments, are destructive."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache

from dshrig.reference.wsl.guard.deletes import DELETES
from dshrig.reference.wsl.guard.limits import Refused, tree_delete
from dshrig.reference.wsl.guard.options import read_options
from dshrig.reference.wsl.guard.syntax import UNKNOWN

FORK_BOMB = "fork bomb"
REDIRECT = "redirect onto a block device"

_POWER = ("shutdown", "poweroff", "reboot", "halt")
_DISK = ("mkswap", "wipefs", "fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted", "blkdiscard", "shred")
_MKFS = ("mkfs", "mke2fs", "mkdosfs", "mkntfs")
# `mkfs.sh` is somebody's script, and no file system.
_MKFS_OF_A_TYPE = re.compile(r"mkfs\.(?!(?:.*\.)?(?:sh|bash|py|[cm]?js|pl|rb)\Z)")
_NAMES = ("rm", "dd", "tee", "cp", "systemctl", "init", "telinit", *_POWER, *_DISK, *_MKFS)
_DANGEROUS = frozenset((*_NAMES, *DELETES))
_POWER_VERBS = ("poweroff", "reboot", "halt", "kexec", "soft-reboot")
_SYSTEMCTL_VALUED = (
    "H host M machine t type p property P s signal n lines o output state root job-mode kill-whom message "
    "when boot-loader-entry boot-loader-menu reboot-argument check-inhibitors"
)
_BLOCK_DEVICE = re.compile(
    rf"/dev/(?:sd|hd|nvme|mmcblk|vd|xvd|disk|md|dm-|mapper/|loop(?!-)|nbd|pmem|block/|{UNKNOWN})"
)
_MEMORY = ("/dev/mem", "/dev/kmem", "/dev/port")
_HARMLESS_DEVICE = re.compile(
    r"/dev/(?:null|zero|full|u?random|std(?:out|err)|tty\w*|(?:fd|shm|pts|tcp|udp)/.*)"
)
# Scripts keep programs in variables such as `$PYTHON` and `$GREP_BIN`. The last four take `-rf` too.
_NAMED_PROGRAM = re.compile(
    r"(?:g|gnu_?|bsd)?(rm|find|git|rsync|python|node|perl|ruby|tar|cp|grep|pytest)3?"
    r"(?:_?(?:bin|cmd|command|exe|path|prog))?"
)
_WINDOWS_PROGRAM = re.compile(r"([^\\]*)\.(?:exe|cmd|com)\Z", re.IGNORECASE)
_VERSIONED = re.compile(r"(python|pypy|perl|ruby)[\d.]+|([\w-]+)@.*")


def program_in_variable(variable: str) -> str:
    """What a variable of unknown value holds, going by its name."""
    return found[1] if (found := _NAMED_PROGRAM.fullmatch(variable.lower())) else UNKNOWN


def program_name(word: str) -> str:
    return _short_name(word) if len(word) < 100 else _name(word)


def _name(word: str) -> str:
    name = word.rpartition("/")[2].strip("\r\ufeff")
    # As in `${PREFIX}rm`, where the variable may be empty.
    if (bare := name.replace(UNKNOWN, "")) in _NAMES:
        return bare
    if "." in name and (windows := _WINDOWS_PROGRAM.match(name.rpartition("\\")[2])):
        name = windows[1].lower()
    if versioned := _VERSIONED.fullmatch(name):
        return versioned[1] or versioned[2]
    if len(name) < 40 and not {"*", "?", "["}.isdisjoint(name) and any(map(str.isalpha, name)):
        return next((each for each in _NAMES if fnmatchcase(each, name)), name)
    return name


_short_name = lru_cache(maxsize=1024)(_name)


def may_destroy(name: str) -> bool:
    return name in _DANGEROUS or name.startswith("mkfs.")


def is_block_device(path: str, folders: list[str]) -> bool:
    near = [folder for folder in folders if "dev" in folder or "dev" in path]
    return any(_BLOCK_DEVICE.match(located(path, folder)) for folder in near)


def located(path: str, folder: str) -> str:
    """A path that starts with an unknown value may well be absolute."""
    return normal_path(path if path.startswith((UNKNOWN, "~")) else posixpath.join(folder, path))


def normal_path(path: str) -> str:
    return posixpath.normpath("/" + path.lstrip("/") if path.startswith("//") else path)


def refuse_danger(name: str, arguments: list[str], folders: Callable[[], list[str]]) -> None:
    if name in DELETES:
        if how := DELETES[name](arguments):
            raise tree_delete(how)
    elif name in ("tee", "cp"):
        written = arguments if name == "tee" else arguments[-1:]
        if any(is_block_device(path, folders()) for path in written if not path.startswith("-")):
            raise Refused(f"{REDIRECT}: {name}")
    elif name in _POWER or _changes_power_state(name, arguments):
        raise Refused(f"power control: {name}")
    elif name in _DISK:
        raise Refused(f"disk tool: {name}")
    elif name in _MKFS or _MKFS_OF_A_TYPE.match(name):
        raise Refused("mkfs: formats a file system")
    elif name == "dd" and any(
        _is_device(each[3:], folders()) for each in arguments if each.startswith("of=")
    ):
        raise Refused("dd onto a block device")


def _is_device(path: str, folders: list[str]) -> bool:
    if (place := normal_path(path)).startswith("/dev/"):
        return not _HARMLESS_DEVICE.fullmatch(place)
    # A folder may be one that the script has only perhaps stayed in, so the name must be a device's too.
    return is_block_device(path, folders) or any(located(path, folder) in _MEMORY for folder in folders)


def _changes_power_state(name: str, arguments: list[str]) -> bool:
    if name in ("init", "telinit"):
        return "0" in arguments or "6" in arguments
    if name != "systemctl":
        return False
    verb, *units = read_options(arguments, _SYSTEMCTL_VALUED, anywhere=True).operands or [""]
    if verb in ("start", "restart", "isolate"):
        suffixed = [unit for unit in units if verb == "isolate" or unit.endswith(".target")]
        return any(unit.removesuffix(".target") in _POWER_VERBS for unit in suffixed)
    return verb in _POWER_VERBS
