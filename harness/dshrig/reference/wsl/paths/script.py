"""Read a command as bash does, except inside a Windows path, where a backslash is a separator.

No bash parser can do this: `ls "C:\\dir\\"` and `ls C:\\Program Files (x86)` are not bash until translated.
"""

import re
from dataclasses import dataclass, field

from dshrig.reference.wsl.paths.roles import Role, SimpleCommand
from dshrig.reference.wsl.paths.roots import ROOT, STAND_INS, Distribution, UntranslatablePath
from dshrig.reference.wsl.paths.unquoted import end_of_punctuation, end_of_spaced_name
from dshrig.reference.wsl.paths.words import ANSI_QUOTE, Word

MAX_CHARACTERS = 4 * 1024 * 1024
MAX_NESTED_SHELLS = 16

_ROOT = re.compile(ROOT)
_TOKEN = re.compile(
    rf"(?P<root>{ROOT})|(?P<plain>(?:\w(?!:[\\/])|[.-])++|[ \t]++)|(?P<other>.)",
    re.DOTALL,
)
_PAIRS = re.compile(r"(?:\\\\)+")
# Names that Windows and Office give to their own files. Any other dollar starts an expansion.
_DOLLAR_NAME = re.compile(r"(?<=~)\$\w|\$(?:recycle\.bin|windows\.~|winreagent|sysreset|getcurrent)", re.I)
_EXPANSION = re.compile(r"""\$\{(?!\w++:?[-=+])[^{}"'`$]*+\}""")
_HERE_DOCUMENT = re.compile(r"""<<(-?)[ \t]*+((?:'[^'\n]*+'|"[^"\n]*+"|[^\s;&|<>()'"])++)""")
_REDIRECTION = re.compile(r"&>>?|<<<|[<>][>&|]?")
_QUOTED_SCRIPT = re.compile(r"""(?:'[^']*+'|"(?:[^"\\]|\\.)*+")(?![^\s;&|)<>`])""", re.DOTALL)
_CLOSING_QUOTE = re.compile(r'"(?![^\s;&|)<>`])')
_LINE = re.compile(r"[^\n]*")


def translate_command(command: str, *, distro: str | None = None, mount_root: str = "/mnt") -> str:
    if len(command) > MAX_CHARACTERS:
        raise UntranslatablePath(
            f"The command has more than {MAX_CHARACTERS:,} characters, too many to translate. "
            "Put its data in a file."
        )
    return _translate(command, Distribution(distro, mount_root), 0)


def _translate(text: str, distribution: Distribution, depth: int) -> str:
    if not _ROOT.search(text):
        return text
    if depth > MAX_NESTED_SHELLS:
        raise UntranslatablePath(
            f"Shells are nested more than {MAX_NESTED_SHELLS} deep, too deep to translate. Use a script file."
        )
    return _Reader(text, distribution, depth).read()


@dataclass(slots=True)
class _Level:
    """The script itself, or what is inside one pair of brackets or backquotes."""

    closer: str = ""
    is_arithmetic: bool = False
    command: SimpleCommand = field(default_factory=SimpleCommand)
    word: Word | None = None


