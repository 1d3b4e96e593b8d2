"""Tell a gate's new errors what the host removed. Nothing here runs anything."""

from msgspec.structs import replace

from dshrig.checks.api import removed_api
from dshrig.checks.causes import Cause, Quote, likely_removals
from dshrig.checks.wording import listed
from dshrig.diff.model import Change, Diff
from dshrig.reports.model import Finding, PluginResult

_MAX_LISTED = 6


def is_new_error(finding: Finding) -> bool:
    return finding.severity == "error" and finding.seen_on == "target"


def explained(result: PluginResult, diff: Diff) -> PluginResult:
    findings = [_explained(found, diff) if is_new_error(found) else found for found in result.findings]
    return replace(result, findings=findings)


def _explained(finding: Finding, diff: Diff) -> Finding:
    cause = cause_of(finding)
    # These rules work from the diff, so their remedies have the hints already.
    if (
        cause.member
        or finding.rule == removed_api.RULE.id
        or not (removals := likely_removals(cause, diff.changes))
    ):
        return finding
    message = finding.message
    # A rule's own words for a loss need no echo.
    if not cause.missing:
        gone = listed(dict.fromkeys(map(_phrase, removals)))
        stop = "" if message.endswith(".") else "."
        message = f"{message}{stop} DSH removed {gone} between {diff.baseline} and {diff.target}."
    hints = dict.fromkeys(hint for removal in removals if (hint := _hint(removal, finding, diff)))
    return replace(finding, message=message, advice=" ".join([finding.advice, *hints]))


def cause_of(finding: Finding) -> Cause:
    """An older report has only the message, which then counts as anyone's text."""
    return finding.cause or Cause("", error=Quote(finding.message))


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
    advised = {home for _, homes in (finding.remedy.moves if finding.remedy else ()) for home in homes}
    if change.moved_to and advised.isdisjoint(change.moved_to):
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
