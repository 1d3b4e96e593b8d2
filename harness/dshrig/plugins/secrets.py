"""Keep a profile's credentials out of trials and reports.

A masked setting that a schema then refuses would be blamed on a plugin, so ordinary settings must survive.
"""

import os
import re
from enum import IntEnum
from fnmatch import translate

import yaml

from dshrig.javascript.literals import is_collection, replace_strings
from dshrig.plugins.patch import fields

# Never copied from a user's folder.
SECRET_FILES = (".env", ".env.*", ".envrc", ".npmrc", ".netrc", ".credentials*", ".git")
_SECRET_FILE = re.compile("|".join(map(translate, SECRET_FILES)))


class _Secrecy(IntEnum):
    NONE = 0
    # `auth: basic` is a choice and `auth: me:hunter2` a credential, so the value decides.
    POSSIBLE = 1
    CERTAIN = 2


_CERTAIN_NAME = re.compile(
    r"(token|secret|passw(or)?d|passphrase|pwd|\bpass|authorization|bearer|密码|密钥|秘钥|令牌"
    r"|(api|access|private|secret|app|license|signing|encryption|auth) ?key)s?( ?\d+| value)?$"
)
_POSSIBLE_NAME = re.compile(r"(credential|auth|cookie|dsn|webhook|\bkey|\bpat|\bsk)s?$")
# Their keys are arbitrary, so no name tells a secret from a setting.
_SECRET_TABLES = ("env", "headers")
_SETTING_NAME = re.compile(
    r"\b(type|kind|mode|method|scheme|provider|strategy|algorithm|format|same site|env|path|file|dir|home"
    r"|lang|accept|port|ttl|timeout|ms|seconds|age|limit)$|\bmax\b.*\btokens?$"
)
# A choice, a key on the keyboard, or the name of a variable.
_SETTING_VALUE = re.compile(r"[A-Za-z+_ -]{1,16}|oauth2|(\w+\+)*F?\d\d?|[A-Z]+(_[A-Z]+\d?)+")
_SECRET_PART = re.compile(
    r"(?<=://)[^/\s]+(?=@)"  # user and password in a URL
    r"|(?<=\bsk-)[\w-]{8,}|(?<=Bearer )[^\s'\"]+|(?<=Authorization: Basic )[^\s'\"]+"
    r"|(?<=PRIVATE KEY-----)[^-]+"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]{0,64}[0-9])[A-Za-z0-9]{20,}"  # a long run of letters and digits
)
# `--token x`, `token=x`, `token: x` and `"token": "x"`
_LABEL = re.compile(r"(?<![\w-])(--[\w-]{1,64} +|[\w-]{1,64}(=|: +|[\"']: *))[\"']?")
_LABELLED_VALUE = re.compile(r"[^&;\s\"']*")
_PRESET_DECLARATION = "@deepseek-ai/dsh-agent-preset"
_SHORTEST_KNOWN = 6
_TAG = "tag:yaml.org,2002:"


def is_secret_file(name: str) -> bool:
    return bool(_SECRET_FILE.match(os.path.normcase(name)))


def redact(entries: list[yaml.MappingNode]) -> int:
    """Overwrite, in place, each value that may be a credential, and count them."""
    masked = set()
    scalars = []
    known = {
        value
        for name, value in os.environ.items()
        if _secrecy(name) == _Secrecy.CERTAIN and name not in ("PWD", "OLDPWD")
    }
    queue: list[tuple[yaml.Node, str, _Secrecy]] = [(entry, "", _Secrecy.NONE) for entry in entries]
    visited = set()
    for node, name, outer in queue:
        is_table = not isinstance(node, yaml.ScalarNode) or node.tag == f"{_TAG}js"
        secrecy = _secrecy(name, outer, is_table=is_table)
        if (id(node), secrecy, _counts_tokens(name)) in visited:
            continue
        visited.add((id(node), secrecy, _counts_tokens(name)))
        if isinstance(node, yaml.ScalarNode):
            original = node.value
            _redact_scalar(node, name, secrecy)
            masked |= {id(node)} if node.value != original else set()
            known |= {original} if _secrecy(name) == _Secrecy.CERTAIN else set()
            scalars.append(node)
        else:
            queue += [(child, label, secrecy) for label, child in _children(node)]
    for secret in sorted(filter(_is_distinctive, known), key=len, reverse=True):
        for node in scalars:
            if secret in node.value and node.tag == f"{_TAG}str":
                node.value = node.value.replace(secret, _mask(secret))
                masked.add(id(node))
    return len(masked)


