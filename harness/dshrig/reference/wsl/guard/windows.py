"""Lines for cmd.exe and PowerShell, where letter case does not count. Other programs go back to the guard."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from dshrig.reference.wsl.guard.limits import tree_delete
from dshrig.reference.wsl.guard.syntax import UNKNOWN

if TYPE_CHECKING:
    from dshrig.reference.wsl.guard.shell import Shell

_CMD_SWITCH = re.compile(r"(?:/{1,2}[a-z](?::\w+)?)*?/{1,2}[ckr]", re.IGNORECASE)
_CMD_TOKEN = re.compile(r'(?P<end>[&|()\n])|(?:\^.|"[^"\n]*+"?|[^\s&|()"^])++')
_CMD_QUOTING = re.compile(r'\^(.)|"')
_CMD_REMOVERS = ("rd", "rmdir", "del", "erase")
# What may stand before a command.
_CMD_LEAD = re.compile(
    r"@|(?:call|else|do|start(?: (?:/\S+|(?= )))*+|for .*? do"
    r"|if (?:/i )?(?:not )?(?:(?:exist|defined|errorlevel) \S+"
    r"|\S+?(?: ?== ?| (?:equ|neq|lss|leq|gtr|geq) )\S+)) ",
    re.IGNORECASE,
)
_POWERSHELL_TOKEN = re.compile(
    r"<#.*?(?:#>|\Z)|#[^\n]*+|(?P<end>&&|\|\||[;|{}\n])|(?P<bracket>[()])|(?<!\S)=(?!\S)"
    r"""|(?:`.|'[^']*+'?|"(?:[^"`]|`.)*+"?|[^\s;|{}()'"`])++""",
    re.DOTALL,
)
_POWERSHELL_QUOTING = re.compile(r"""`(.)|'([^']*+)'?|"((?:[^"`]|`.)*+)"?""", re.DOTALL)
_POWERSHELL_REMOVERS = ("remove-item", "ri", "rm", *_CMD_REMOVERS)
_POWERSHELL_LISTERS = ("get-childitem", "gci", "ls", "dir")
_POWERSHELL_VALUED = (
    "executionpolicy",
    "ep",
    "windowstyle",
    "workingdirectory",
    "wd",
    "version",
    "inputformat",
    "outputformat",
)
_OPTION_OF_START = re.compile(r"-(?:filepath|argumentlist|args|wait|nonewwindow|passthru)", re.IGNORECASE)
_DOTNET_DELETE = re.compile(r"(?:::|\.)delete\((?:[^()]|\([^()]{0,200}\)){0,400}?\$true\s*\)", re.IGNORECASE)


def _cmd(shell: "Shell", arguments: list[str], stdin: str) -> str:
    script = stdin
    for index, argument in enumerate(arguments):
        if switch := _CMD_SWITCH.match(argument):
            first, *rest = [*filter(None, [argument[switch.end() :]]), *arguments[index + 1 :]] or [""]
            # The launcher quotes a word with a space, and cmd.exe takes the quotes off the first.
            script = " ".join([first, *(f'"{word}"' if " " in word or not word else word for word in rest)])
            break
    shell.budget.spend(len(script))
    for words in _cmd_commands(script):
        name, *attached = words[0].lower().split("/")
        switches = [
            *attached,
            *(part for word in words[1:] if word[:1] == "/" for part in word.lower().split("/")),
        ]
        if name in _CMD_REMOVERS and "s" in switches and "?" not in switches:
            raise tree_delete(f"{name} /s")
        _start(shell, words)
    return UNKNOWN


def _cmd_commands(script: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in _CMD_TOKEN.finditer(script + "\n"):
        if not token["end"]:
            # A space inside a word must not look like the end of one.
            words.append(_CMD_QUOTING.sub(r"\1", token[0]).replace(" ", "\0"))
            continue
        line, words, at = " ".join(words), [], 0
        while lead := _CMD_LEAD.match(line, at):
            at = lead.end()
        if command := [word.replace("\0", " ") for word in line[at:].split()]:
            yield command


def _powershell(shell: "Shell", arguments: list[str], stdin: str) -> str:
    rest = iter(arguments)
    script = stdin
    for argument in rest:
        option = argument.lstrip("-/").lower()
        if not argument.startswith(("-", "/")):
            script = shell.read_file(argument, "") if option.endswith(".ps1") else " ".join([argument, *rest])
        elif option and "command".startswith(option):
            script = stdin if (given := " ".join(rest)) == "-" else given
        elif option and "file".startswith(option):
            script = shell.read_file(next(rest, ""), stdin)
        elif option and ("encodedcommand".startswith(option) or option == "ec"):
            with suppress(ValueError):
                script = base64.b64decode(next(rest, "")).decode("utf-16-le")
        else:
            if option and any(name.startswith(option) for name in _POWERSHELL_VALUED):
                next(rest, "")
            continue
        break
    _run_powershell(shell, script)
    return UNKNOWN


def _run_powershell(shell: "Shell", script: str) -> None:
    shell.budget.spend(len(script))
    if _DOTNET_DELETE.search(_POWERSHELL_QUOTING.sub("''", script)):
        raise tree_delete("Delete(..., $true) in PowerShell")
    lists_tree = False
    for words, goes_on in _powershell_commands(script):
        name = words[0].lower().rpartition("\\")[2] if words else ""
        if name in _POWERSHELL_LISTERS:
            lists_tree = _has_switch(words, "recurse", 1)
        elif name in ("iex", "invoke-expression"):
            with shell.budget:
                _run_powershell(shell, " ".join(word for word in words[1:] if word.lower() != "-command"))
        elif name in _POWERSHELL_REMOVERS and _has_switch(words, "whatif", 2):
            pass
        elif name in _POWERSHELL_REMOVERS and (lists_tree or _has_switch(words, "recurse", 1)):
            raise tree_delete("Remove-Item -Recurse")
        elif name in ("start-process", "saps", "start"):
            given = " ".join(word for word in words[1:] if not _OPTION_OF_START.fullmatch(word))
            _start(shell, given.replace(",", " ").split() or [""])
        elif name == "rm":
            # Outside Windows this is the real one. `-Force` has an r too.
            _start(shell, [word for word in words if re.fullmatch(r"(?i)-[dfirv]+|[^-].*|--.*", word)])
        elif words:
            _start(shell, words)
        lists_tree &= goes_on


def _powershell_commands(script: str) -> Iterator[tuple[list[str], bool]]:
    """Each with whether its pipeline goes on. One in brackets comes before the command around it."""
    unfinished: list[list[str]] = [[]]
    for token in _POWERSHELL_TOKEN.finditer(script):
        if token[0] == "(":
            unfinished.append([])
        elif token[0] == ")" and len(unfinished) > 1:
            yield unfinished.pop(), True
            unfinished[-1] += [UNKNOWN] * bool(unfinished[-1])
        elif token["end"] or token[0] == "=":
            yield unfinished[-1], token[0] in "|{}"
            unfinished[-1] = []
        elif not token[0].startswith(("#", "<#")) and (unfinished[-1] or token[0] not in "&."):
            # A string where a command would start is only printed, unless `&` calls it.
            is_printed = (
                token[0][0] in "'\""
                and not unfinished[-1]
                and "&" not in script[max(token.start() - 2, 0) : token.start()]
            )
            unfinished[-1].append("''" if is_printed else _POWERSHELL_QUOTING.sub(r"\1\2\3", token[0]))
    yield from ((words, False) for words in reversed(unfinished))


def _has_switch(words: list[str], name: str, shortest: int) -> bool:
    """PowerShell takes any prefix that is not ambiguous."""
    switches = (word[1:].lower().partition(":") for word in words[1:] if word.startswith("-"))
    return any(
        len(given) >= shortest and name.startswith(given) and value not in ("$false", "0")
        for given, _, value in switches
    )


def _start(shell: "Shell", words: list[str]) -> None:
    shell.run_wrapped([words[0].lower().replace("\\", "/"), *words[1:]], "")


WINDOWS_SHELLS = {"cmd": _cmd, "powershell": _powershell, "pwsh": _powershell}
