"""Keep credentials and the home folder out of every form of a report, and other folders out of its pages."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar, cast

import msgspec

from dshrig.base.home import home_pattern
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.reports.inert import without_colour
from dshrig.reports.matrix import Matrix
from dshrig.reports.model import Report
from dshrig.storage.cache import cache_dir

Data = TypeVar("Data")
Result = TypeVar("Result", bound=Report | Matrix)

MASK = "[redacted]"
_KINDS = ("kind", "missing")
_NAME = r"(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|private|secret|auth)[_-]?key|密码|密钥|令牌)"
_VALUE = r"[\w.~+/=%-]"
# What a word lacks: a digit, or length.
_OPAQUE = rf"(?={_VALUE}{{0,64}}\d|[A-Za-z]{{20}}){_VALUE}{{8,}}"
# Group 1 stays. Every look-ahead is bounded, so that a long line costs only its length.
_CREDENTIALS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(://)(?!git@|\$\{)[^/\s\"'`?#]{1,1024}(?=@[\w\[])",
        rf"(?i)([?&#](?:[\w-]{{0,32}}(?:{_NAME}|signature)|key|auth|sig)=)[\w.~+/=%!*:@-]+",
        rf"(?i)(\bBearer +){_OPAQUE}",
        rf"(?i)(\bAuthorization[\"']?[:=] *[\"'`]?(?:Basic|Bearer|Token) +){_VALUE}+",
        r"((?<![A-Za-z0-9-])sk-)(?=[\w-]{0,64}?(?:[A-Za-z0-9]{16}|\d[A-Za-z0-9]{7}|[A-Za-z0-9]{7}\d))[\w-]+",
        r"((?<![A-Za-z0-9])(?:gh[pousr]|npm|hf|[sr]k_live)_)[A-Za-z0-9]{20,}",
        r"(\b(?:github_pat_|glpat-|xox[abprs]-|AIza|pypi-AgE))[\w-]{20,}",
        r"(\b(?:AKIA|ASIA))[A-Z0-9]{16}\b",
        r"((?<![\w-]))eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
        r"(PRIVATE KEY-----)(?:\\n|\s)*[A-Za-z0-9+/]{16}(?:\\n|[\sA-Za-z0-9+/=])*",
        # One line of a key, as an excerpt cuts it out.
        r"(?m)^([ \t]{0,64})(?=.{0,63}[G-Zg-z])[A-Za-z0-9+/]{64}$",
    )
]
# Any literal given to one of these is a secret. Under the other names, a short one is as often a keyword.
_PASSWORD = r"(?:passw(?:or)?d|passphrase|pwd|secret|密码|(?<![a-z])pass|(?-i:(?<=[a-z])Pass))"
_GIVEN = (
    r"(?:\\?[\"'`]\]?)?\s{0,32}(?::\s?string\s?=|[:：]|[!=]?==?|\?\?=?|\|\|=?)"
    r"|:\s?\w{1,16}(?:\.\w{1,16}\([^()]{0,200}\)){0,8}\.default\(|\("
)
# What follows a quote that closes a text, and literals that only name a secret or its type.
_NO_SECRET = r"\s*\+\s|[,)];?(?:\s|$)|(?:(?-i:[A-Z]+(?:_[A-Z]+)+)|\$\{[^{}]{1,64}\}|string|undefined)\2"


def _literal_after(name: str, shortest: int) -> re.Pattern[str]:
    """To its closing quote or the end of the line, as a template may go on."""
    return re.compile(
        rf"((?:{name}(?:{_GIVEN})|(?<!-)--[\w-]{{0,32}}{name}(?: |[\"'],))\s{{0,64}}(\\?[\"'`]))"
        rf"(?!{_NO_SECRET})(?:(?!\2)(?:\\.|[^\\\n])){{{shortest},}}+",
        re.ASCII | re.IGNORECASE,
    )


_LITERALS = [_literal_after(_PASSWORD, 1), _literal_after(_NAME, 8)]
# After a name that says so, a bare value that is neither a word nor code.
_BARE = re.compile(
    rf"(?i)({_NAME}(?:=|: ?|： ?)|(?<!-)--[\w-]{{0,32}}{_NAME} )"
    rf"(?![A-Za-z_]{{1,32}}\d{{0,2}}[.(]){_OPAQUE}",
    re.ASCII,
)
_ALL = (*_LITERALS, *_CREDENTIALS, _BARE)
# The patterns that start with a name are the slowest by far, and few texts hold one of either kind.
_ANY_NAME = re.compile(rf"{_NAME}|pwd|pass")
_ANY_HOME = re.compile(
    r"(?:(?<=file://)|(?<![\w./:~>-]))(?:(?:/?[A-Za-z]:|/mnt/[a-z])[\\/]+Users[\\/]+[^\\/\n\"']{1,64}"
    r"|/(?:home|Users)/[^/\s]{1,64}|/root)(?=[\\/])"
)


def redact(text: str) -> str:
    # A colour code may stand between a name and its value, and is dropped before the text is shown.
    masked = plain = without_colour(text)
    for credential in _ALL if _ANY_NAME.search(plain.lower()) else _CREDENTIALS:
        masked = credential.sub(_masked, masked)
    return text if masked == plain else masked


def _masked(credential: re.Match[str]) -> str:
    return credential[1] + MASK


def redacted(data: Data) -> Data:
    """What every report passes through, whatever its command and form."""
    home = home_pattern()
    return with_texts(data, lambda text: home.sub("~", redact(text)))


def without_local_paths(result: Result) -> Result:
    """For a page, which is passed on to people who have no business with the machine's folders."""
    home = home_pattern()
    # A Windows path takes either slash, so it reads a stored report from any system.
    hosts = [(host.requested, PureWindowsPath(host.requested)) for host in result.hosts]
    names = {
        tempfile.gettempdir(): "<temp>",
        str(cache_dir()): "<cache>",
        str(Path.cwd()): ".",
        **{requested: f".../{path.name}" for requested, path in hosts if path.root or requested[:1] == "~"},
    }
    names = {home.sub("~", folder): name for folder, name in names.items()}
    folders = sorted(
        (one for one in names if PureWindowsPath(one).name not in ("", "~")), key=len, reverse=True
    )
    known = re.compile(rf"(?<![\w.~-])(?:{'|'.join(map(re.escape, folders)) or '(?!)'})(?![\w-])")

    def shortened(text: str) -> str:
        return _ANY_HOME.sub("~", known.sub(lambda hit: names[hit[0]], home.sub("~", text)))

    return with_texts(result, shortened)


def with_texts(data: Data, change: Callable[[str], str]) -> Data:
    done: dict[str, str] = {}

    def walk(value: Any) -> Any:
        match value:
            case str():
                return done[value] if value in done else done.setdefault(value, change(value))
            case list() | tuple():
                return type(value)(map(walk, value))
            case dict():
                return {walk(key): walk(item) for key, item in value.items()}
            case Quote(name=name, text=text) if name:
                # As in a message, a name such as `InvalidToken` tells that the text after it is a secret.
                head, whole = f"{walk(name)}: ", walk(f"{name}: {text}")
                return Quote(whole.removeprefix(head), walk(name))
            case msgspec.Struct():
                # These are dshrig's own words, which a patch may happen to hold too.
                spared = _KINDS if isinstance(value, (Cause, Remedy)) else ()
                changed = {
                    key: walked
                    for key, item in msgspec.structs.asdict(value).items()
                    if item and key not in spared and (walked := walk(item)) != item
                }
                return msgspec.structs.replace(value, **changed) if changed else value
        return value

    return cast(Data, walk(data))