class _Reader:
    """Each step takes the position of a token and returns that of the next."""

    def __init__(self, text: str, distribution: Distribution, depth: int) -> None:
        self._text, self._distribution, self._depth = text, distribution, depth
        self._level = _Level()
        self._outer: list[_Level] = []
        self._here_documents: list[tuple[re.Match[str], SimpleCommand]] = []
        self._output: list[str] = []
        self._copied = 0

    def read(self) -> str:
        at = 0
        while token := _TOKEN.match(self._text, at):
            word = self._level.word
            if token["root"]:
                at = self._root(token)
            elif word and word.in_path and (end := self._in_path(word, at)) > at:
                at = end
            elif word and word.quote:
                at = self._quoted(word, at) if token["other"] else token.end()
            elif token[0][0] in " \t":
                self._end_word(at)
                at = token.end()
            elif token["plain"]:
                self._word(at)
                at = token.end()
            else:
                at = self._unquoted(at)
        return "".join((*self._output, self._text[self._copied :]))

    def _replace(self, start: int, end: int, replacement: str) -> int:
        self._output += self._text[self._copied : start], replacement
        self._copied = end
        return end

    def _word(self, at: int) -> Word:
        self._level.word = self._level.word or Word(start=at, lead=at)
        return self._level.word

    def _end_word(self, at: int) -> None:
        if word := self._level.word:
            # Only the start of a word tells anything, and copying all of it at each level is quadratic.
            self._level.command.add(self._text[word.start : min(at, word.start + 100)])
            self._level.word = None

    def _root(self, root: re.Match[str]) -> int:
        at, end = root.span()
        word = self._word(at)
        if not word.starts_path(root, self._level.command.role):
            if word.in_path and self._text[at] == "\\":
                return self._backslash(word, at)
            return end
        word.in_path, word.in_drive = True, bool(root["drive"])
        word.is_escaped = self._text.startswith(("/", "\\\\"), end)
        folder = word.literal(self._distribution.folder_of(root))
        return self._replace(at, end, folder or ("" if self._text.startswith(("/", "\\"), end) else "/"))

    def _in_path(self, word: Word, at: int) -> int:
        text, character = self._text, self._text[at]
        if character == "\\":
            return self._backslash(word, at)
        if character == "$" and word.quote != "'" and _DOLLAR_NAME.match(text, at):
            return self._replace(at, at + 1, word.literal("$"))
        if not word.in_drive and ord(character) in STAND_INS:
            return self._replace(at, at + 1, word.literal(STAND_INS[ord(character)]))
        if character == "\n" or (character == ":" and (word.in_drive or _ROOT.match(text, at + 1))):
            word.in_path, word.lead = False, at
        elif not word.quote and character in " (&'":
            return self._join(word, at)
        return at

    def _join(self, word: Word, at: int) -> int:
        if self._text[at] in " \\":
            end = end_of_spaced_name(self._text, at, self._level.command)
        else:
            end = end_of_punctuation(self._text, at)
        if end == at:
            return at
        return self._replace(at, end, word.literal(self._text[at:end].replace("\\", "")))

    def _backslash(self, word: Word, at: int) -> int:
        text, following = self._text, self._text[at + 1 : at + 2]
        if word.quote == ANSI_QUOTE:
            return self._replace(at, at + 2, "/") if following == "\\" else at + 2
        if (
            self._level.command.role is Role.MESSAGE
            and word.quote
            and text.startswith("n" + word.quote, at + 1)
        ):
            return at + 2
        # No name on a drive ends in a space, so in `"C:\a is \"b\""` the path is over.
        if word.quote and word.in_drive and text[at - 1] == " ":
            word.in_path = False
            return at + (1 if word.quote == "'" else 2)
        escapable = {"": " \n()&;'\"$`[]!#", '"': '$`"\n', "'": ""}[word.quote]
        closes_word = word.quote == '"' and _CLOSING_QUOTE.match(text, at + 1)
        if word.is_escaped and following and following in escapable and not closes_word:
            return at + 2
        if not word.quote and following == " " and (end := self._join(word, at)) > at:
            return end
        if doubled := _PAIRS.match(text, at):
            return self._replace(at, doubled.end(), "/")
        word.is_escaped = False
        return self._replace(at, at + 1, "" if following == "/" else "/")

    def _quoted(self, word: Word, at: int) -> int:
        character = self._text[at]
        if character == word.quote[-1]:
            word.quote = ""
        elif word.quote == "'" and word.lead is None and not word.in_path:
            closing = self._text.find("'", at)
            return closing if closing >= 0 else len(self._text)
        elif character == "\\" and word.quote != "'":
            return at + 2
        elif character in "$`" and word.quote == '"':
            return self._expansion(at)
        return at + 1

    def _expansion(self, at: int) -> int:
        if self._text[at] == "`":
            return self._open("`", at + 1)
        if self._text.startswith("$(", at):
            return self._open(")", at + 2)
        expansion = _EXPANSION.match(self._text, at)
        return expansion.end() if expansion else at + 1

    def _open(self, closer: str, at: int) -> int:
        is_arithmetic = self._level.is_arithmetic or self._text.startswith("((", at - 1)
        if self._level.word:
            self._level.word.lead = None
        self._outer.append(self._level)
        self._level = _Level(closer, is_arithmetic)
        return at

    def _unquoted(self, at: int) -> int:
        text, level, character = self._text, self._level, self._text[at]
        if character == level.closer:
            self._level = self._outer.pop()
            return at + 1
        if character in ";&|<>()\n":
            return self._operator(at)
        if text.startswith("\\\n", at):
            return at + 2
        if not level.word:
            if character == "#" and (comment := _LINE.match(text, at)):
                return comment.end()
            if level.command.role is Role.SCRIPT and (end := self._quoted_script(at)) > at:
                return end
        word = self._word(at)
        if character in "'\"" or text.startswith(ANSI_QUOTE, at):
            word.quote = ANSI_QUOTE if character == "$" else character
            return at + len(word.quote)
        if character in "$`":
            return self._expansion(at)
        return at + (2 if character == "\\" else 1)

    def _operator(self, at: int) -> int:
        text, level = self._text, self._level
        if level.word and text[at] in "<>" and at - level.word.start == 1 and text[at - 1].isdigit():
            level.word = None
        self._end_word(at)
        if text[at] == "(":
            level.command.awaits_value = False
            return self._open(")", at + 1)
        if not level.is_arithmetic and (document := _HERE_DOCUMENT.match(text, at)):
            self._here_documents.append((document, level.command))
            return document.end()
        if redirection := _REDIRECTION.match(text, at):
            level.command.awaits_value = True
            return redirection.end()
        level.command = SimpleCommand()
        return self._skip_here_documents(at + 1) if text[at] == "\n" else at + 1

    def _quoted_script(self, at: int) -> int:
        script = _QUOTED_SCRIPT.match(self._text, at)
        # Inside a substitution, a double quote would not be the end.
        if not script or (script[0][0] == '"' and script[0].count("(") != script[0].count(")")):
            return at
        quote, inner = script[0][0], script[0][1:-1]
        written = r"'\''" if quote == "'" else r"\""
        translated = _translate(inner.replace(written, quote), self._distribution, self._depth + 1)
        self._word(at).lead = None
        return self._replace(at, script.end(), quote + translated.replace(quote, written) + quote)

    def _skip_here_documents(self, at: int) -> int:
        """They are data, unless a shell reads them."""
        text = self._text
        for opening, command in self._here_documents:
            delimiter, indent = re.sub(r"""['"\\]""", "", opening[2]), "\t" * len(opening[1])
            start = end = at
            while at < len(text) and (line := _LINE.match(text, at)):
                at = line.end() + 1
                if line[0].lstrip(indent).removesuffix("\r") == delimiter:
                    break
                end = line.end()
            if command.has_shell and end > start:
                self._replace(start, end, _translate(text[start:end], self._distribution, self._depth + 1))
        self._here_documents.clear()
        return at
