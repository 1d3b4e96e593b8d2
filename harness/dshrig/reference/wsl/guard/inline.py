"""Code that a command hands to Python, Node, Perl or Ruby. It is searched, and not followed as bash is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dshrig.reference.wsl.guard.escapes import quote, unescape
from dshrig.reference.wsl.guard.limits import Refused, tree_delete
from dshrig.reference.wsl.guard.options import read_options
from dshrig.reference.wsl.guard.syntax import UNKNOWN

if TYPE_CHECKING:
    from dshrig.reference.wsl.guard.programs import Program
    from dshrig.reference.wsl.guard.shell import Shell


def _between(*quotes: str) -> str:
    """One that is not closed runs to the end, so that no text is searched twice."""
    return "|".join(rf"{mark}(?:(?!{mark})[^\\]|\\.)*+(?:{mark}|\\?\Z)" for mark in quotes)


_STRINGS = _between("'", '"', "`")
_HASH_COMMENT = r"(?<![$\\])#[^\n]*+"
# A pattern, as in `s/rmtree/x/` and `=~ /a'b/`, is data too.
_SLASHED = r"/(?:[^/\\\n]|\\.){1,200}+/"
_PATTERN = (
    rf"\b(?:s|tr|y){_SLASHED}(?:[^/\\\n]|\\.){{0,200}}+/|(?:(?<=[(,=~!])|\b(?:m|if|unless))\s?{_SLASHED}"
)
# What a string has become in the code that is searched: its number.
_STRING = re.compile(r"\0(\d+)\0")
_ITEM = r"\s*+(?:[a-z]{0,2}\0\d+\0|[\w$.]++)"
_ARGUMENTS = rf"\s*+\(?((?:[\s\[(]*+{_ITEM}[\s\])]*+[,+.]){{0,32}}(?:[\s\[]*+{_ITEM})?)"
_ASSIGNED = re.compile(rf"(?<![\w$])([\w$]++)\s*+=(?=[\s\[a-z]{{0,4}}\0){_ARGUMENTS}")
# The name of a module is code though it is in quotes, and so is the key "recursive".
_IMPORTS = re.compile(r"\b(?:require|import|from)[ (]{1,2}\Z")
_INTERPOLATION = re.compile(r"[$#]?\{[^{}]*+\}|%s")
# A call with its arguments, of which one may be a call again.
_CALL = r"\((?:[^()]|\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)){0,400}?"


@dataclass(frozen=True)
class _Language:
    name: str
    # As `read_options` takes them.
    code_options: str
    other_valued: str
    strings: str
    ignored: str
    # The code deletes a tree if it has every pattern of one of these.
    deletes: tuple[tuple[str, ...], ...]
    starts_program: str
    runs_backticks: bool = False

    def __call__(self, shell: "Shell", arguments: list[str], stdin: str) -> str:
        read = read_options(arguments, f"{self.code_options} {self.other_valued}")
        if self.name == "Python" and next((name for name, _ in read.options if name in "cm"), "") == "m":
            return UNKNOWN
        if scripts := read.values(self.code_options):
            code = "\n".join(scripts)
        else:
            path, *rest = read.operands or ["-"]
            if package := re.search(r"node_modules/(?:\.bin/)?([\w-]+)", path):
                shell.run_wrapped([package[1], *rest], stdin)
            code = shell.read_file(path, stdin)
        if code != UNKNOWN:
            self._search(shell, code)
        return UNKNOWN

    def _search(self, shell: "Shell", code: str) -> None:
        shell.budget.spend(len(code))
        strings: list[str] = []

        def set_aside(found: re.Match[str]) -> str:
            if not found[1]:
                return " "
            strings.append(unescape(found[1].strip(found[1][0])))
            if strings[-1] == "recursive" or _IMPORTS.search(code, max(found.start() - 10, 0), found.start()):
                return " " + strings[-1].replace("\0", "") + " "
            return " system " * (self.runs_backticks and found[1][0] == "`") + f"\0{len(strings) - 1}\0"

        code = code.replace("\0", "")
        bare = re.sub(f"({self.strings})|{self.ignored}", set_aside, code, flags=re.DOTALL)
        if any(all(re.search(pattern, bare) for pattern in patterns) for patterns in self.deletes):
            raise tree_delete(f"in inline {self.name}")
        for script in self._commands(bare, strings):
            if reason := shell.reason_against(script):
                raise Refused(reason)

    def _commands(self, bare: str, strings: list[str]) -> Iterator[str]:
        """One string is a line for a shell. Several are the words of a command."""
        assigned = dict(_ASSIGNED.findall(bare))
        for call in re.finditer(rf"\b(?:{self.starts_program})\b(?:\(shlex\.split)?{_ARGUMENTS}", bare):
            given = assigned.get(call[1].partition(",")[0].strip(" )")) or call[1]
            words = [
                _INTERPOLATION.sub(UNKNOWN, "".join(strings[int(n)] for n in _STRING.findall(item)))
                or UNKNOWN
                for item in given.split(",")
            ]
            if words[0] != UNKNOWN:
                yield f"{words[0]} {' '.join(map(quote, words[1:]))}"


_PYTHON = _Language(
    "Python",
    "c",
    "m W X",
    _between("'''", '"""', "'", '"'),
    _HASH_COMMENT,
    (
        (r"\b(?:rmtree|remove_tree)\b(?:\s*[(,]|\s+as\b)",),
        (r"\b(?:walk|rglob)\(|recursive\s*=\s*True", r"\bos\.remove\b|\bunlink\b"),
    ),
    # Many other objects have a `run` or a `call`.
    r"system|[pP]open|check_call|check_output|get(?:status)?output"
    r"|(?:(?<!\w\.)|(?<=subprocess\.)|(?<=\bsp\.))(?:run|call)",
)
_NODE = _Language(
    "JavaScript",
    "e eval p print",
    "r require import input-type loader C conditions",
    _STRINGS,
    rf"//[^\n]*+|/\*.*?(?:\*/|\Z)|{_PATTERN}",
    (
        (rf"\b(?:rm|rmdir|remove)(?:Sync)?\s*{_CALL}\brecursive\b(?!\s*:\s*(?:false|0|!1))",),
        (r"(?<![\w.])rimraf(?:Sync)?\b(?![/:])",),
        (r"\bfs-extra\b", r"\b(?:remove|emptyDir)(?:Sync)?\s*\("),
    ),
    # The `exec` of a pattern only matches.
    r"(?<! \.)exec|execSync|execFile|execFileSync|spawn|spawnSync",
)
_PERL = _Language(
    "Perl",
    "e E",
    "I M? m? i? F? x? d? C?",
    _STRINGS,
    f"{_HASH_COMMENT}|{_PATTERN}",
    ((r"\b(?:rmtree|remove_tree|pathrmdir|pathempty)\b",), (r"\b(?:find|finddepth)\s*[({]", r"\bunlink\b")),
    "system|exec",
    runs_backticks=True,
)
_RUBY = _Language(
    "Ruby",
    "e",
    "r I C E i? F? x? W?",
    _STRINGS,
    f"{_HASH_COMMENT}|{_PATTERN}",
    ((r"\b(?:rm_rf?|rmtree|remove_dir|remove_entry(?:_secure)?)\b(?![^;\n]{0,200}\bnoop:\s*true)",),),
    "system|exec|spawn|popen",
    runs_backticks=True,
)


def _node(shell: "Shell", arguments: list[str], stdin: str) -> str:
    """`-pe` and `-p -e` are one option, and so is the subcommand of `deno eval`."""
    given = ["-e" if word in ("-pe", "eval") else word for word in arguments]
    if "-e" in given or "--eval" in given:
        given = [word for word in given if word not in ("-p", "--print")]
    return _NODE(shell, given, stdin)


INTERPRETERS: dict[str, "Program"] = {
    **dict.fromkeys(("python", "pythonw", "py", "pypy"), _PYTHON),
    **dict.fromkeys(("node", "nodejs", "bun", "deno", "tsx"), _node),
    "perl": _PERL,
    "ruby": _RUBY,
}
