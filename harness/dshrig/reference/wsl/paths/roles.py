"""What a word is to the program that gets it: `'C:\\Users'` is a file to ls, and a pattern to grep."""

import re
from dataclasses import dataclass
from enum import Enum, auto

_SHELLS = {"bash", "sh", "dash", "zsh", "ksh"}
_MATCHERS = {"grep", "egrep", "fgrep", "zgrep", "rg", "sed"}
_TWO_OPERANDS = {"cp", "mv", "ln", "install", "rsync", "scp", "diff", "cmp", "comm"}
_BEFORE_A_PROGRAM = {
    *("if", "then", "elif", "else", "while", "until", "do", "!", "{", "time"),
    *("sudo", "env", "command", "builtin", "exec", "nohup", "xargs", "git"),
}
_SCRIPT_OPTION = re.compile(r"-[a-z]{0,8}c[a-z]{0,8}")
_ESCAPES_OPTION = re.compile(r"-n?en?")
_PATTERN_OPTION = re.compile(r"-[A-Za-z]{0,8}e|--regexp|--expression")
_OPTION_WITH_VALUE = {
    "printf": re.compile("-v"),
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep"), re.compile("-[ABCmd]|--(?:in|ex)clude(?:-dir)?")),
    "rg": re.compile("-[ABCmgtT]|--glob|--type"),
}
_INSTEAD_OF_A_PATTERN = re.compile(r"-[ef]|-[A-Za-z]{0,8}[ef]\Z|--(?:regexp|expression|files?)(?:=|\Z)")


class Role(Enum):
    OPERAND = auto()
    MESSAGE = auto()
    FORMAT = auto()
    PATTERN = auto()
    SCRIPT = auto()


_AFTER_FIND_OPTION = {"-regex": Role.PATTERN, "-iregex": Role.PATTERN, "-printf": Role.FORMAT}


@dataclass(slots=True)
class SimpleCommand:
    program: str = ""
    # Wherever it stands, since `sudo -u me`, `timeout 5` and `find -exec` all start one.
    has_shell: bool = False
    # The next word belongs to a redirection or an option, and is none of the operands.
    awaits_value: bool = False
    _next: Role = Role.OPERAND
    _awaits_pattern: bool = False
    _has_operand: bool = False

    @property
    def takes_one_operand(self) -> bool:
        return self.program in ("cd", "pushd")

    @property
    def needs_two_more(self) -> bool:
        return self.program in _TWO_OPERANDS and not self._has_operand

    @property
    def role(self) -> Role:
        """Of the word that is being read."""
        return Role.OPERAND if self.awaits_value else self._next

    def add(self, word: str) -> None:
        name = word.rpartition("/")[2]
        if self.awaits_value:
            self.awaits_value = False
        elif self.has_shell and _SCRIPT_OPTION.fullmatch(word):
            self._next = Role.SCRIPT
        elif (option := _OPTION_WITH_VALUE.get(self.program)) and option.fullmatch(word):
            self.awaits_value = True
        elif self.program:
            self._has_operand |= not word.startswith("-")
            self._next = self._role_after_argument(word)
        elif name not in _BEFORE_A_PROGRAM and "=" not in word and not word.startswith("-"):
            self.program, self._awaits_pattern = name, name in _MATCHERS
            first = {"echo": Role.MESSAGE, "printf": Role.FORMAT, "tr": Role.FORMAT, "eval": Role.SCRIPT}
            self._next = Role.PATTERN if self._awaits_pattern else first.get(name, Role.OPERAND)
        self.has_shell |= name in _SHELLS

    def _role_after_argument(self, word: str) -> Role:
        if self.program == "echo":
            return Role.FORMAT if _ESCAPES_OPTION.fullmatch(word) else self._next
        if self.program == "tr" or (self.program, word) == ("printf", "--"):
            return Role.FORMAT
        if self.program == "find":
            return _AFTER_FIND_OPTION.get(word, Role.OPERAND)
        if self.program not in _MATCHERS:
            return Role.OPERAND
        if _INSTEAD_OF_A_PATTERN.match(word) or not word.startswith("-"):
            self._awaits_pattern = False
        return Role.PATTERN if self._awaits_pattern or _PATTERN_OPTION.fullmatch(word) else Role.OPERAND
