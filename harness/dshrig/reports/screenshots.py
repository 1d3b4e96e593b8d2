"""Keep a picture of the web UI for the findings that were made in it."""

import hashlib
from pathlib import Path

from msgspec.structs import replace

from dshrig.checks.browser.result import NAME, Visit
from dshrig.reports.files import write_atomically
from dshrig.reports.model import Finding, PluginResult
from dshrig.storage.cache import cache_dir, cache_errors, remove_old_files
from dshrig.trial.observation import Observation

MAX_EMBEDDED_BYTES = 2**20


def with_screenshot(result: PluginResult, target: Observation) -> PluginResult:
    visit = target.stage(NAME, Visit)
    if not (visit and visit.screenshot and any(map(_is_in_picture, result.findings))):
        return result
    path = str(_keep(visit.screenshot))
    findings = [replace(one, screenshot=path) if _is_in_picture(one) else one for one in result.findings]
    picture = visit.screenshot if len(visit.screenshot) <= MAX_EMBEDDED_BYTES else None
    return replace(result, findings=findings, screenshot=picture)


def _is_in_picture(finding: Finding) -> bool:
    return finding.rule.startswith(f"{NAME}-") and finding.seen_on != "baseline"


def _keep(picture: bytes) -> Path:
    path = cache_dir() / "screenshots" / f"web-ui-{hashlib.sha256(picture).hexdigest()[:12]}.png"
    with cache_errors():
        write_atomically(path, picture)
    remove_old_files(path.parent, "web-ui-*.png")
    return path
