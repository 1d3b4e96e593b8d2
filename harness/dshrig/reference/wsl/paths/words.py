"""One word of a command, and the paths in it."""

import re
from dataclasses import dataclass

from dshrig.reference.wsl.paths.roles import Role

ANSI_QUOTE = "$'"
_KEY = r"[\w.+\[\]-]++(?::[A-Za-z]++)?="
# All that may stand in a word before a path, quotes aside.
_LEAD = re.compile(
    rf"(?:-Wl,[\w,-]*,|(?:{_KEY}(?:[\w./-]*+,)?)++)?[@{{]?"
    r"|-[ILo]"
    # The rest of a search path, or of a list that began with a Windows path.
    r"|(?:\w*PATH\+?=|(?=:))(?:[\w./~${}-]*+[:;])++"
    rf"|(?:{_KEY})?\$\{{\w++:?[-=+]"
)
# What, after a quoted letter and its colon, shows that this is no path.
_ECHOED_ESCAPE = re.compile(r"\\[nrt](?![\w.]|\\\w\w)|(?<=[abf-z]:)\\[nt]")
_CLOSING_NEWLINE = {quote: re.compile(rf"(?:\\[nt]%[^{quote}\\]*+)?\\n{quote}") for quote in "'\""}
# After a letter that is seldom a drive: the escapes of a format, of double quotes, and of a string in jq.
_ESCAPED_MARK = re.compile(
    r"""(?<=[abf-z]:)\\[nt](?:%|(?:[^'"]{0,200}\\n)?")"""
    # Just inside double quotes, an apostrophe is part of a name.
    r"""|(?<=[abf-z]:)(?<!"[a-z]:)\\[nt](?:[^'"]{0,200}\\n)?[']"""
    r"""|(?<="[abf-z]:)\\(?:\$[a-z{]\w*+(?!\.|\\\w\w)|"[\w$])"""
    r"""|(?<='"[a-z]:)\\\("""
)
_QUOTES = re.compile(r"""\$?'|\"""")
_SPECIAL = {"": re.compile(r"[^\w/.,:@%+=-]"), '"': re.compile(r'[$`"\\]'), ANSI_QUOTE: re.compile(r"['\\]")}


@dataclass(slots=True)
class Word:
    start: int
    # Where the text begins that decides whether a path may come next. None once that is ruled out.
    lead: int | None
    quote: str = ""
    in_path: bool = False
    in_drive: bool = False
    # A path written with / or \\ is bash already, so a backslash in it is an escape.
    is_escaped: bool = False

    def starts_path(self, root: re.Match[str], role: Role) -> bool:
        text, at = root.string, root.start()
        if self.in_path:
            return text[at - 1] in ",;=| " or text[at - 2 : at] in ("=@", ",'", ',"')
        if self.lead is None:
            return False
        lead, self.lead = _QUOTES.sub("", text[self.lead : at]), None
        if not _LEAD.fullmatch(lead):
            return False
        if not self.quote:
            return True
        if role in (Role.PATTERN, Role.FORMAT):
            return lead.startswith("--") and not lead.startswith(("--regexp=", "--expression="))
        if self.quote == ANSI_QUOTE and not text.startswith(("\\\\", "/"), root.end()):
            return False
        escape = _ECHOED_ESCAPE if role is Role.MESSAGE else _CLOSING_NEWLINE[self.quote[-1]]
        return not (root["drive"] and any(one.match(text, root.end()) for one in (escape, _ESCAPED_MARK)))

    def literal(self, text: str) -> str:
        """`text` as it has to be written here to mean itself."""
        if self.quote == "'":
            return text.replace("'", r"'\''")
        # A backslash before a line break would remove it.
        return _SPECIAL[self.quote].sub(lambda found: "'\n'" if found[0] == "\n" else "\\" + found[0], text)
