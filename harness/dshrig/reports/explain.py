"""Tell a gate's new errors what the host removed. Nothing here runs anything."""

import re

from msgspec.structs import replace

from dshrig.checks.wording import listed
from dshrig.diff.model import Change, Diff
from dshrig.reports.model import Finding, PluginResult

# How V8 names the member when code calls, iterates or destructures one that is undefined.
_USED = re.compile(
    r"([\w$?.()]+) (?:is not (?:a function|a constructor|(?:async )?iterable)|or its return value)"
    r"|of '([\w$?.()]+)' as it is undefined"
)
_SAYS_GONE = re.compile(r"\b(has no|no longer has|does not have|is gone)\b")
_MAX_LISTED = 6


def is_new_error(finding: Finding) -> bool:
    return finding.severity == "error" and finding.seen_on == "target"


def explained(result: PluginResult, diff: Diff) -> PluginResult:
    removals = [change for change in diff.changes if change.action == "removed"]
    findings = [
        _explained(finding, causes_of(finding.message, removals), diff) if is_new_error(finding) else finding
        for finding in result.findings
    ]
    return replace(result, findings=findings)


def _explained(finding: Finding, causes: list[Change], diff: Diff) -> Finding:
    if not causes:
        return finding
    message = finding.message
    if not _is_told(message):
        gone = listed(dict.fromkeys(map(_phrase, causes)))
        stop = "" if message.endswith(".") else "."
        message = f"{message}{stop} DSH removed {gone} between {diff.baseline} and {diff.target}."
    hints = dict.fromkeys(hint for cause in causes if (hint := _hint(cause, finding, diff)))
    return replace(finding, message=message, advice=" ".join([finding.advice, *hints]))


def _is_told(message: str) -> bool:
    """A rule's own words for a loss need no echo. An error that it quotes does not say what is gone."""
    return not _USED.search(message) and bool(_SAYS_GONE.search(message))


def causes_of(message: str, removals: list[Change]) -> list[Change]:
    words = {word.rstrip(".") for word in re.findall(r"[\w$@/.-]+", message)}
    named = [change for change in removals if _is_named(change, message, words)]
    chains = [(used or taken).replace("?.", ".") for used, taken in _USED.findall(message)]
    return named + [change for chain in chains for change in _members(chain, removals)]


def _is_named(change: Change, message: str, words: set[str]) -> bool:
    match change.subject:
        case "export":
            return change.module in words and change.name in words
        case "package" | "module":
            return any(f"{word}/".startswith(f"{change.name}/") for word in words)
        case "service":
            return f'"{change.name}"' in message and bool({"service", "inject"} & words)
        case "row":
            return f'the row "{change.name}"' in message
        case "config-key":
            key = change.name.removeprefix(f"{change.owner}.")
            return f'"{change.owner}"' in message and f'"{key}"' in message
    return False


def _members(chain: str, removals: list[Change]) -> list[Change]:
    """What `ctx.settings.register` means. A variable can have any name, so the owner is not always known."""
    if "." not in chain:
        return []
    members = [change for change in removals if change.member and chain.endswith(f".{change.member}")]
    exact = [change for change in members if f".{chain}".lower().endswith(f".{change.name}".lower())]
    if exact:
        return exact[:1]
    # Below `ctx` the owner is a service by its real name, which has lost nothing.
    if chain.split(".")[-3:-2] == ["ctx"]:
        return []
    public = [change for change in members if not change.private]
    services = [change for change in public if change.subject == "service-member"]
    candidates = {change.name: change for change in services or public}
    return [*candidates.values()] if len(candidates) == 1 else []


def _phrase(change: Change) -> str:
    match change.subject:
        case "service-member":
            return f'{change.member} from the service "{change.owner}"'
        case "member":
            return f"{change.name} from {change.module}"
        case "export":
            return f"the export {change.name}"
    return f"the {change.subject.replace('-', ' ')} {change.name}"


def _hint(change: Change, finding: Finding, diff: Diff) -> str | None:
    if change.successors:
        return f"Likely in its place: {' or '.join(change.successors)}."
    if change.moved_to and not any(home in finding.advice for home in change.moved_to):
        return f"Look in {listed(change.moved_to[:_MAX_LISTED])}."
    gained = [other.member for other in diff.changes if _is_new_method_beside(other, change)]
    if gained:
        others = [f"{len(gained) - _MAX_LISTED} more"] if len(gained) > _MAX_LISTED else []
        return f"New on {change.name.partition('.')[0]}: {listed([*gained[:_MAX_LISTED], *others])}."
    return None


def _is_new_method_beside(other: Change, gone: Change) -> bool:
    same_owner = (other.subject, other.module, other.owner) == (gone.subject, gone.module, gone.owner)
    is_method = other.detail == "method" and "." not in other.member
    return same_owner and other.action == "added" and is_method and not other.private
