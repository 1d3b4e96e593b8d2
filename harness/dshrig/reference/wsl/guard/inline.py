"""Code that a command hands to Python, Node, Perl or Ruby. It is searched, and not followed as bash is."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from dshrig.reference.wsl.guard.escapes import quote, unescape
from dshrig.reference.wsl.guard.limits import Budget, Refused, tree_delete
from dshrig.reference.wsl.guard.options import read_options
from dshrig.reference.wsl.guard.syntax import UNKNOWN

if TYPE_CHECKING:
    from dshrig.reference.wsl.guard.programs import Program
    from dshrig.reference.wsl.guard.shell import Shell


def _between(*quotes: str) -> str:
    """One that is not closed runs to the end, so that no text is searched twice."""
    return "|".join(rf"{mark}(?:(?!{mark})[^\\]|\\.)*+(?:{mark}|\\?\Z)" for mark in quotes)


def _up_to(mark: str) -> str:
    return rf"(?:[^{re.escape(mark)}\\\n]|\\.){{0,200}}+{re.escape(mark)}"


def _bracketed(opener: str, closer: str) -> str:
    """With one more level of the same brackets inside."""
    opener, closer = re.escape(opener), re.escape(closer)
    plain = rf"[^{opener}{closer}\\]|\\."
    return rf"{opener}(?:{plain}|{opener}(?:{plain}){{0,200}}+{closer}){{0,200}}+{closer}"


_STRINGS = _between("'", '"', "`")
_HASH_COMMENT = r"(?<![$\\])#[^\n]*+"
# A pattern, as in `=~ /a'b/`, is data too.
_PATTERN = rf"(?:(?<=[(,=~!])|\b(?:if|unless))\s?/(?!/){_up_to('/')}"
# In Perl and Ruby, an operator such as `q`, `m` or `%r` takes delimiters of the writer's choice.
_MARKS = "/|#!,:~@%"
_BRACKETED = "|".join(_bracketed(*pair) for pair in ("{}", "()", "[]", "<>"))
_DELIMITED = "(?:{})".format("|".join([_BRACKETED, *(re.escape(mark) + _up_to(mark) for mark in _MARKS)]))
_NO_NAME = r"(?<![\w$@%&>:-])"
# With the flag `e`, the replacement is code.
_UNLESS_EVALUATED = r"(?:{}(?![a-z]{{0,9}}e))?"
_SUBSTITUTION = "|".join(
    [
        f"(?:{_BRACKETED})" + _UNLESS_EVALUATED.format(rf"\s*+{_DELIMITED}"),
        *(re.escape(mark) + _up_to(mark) + _UNLESS_EVALUATED.format(_up_to(mark)) for mark in _MARKS),
    ]
)
# What a string has become in the code that is searched: its number.
_STRING = re.compile(r"\0(\d+)\0")
_ITEM = r"\s*+(?:[a-z]{0,2}\0\d+\0|[\w$.]++)"
_ARGUMENTS = rf"\s*+\(?((?:[\s\[(]*+{_ITEM}[\s\])]*+[,+.]){{0,32}}(?:[\s\[]*+{_ITEM})?)"
_ASSIGNED = re.compile(rf"(?<![\w$])([\w$]++)\s*+=(?=[\s\[a-z]{{0,4}}\0){_ARGUMENTS}")
# The name of a module is code though it is in quotes, and so is the key "recursive".
_IMPORTS = re.compile(r"\b(?:require|import|from)[ (]{1,2}\Z")
_NAME = re.compile(r"(?<![\w$.\0])[\w$]++(?!\0)")
_JOINED_LISTS = re.compile(r"\]\s*+\+\s*+\[")
_INTERPOLATION = re.compile(r"[$#]?\{([^{}]*+)\}|%s|(\$\w++)")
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
        in_backticks: list[str] = []

        def set_aside(found: re.Match[str]) -> str:
            if not (written := found[1]):
                return " "
            text = _inside(written)
            if self.runs_backticks and written.startswith(("`", "qx", "%x")):
                in_backticks.append(text)
                return " "
            if text == "recursive" or _IMPORTS.search(code, max(found.start() - 10, 0), found.start()):
                return " " + text.replace("\0", "") + " "
            strings.append(text)
            return f"\0{len(strings) - 1}\0"

        code = code.replace("\0", "")
        bare = re.sub(f"({self.strings})|{self.ignored}", set_aside, code, flags=re.DOTALL)
        if any(all(re.search(pattern, bare) for pattern in patterns) for patterns in self.deletes):
            raise tree_delete(f"in inline {self.name}")
        texts = _Texts(strings, dict(_ASSIGNED.findall(bare)), shell.budget)
        calls = re.findall(rf"\b(?:{self.starts_program})\b(?:\(shlex\.split)?{_ARGUMENTS}", bare)
        for script in chain(map(texts.command, calls), map(texts.filled, dict.fromkeys(in_backticks))):
            if script and (reason := shell.reason_against(script)):
                raise Refused(reason)


def _inside(string: str) -> str:
    if string[0] in "q%":
        return unescape(string.lstrip("%").lstrip("qQx")[1:-1])
    mark = string[:3] if string.startswith(("'''", '"""')) else string[0]
    return unescape(string.removeprefix(mark).removesuffix(mark))


@dataclass(frozen=True)
class _Texts:
    """The strings of some code, and the variables that it assigns them to."""

    strings: list[str]
    assigned: dict[str, str]
    budget: Budget

    def command(self, arguments: str) -> str:
        """One string is a line for a shell. Several are the words of a command."""
        given = _NAME.sub(lambda name: self._spent(self.assigned.get(name[0], name[0])), arguments)
        first, *rest = (
            self.filled(self._joined(item)) or UNKNOWN for item in _JOINED_LISTS.sub(",", given).split(",")
        )
        return "" if first == UNKNOWN else " ".join([first, *map(quote, rest)])

    def filled(self, text: str) -> str:
        return _INTERPOLATION.sub(self._value, text)

    def _value(self, place: re.Match[str]) -> str:
        """A `$name` that the code does not assign is the shell's."""
        value = self._spent(self.assigned.get(place[1] or place[2], ""))
        return " ".join(map(self._joined, value.split(","))) or place[2] or UNKNOWN

    def _joined(self, code: str) -> str:
        return "".join(self._spent(self.strings[int(number)]) for number in _STRING.findall(code))

    def _spent(self, text: str) -> str:
        self.budget.spend(len(text))
        return text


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
    f"{_STRINGS}|{_NO_NAME}q[qx]?{_DELIMITED}",
    f"{_HASH_COMMENT}|{_PATTERN}|{_NO_NAME}(?:(?:m|qr){_DELIMITED}|(?:s|tr|y)(?:{_SUBSTITUTION}))",
    ((r"\b(?:rmtree|remove_tree|pathrmdir|pathempty)\b",), (r"\b(?:find|finddepth)\s*[({]", r"\bunlink\b")),
    "system|exec",
    runs_backticks=True,
)
_RUBY = _Language(
    "Ruby",
    "e",
    "r I C E i? F? x? W?",
    f"{_STRINGS}|%[qQx]{_DELIMITED}",
    f"{_HASH_COMMENT}|{_PATTERN}|%r{_DELIMITED}",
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