def values_of(entries: list[yaml.MappingNode]) -> frozenset[str]:
    """Every text and number that the entries set."""
    values: set[str] = set()

    def note(text: str, _key: str) -> str:
        values.add(text)
        return text

    queue: list[tuple[yaml.Node, bool]] = [(entry, False) for entry in entries]
    for node, is_config in queue:
        if isinstance(node, yaml.SequenceNode):
            queue += [(item, is_config) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            keys = fields(node)
            holds_rows = "group" in keys or _text(keys.get("name")) == _PRESET_DECLARATION
            queue += [
                (value, is_config or (_text(key) == "config" and not holds_rows))
                for key, value in node.value
                if is_config or _text(key) not in ("id", "name", "inject")
            ]
        elif node.tag == f"{_TAG}js":
            replace_strings(node.value, note)
        elif node.tag not in (f"{_TAG}bool", f"{_TAG}null"):
            # A password that begins with `!` is read as a tag, which the host then quotes.
            values |= {node.value} if node.tag.startswith(_TAG) else {node.value, node.tag}
    return frozenset(values)


def credentials_in(entries: list[yaml.MappingNode]) -> frozenset[str]:
    """The values that `redact` overwrites, which it does here too."""
    before = values_of(entries)
    redact(entries)
    return before - values_of(entries)


def _is_distinctive(secret: str) -> bool:
    """Whether it can be masked under any name. A password `postgres` may be a setting elsewhere."""
    is_ordinary = _SETTING_VALUE.fullmatch(secret) or secret.isdecimal()
    return len(secret) >= _SHORTEST_KNOWN and not is_ordinary


def _children(node: yaml.Node) -> list[tuple[str, yaml.Node]]:
    """Each value in a list or a mapping, with the name that it goes by."""
    if isinstance(node, yaml.SequenceNode):
        flags = ["", *(_text(item) if _text(item).startswith("-") else "" for item in node.value)]
        return [("" if "=" in flag else flag, item) for flag, item in zip(flags, node.value, strict=False)]
    keys = fields(node)
    # A row's id and module are addresses, whatever they look like.
    addresses = ("id", "name") if keys.keys() & {"id", "config", "insert"} or len(keys) == 1 else ()
    return [
        (_text(keys.get("name")) if _text(key) == "value" else _text(key), value)
        for key, value in node.value
        if _text(key) not in addresses or not isinstance(value, yaml.ScalarNode)
    ]


def _text(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def _secrecy(name: str, outer: _Secrecy = _Secrecy.NONE, *, is_table: bool = False) -> _Secrecy:
    words = _words(name)
    if is_table and words in _SECRET_TABLES:
        return _Secrecy.CERTAIN
    if _SETTING_NAME.search(words):
        return _Secrecy.NONE
    if _CERTAIN_NAME.search(words):
        return _Secrecy.CERTAIN
    return max(outer, _Secrecy.POSSIBLE if _POSSIBLE_NAME.search(words) else _Secrecy.NONE)


def _counts_tokens(name: str) -> bool:
    return _words(name).endswith("tokens")


def _redact_scalar(node: yaml.Node, name: str, secrecy: _Secrecy) -> None:
    kind = node.tag.removeprefix(_TAG)
    if kind in ("int", "float"):
        if secrecy == _Secrecy.CERTAIN and not _counts_tokens(name):
            node.tag, node.value = f"{_TAG}int", "1" * len(node.value)
    elif kind == "js" and (secrecy != _Secrecy.CERTAIN or is_collection(node.value)):
        node.value = replace_strings(node.value, lambda text, key: _masked(text, _secrecy(key, secrecy)))
    elif kind == "js" and _words(name) in _SECRET_TABLES:
        node.value = "({})"
    elif kind not in ("bool", "null") and (masked := _masked(node.value, secrecy)) != node.value:
        # An expression becomes text too: its variables are not set in a trial, and a schema may need a value.
        node.tag, node.value = f"{_TAG}str", masked


def _masked(text: str, secrecy: _Secrecy) -> str:
    if secrecy == _Secrecy.CERTAIN or (secrecy == _Secrecy.POSSIBLE and not _SETTING_VALUE.fullmatch(text)):
        return _mask(text)
    text = _SECRET_PART.sub(lambda match: _mask(match[0]), text)
    parts, done = [], 0
    for label in _LABEL.finditer(text):
        secrecy = _secrecy(label[0])
        if secrecy and label.start() >= done and (value := _LABELLED_VALUE.match(text, label.end())):
            is_setting = secrecy == _Secrecy.POSSIBLE and _SETTING_VALUE.fullmatch(value[0])
            parts += [text[done : value.start()], value[0] if is_setting else _mask(value[0])]
            done = value.end()
    return "".join([*parts, text[done:]])


def _mask(text: str) -> str:
    """Keeps the length, the punctuation and a URL's scheme, so that most schemas still accept the value."""
    scheme = re.match(r"([a-z]+://|sk-)?", text)
    kept = scheme[0] if scheme else ""
    return kept + re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "1", text[len(kept) :]))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name[-128:])).strip().lower()
