"""Keep the values of patches out of what plugins and hosts said about them."""

import json
import re
from collections.abc import Collection, Iterable
from urllib.parse import quote

from msgspec.structs import replace

from dshrig.plugins.plugin import Plugin
from dshrig.reports.inert import without_colour
from dshrig.reports.model import Finding, PluginResult, Report
from dshrig.reports.redaction import MASK, with_texts

# Anything shorter is all over ordinary text, and is taken for the value only between quotes.
_SHORTEST_BARE = 3


def without_patch_values(report: Report, plugins: Collection[Plugin]) -> Report:
    """No name tells whether a user's setting is a secret, and any plugin may quote another's."""
    public = {name for plugin in plugins for row in plugin.rows for name in (row.id, row.module)}
    public |= {plugin.preset for plugin in plugins}
    values = {value for plugin in plugins for value in plugin.credentials | (plugin.settings - public)}
    forms = spellings(values)

    def hide(text: str) -> str:
        return concealed(text, forms)

    def hidden(found: Finding) -> Finding:
        message, cause, remedy = with_texts((found.message, found.cause, found.remedy), hide)
        return replace(found, message=message, cause=cause, remedy=remedy)

    def cleaned(result: PluginResult) -> PluginResult:
        return replace(
            result,
            reason=result.reason and hide(result.reason),
            doubt=result.doubt and hide(result.doubt),
            findings=[*map(hidden, result.findings)],
            surfaces=with_texts(result.surfaces, hide),
            contributions={kind: [*map(hide, names)] for kind, names in result.contributions.items()},
        )

    return replace(report, plugins=[*map(cleaned, report.plugins)]) if forms else report


def spellings(values: Iterable[str]) -> list[str]:
    """Each way in which an error may write them, longest first."""
    forms = {
        form.lower()
        for value in values
        for escaped in [json.dumps(value, ensure_ascii=False)[1:-1]]
        for text in (value, escaped, escaped.replace('\\"', '"'), quote(value, "!*'()"), *value.splitlines())
        for form in (text.strip(), " ".join(text.split()))
        if any(map(str.isalnum, form)) or len(form) >= _SHORTEST_BARE
    }
    return sorted(forms, key=len, reverse=True)


def concealed(text: str, forms: list[str]) -> str:
    plain = without_colour(text)
    lowered = plain.lower()
    patterns = [_whole(form) for form in forms if form in lowered]
    return re.sub("|".join([re.escape(MASK), *patterns]), MASK, plain, flags=re.I) if patterns else text


def _whole(form: str) -> str:
    if len(form) < _SHORTEST_BARE:
        return rf"(?<=[\"'`]){re.escape(form)}(?=[\"'`])"
    # Not a part of a word, nor of a version such as the host's.
    return rf"(?<![A-Za-z0-9])(?<!\d\.(?=\d)){re.escape(form)}(?![A-Za-z0-9]|(?<=\d)\.\d)"
