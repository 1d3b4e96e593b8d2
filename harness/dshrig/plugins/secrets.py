"""Keep a profile's credentials out of trials and reports."""

import re

import yaml

# Never copied from a user's folder.
SECRET_FILES = (".env", ".env.*", ".npmrc", ".netrc", ".credentials*", ".git")

_SECRET_NAME = re.compile(
    r"(token|secret|passw(or)?d|passphrase|pwd|\bpass|credential|auth|authorization|bearer|cookie|dsn|webhook"
    r"|(api|access|private|secret|app|license|signing|encryption|auth|session)[ ]?key|^key)s?$"
)
# Their keys are arbitrary, so no name tells a secret from a setting.
_SECRET_TABLES = ("env", "headers")
_PLAIN_VARIABLES = ("path", "home", "lang", "content type", "accept")
_SECRET_PART = re.compile(
    r"(?<=://)[^/@\s]+(?=@)"  # user and password in a URL
    r"|(?<=\bsk-)[\w-]{8,}|(?<=Bearer )\S+"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]{0,64}[0-9])[A-Za-z0-9]{20,}"  # a long run of letters and digits
)
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]{1,64})=([^&;\s]+)")
_STRING = "tag:yaml.org,2002:str"


def redact(entries: list[yaml.MappingNode]) -> int:
    """Overwrite, in place, each value that may be a credential, and count them."""
    count = 0
    queue: list[tuple[yaml.Node, bool]] = [(entry, False) for entry in entries]
    visited = set()
    for node, is_secret in queue:
        if (id(node), is_secret) in visited:
            continue
        visited.add((id(node), is_secret))
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                name = _words(str(key.value))
                # A row's id and module are addresses, whatever they look like.
                if is_secret or name not in ("id", "name"):
                    inherited = is_secret and name not in _PLAIN_VARIABLES
                    queue.append((value, inherited or name in _SECRET_TABLES or _is_secret_name(name)))
        elif isinstance(node, yaml.SequenceNode):
            for before, item in zip([None, *node.value], node.value, strict=False):
                flag = before.value if isinstance(before, yaml.ScalarNode) else ""
                queue.append((item, is_secret or (flag.startswith("-") and _is_secret_name(flag))))
        else:
            count += _redact_scalar(node, is_secret)
    return count


def _redact_scalar(node: yaml.Node, is_secret: bool) -> bool:
    original = node.value
    if node.tag.endswith((":bool", ":null")):
        return False
    if is_secret:
        # An expression could hold the secret as a literal, and its variables are not set in a trial anyway.
        node.tag = node.tag if node.tag.endswith((":int", ":float")) else _STRING
        node.value = _mask(original)
    elif not node.tag.endswith((":int", ":float")):
        masked = _SECRET_PART.sub(lambda match: _mask(match[0]), original)
        node.value = _ASSIGNMENT.sub(
            lambda match: f"{match[1]}={_mask(match[2])}" if _is_secret_name(match[1]) else match[0], masked
        )
    return bool(node.value != original)


def _mask(text: str) -> str:
    """Keeps the length, the punctuation and a URL's scheme, so that most schemas still accept the value."""
    scheme = re.match(r"([a-z]+://|sk-)?", text)
    kept = scheme[0] if scheme else ""
    return kept + re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "1", text[len(kept) :]))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name)).strip().lower()


def _is_secret_name(name: str) -> bool:
    words = _words(name)
    # `maxTokens` and its like are sizes.
    return bool(_SECRET_NAME.search(words)) and not words.endswith(" tokens")
