"""Programs whose effect the guard follows: they run a script, pass text on, or set a variable."""

import base64
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from dshrig.reference.wsl.guard import dangers, escapes, sed
from dshrig.reference.wsl.guard.expansion import DEFAULT_IFS
from dshrig.reference.wsl.guard.find import read_search
from dshrig.reference.wsl.guard.inline import INTERPRETERS
from dshrig.reference.wsl.guard.options import read_options
from dshrig.reference.wsl.guard.syntax import DECLARATIONS, EVERY_FILE, IN_FOLDER, MAKES_REFERENCES, UNKNOWN
from dshrig.reference.wsl.guard.variables import FOLDER, PREVIOUS_FOLDER, Value
from dshrig.reference.wsl.guard.windows import WINDOWS_SHELLS

if TYPE_CHECKING:
    from dshrig.reference.wsl.guard.shell import Shell

# From arguments and stdin, the output.
Program: TypeAlias = Callable[["Shell", list[str], str], str]

SHELLS = ("sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "rbash", "fish", "csh", "tcsh")


def _shell(shell: "Shell", arguments: list[str], stdin: str) -> str:
    flags, start = "", 0
    while start < len(arguments) and arguments[start].startswith(("-", "+")):
        option = arguments[start]
        start += 1
        if option in ("-", "--"):
            break
        if option.startswith("--"):
            start += option in ("--rcfile", "--init-file")
        else:
            flags += option if option[0] == "-" else ""
            start += option.lower().count("o")
    operands = arguments[start:]
    if "n" in flags:
        return ""
    if "c" in flags:
        script, operands = "".join(operands[:1]), operands[1:] or ["sh"]
    elif "s" in flags or not operands:
        script, stdin, operands = stdin, "", ["sh", *operands]
    else:
        script = shell.read_file(operands[0], stdin)
        stdin = "" if script is stdin else stdin
    with shell.child():
        shell.variables.set("0", [(operands[0],)])
        shell.variables.set("@", [tuple(operands[1:])])
        shell.variables.set("IFS", [(DEFAULT_IFS,)])
        return shell.run_script(script, stdin)


def _eval(shell: "Shell", arguments: list[str], stdin: str) -> str:
    return shell.run_script(" ".join(arguments[arguments[:1] == ["--"] :]), stdin)


def _source(shell: "Shell", arguments: list[str], stdin: str) -> str:
    return shell.run_script(shell.read_file("".join(read_options(arguments).operands[:1]), stdin), "")


def _trap(shell: "Shell", arguments: list[str], stdin: str) -> str:
    shell.traps += read_options(arguments).operands[:-1][:1]
    return ""


def _alias(shell: "Shell", arguments: list[str], stdin: str) -> str:
    shell.aliases.update(argument.partition("=")[::2] for argument in arguments if "=" in argument)
    return ""


def _declare(shell: "Shell", arguments: list[str], stdin: str) -> str:
    """Only what is an assignment after expansion, as in `export "a=b"`. The reader takes the plain ones."""
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if equals:
            shell.variables.set(name, [(value,)])
    return ""


def _declare_or_refer(shell: "Shell", arguments: list[str], stdin: str) -> str:
    read = read_options(arguments)
    if not read.values("n"):
        return _declare(shell, arguments, stdin)
    for name, _, target in (operand.partition("=") for operand in read.operands):
        shell.variables.refer(name, target)
    return ""


def _cd(shell: "Shell", arguments: list[str], stdin: str) -> str:
    target = "".join(read_options(arguments).operands[:1]) or "~"
    folders: list[Value] = [(dangers.located(target, folder),) for folder in shell.folders()]
    previous = shell.variables.get(PREVIOUS_FOLDER)
    shell.variables.set(PREVIOUS_FOLDER, shell.variables.get(FOLDER))
    shell.variables.set(FOLDER, previous if target == "-" else folders)
    return ""


def _in_folder(shell: "Shell", arguments: list[str], stdin: str) -> str:
    with shell.child():
        _cd(shell, ["--", *arguments[:1]], stdin)
        return shell.run_wrapped(arguments[1:], stdin)


def _set(shell: "Shell", arguments: list[str], stdin: str) -> str:
    if "--" in arguments:
        shell.variables.set("@", [tuple(arguments[arguments.index("--") + 1 :])])
    elif arguments and not arguments[0].startswith(("-", "+")):
        shell.variables.set("@", [tuple(arguments)])
    return ""


def _shift(shell: "Shell", arguments: list[str], stdin: str) -> str:
    count = int(arguments[0]) if arguments and re.fullmatch("[0-9]{1,6}", arguments[0]) else 1
    shell.budget.spend(sum(map(len, shell.variables.get("@"))))
    shell.variables.set("@", [value[count:] for value in shell.variables.get("@")])
    return ""


def _unset(shell: "Shell", arguments: list[str], stdin: str) -> str:
    read = read_options(arguments)
    for name in read.operands:
        if read.values("n"):
            shell.variables.refer(name, "")
        shell.variables.set(name, [()])
        shell.hidden_programs.discard(name)
    return ""


def _read(shell: "Shell", arguments: list[str], stdin: str) -> str:
    """Any line may be the one that is read."""
    read = read_options(arguments, "a d i n N p t u")
    names = read.operands or ["REPLY"]
    shell.budget.spend(len(stdin) * len(names))
    lines = stdin.splitlines() or [UNKNOWN]
    rows = [line.split(None, len(names) - 1) for line in lines]
    for index, name in enumerate(names):
        shell.variables.set(name, [(row[index] if index < len(row) else UNKNOWN,) for row in rows])
    for name in read.values("a"):
        shell.variables.set(name, [tuple(line.split()) for line in lines])
    return ""


def _mapfile(shell: "Shell", arguments: list[str], stdin: str) -> str:
    name, *_ = read_options(arguments, "d n O s u C c").operands or ["MAPFILE"]
    shell.budget.spend(len(stdin))
    shell.variables.set(name, [tuple(stdin.splitlines() or [UNKNOWN])])
    return ""


def _printf(shell: "Shell", arguments: list[str], stdin: str) -> str:
    if arguments[:1] == ["-v"] and arguments[1:]:
        shell.variables.set(arguments[1], [(escapes.printf(arguments[2:], shell.budget),)])
        return ""
    return escapes.printf(arguments, shell.budget)


def _cat(shell: "Shell", arguments: list[str], stdin: str) -> str:
    paths = read_options(arguments, anywhere=True).operands or ["-"]
    return "".join(shell.read_file(path, stdin) for path in paths)


def _sed(shell: "Shell", arguments: list[str], stdin: str) -> str:
    """Its output is a guess, so it is passed on only where it would be a danger as a script."""
    read = read_options(arguments, "e expression f file l i?", anywhere=True)
    scripts, paths = read.values("e expression"), read.operands
    if not read.values("e expression f file"):
        scripts, paths = paths[:1], paths[1:]
    edits = sed.edits_of("\n".join(scripts))
    texts = sed.guesses(edits, _cat(shell, ["--", *paths], stdin), shell.budget)
    output = next(filter(shell.reason_against, texts), UNKNOWN)
    if any("e" in edit.flags for edit in edits):
        return _shell(shell, [], output)
    return UNKNOWN if read.values("i in-place") else output


def _tee(shell: "Shell", arguments: list[str], stdin: str) -> str:
    read = read_options(arguments, anywhere=True)
    for path in read.operands:
        shell.write_file(path, stdin, appends=bool(read.values("a append")))
    return stdin


def _base64(shell: "Shell", arguments: list[str], stdin: str) -> str:
    if not read_options(arguments).values("d decode"):
        return UNKNOWN
    shell.budget.spend(len(stdin))
    try:
        return base64.b64decode(stdin).decode()
    except ValueError:
        return UNKNOWN


def _which(shell: "Shell", arguments: list[str], stdin: str) -> str:
    return "\n".join(read_options(arguments).operands)


def _some_lines(shell: "Shell", arguments: list[str], stdin: str) -> str:
    shell.budget.spend(len(stdin) // 64)
    return stdin.replace(EVERY_FILE, UNKNOWN) or UNKNOWN


def _find(shell: "Shell", arguments: list[str], stdin: str) -> str:
    search = read_search(arguments)
    outputs = [shell.run_wrapped(command, stdin) for command in search.commands]
    return "\n".join(outputs) if outputs else search.found


# These do nothing but print, so they need no following where nothing reads their output.
ONLY_PRINT = frozenset(
    ("echo", "cat", "base64", "sort", "uniq", "tac", "head", "tail", "grep", "which", "type")
)

PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(SHELLS, _shell),
    **dict.fromkeys(DECLARATIONS, _declare),
    **dict.fromkeys(MAKES_REFERENCES, _declare_or_refer),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("which", "type", "realpath", "readlink"), _which),
    **dict.fromkeys(("sort", "uniq", "tac"), lambda _, __, stdin: stdin or UNKNOWN),
    **dict.fromkeys(("head", "tail", "grep"), _some_lines),
    **INTERPRETERS,
    **WINDOWS_SHELLS,
    **dict.fromkeys(("at", "batch"), lambda shell, _, stdin: _shell(shell, [], stdin)),
    **dict.fromkeys(("cd", "pushd"), _cd),
    IN_FOLDER: _in_folder,
    "popd": lambda shell, _, stdin: _cd(shell, ["-"], stdin),
    "alias": _alias,
    "base64": _base64,
    "cat": _cat,
    "echo": lambda _, arguments, __: escapes.echo(arguments),
    "eval": _eval,
    "find": _find,
    "printf": _printf,
    "read": _read,
    "sed": _sed,
    "set": _set,
    "shift": _shift,
    "tee": _tee,
    "trap": _trap,
    "unset": _unset,
}
