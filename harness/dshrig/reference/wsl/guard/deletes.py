"""The programs that delete a tree, and the arguments with which they do. A dry run deletes nothing."""

import re
from collections.abc import Callable
from itertools import dropwhile, takewhile

from dshrig.reference.wsl.guard.find import read_search
from dshrig.reference.wsl.guard.options import read_options
from dshrig.reference.wsl.guard.syntax import EVERY_FILE, UNKNOWN

GIT_VALUED = "C c git-dir work-tree namespace config-env"
_RSYNC_VALUED = "e rsh f filter B T M exclude include rsync-path out-format suffix"
_OPTION_OF_RM = re.compile(r"-[dfiIrRv]+|--(?:force|recursive|verbose|no-preserve-root|one-file-system|)")
_NEEDS_NO_FORCE = re.compile(r"clean\.requireforce=(?:false|no|off|0|)", re.IGNORECASE)


def _rm(arguments: list[str]) -> str | None:
    is_option = True
    for argument in arguments:
        if EVERY_FILE in argument:
            return "rm of every file that find lists"
        if is_option and argument[:1] == "-":
            is_option = argument != "--"
            if _is_recursive(argument):
                return "rm -r"
    return None


def _is_recursive(option: str) -> bool:
    if option.startswith("--"):
        return len(option) > 2 and "--recursive".startswith(option.rstrip(UNKNOWN + "\r"))
    return "r" in option.lower()


def _unnamed(arguments: list[str]) -> str | None:
    """Only where the line reads as one of rm: its options alone, and then something to delete."""
    given = list(dropwhile(UNKNOWN.__eq__, arguments))
    options = list(takewhile(_OPTION_OF_RM.fullmatch, given))
    operands = given[len(options) :]
    is_rm = operands and ("--" in options or not any(word.startswith("-") for word in operands))
    if is_rm and {"r", "f"} <= {name[0] for name, _ in read_options([*map(str.lower, options)]).options}:
        return "-rf given to a program that only a run could name"
    return None


def _git(arguments: list[str]) -> str | None:
    if "clean" not in arguments and "rm" not in arguments:
        return None
    own = read_options(arguments, GIT_VALUED)
    verb, *rest = own.operands or [""]
    given = [name for name, _ in read_options(rest, "e exclude pathspec-from-file", anywhere=True).options]
    if "h" in given or "help" in given or _is_on("dry-run", "n", given):
        return None
    is_forced = _is_on("force", "f", given)
    if verb == "clean" and (is_forced or any(map(_NEEDS_NO_FORCE.fullmatch, own.values("c")))):
        return "git clean -f"
    # Without force, git removes only what a commit still holds.
    if verb == "rm" and is_forced and "r" in given and not _is_on("cached", "", given):
        return "git rm -rf"
    return None


def _is_on(option: str, letter: str, given: list[str]) -> bool:
    """git takes any prefix of a long option, and the last of it and its `--no-` form."""
    for name in reversed(given):
        if name == letter or (len(name) > 1 and option.startswith(name)):
            return True
        if len(name) > len("no-") and f"no-{option}".startswith(name):
            return False
    return False


def _rsync(arguments: list[str]) -> str | None:
    read = read_options(arguments, _RSYNC_VALUED, anywhere=True)
    deletes = any(name == "del" or name.startswith("delete") for name, _ in read.options)
    return "rsync --delete" if deletes and not read.values("n dry-run list-only help") else None


def _robocopy(arguments: list[str]) -> str | None:
    switches = {word[1:].lower() for word in arguments if word.startswith(("/", "-"))}
    return "robocopy /MIR" if switches & {"mir", "purge"} and "l" not in switches else None


def _remover(name: str, harmless: str) -> Callable[[list[str]], str | None]:
    """One that always takes the whole tree."""

    def deletes(arguments: list[str]) -> str | None:
        read = read_options(arguments, anywhere=True)
        return name if read.operands and not read.values(f"h help version {harmless}") else None

    return deletes


# From its arguments, how a program would delete a tree.
DELETES: dict[str, Callable[[list[str]], str | None]] = {
    "rm": _rm,
    "unlink": _rm,
    UNKNOWN: _unnamed,
    "find": lambda arguments: "find -delete" if read_search(arguments).deletes_tree else None,
    "git": _git,
    "git-clean": lambda arguments: _git(["clean", *arguments]),
    "git-rm": lambda arguments: _git(["rm", *arguments]),
    "rsync": _rsync,
    "robocopy": _robocopy,
    "rimraf": _remover("rimraf", ""),
    "premove": _remover("premove", ""),
    "del-cli": _remover("del-cli", "d dry-run"),
}
