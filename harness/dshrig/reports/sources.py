"""Note in a result where its plugin's source is, and the lines that its findings point at."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from dshrig.checks.causes import Cause
from dshrig.javascript.source_maps import Origins
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.secrets import SECRET_FILES
from dshrig.reports.model import Excerpt, Finding, PluginResult
from dshrig.reports.patch_values import concealed, spellings
from dshrig.reports.redaction import redacted

CONTEXT_LINES = 2
MAX_LINE_CHARACTERS = 200
MAX_FILE_BYTES = 32 * 2**20
# Redacting looks past the cut, so that half a token is not left behind.
_READ_CHARACTERS = MAX_LINE_CHARACTERS + 2000
_OPEN_NAME = re.compile(r"[\w\"']+ ?(?:[:=(]|\?\?|\|\|)(?=\s*$)")
_NEVER_SHOWN = (*SECRET_FILES, "*.pem", "*.key", "id_*sa", "id_ed25519", "credentials.json", "secrets.json")


def with_sources(result: PluginResult, plugin: Plugin | Unprepared) -> PluginResult:
    """Call it while the plugin is still installed. A profile's own patch holds keys, and is never quoted."""
    if not isinstance(plugin, Plugin) or not (package := plugin.installed_at):
        return result
    lines_of = cache(lambda file: _lines(package, file))
    origins = Origins(package)
    secrets = spellings(plugin.credentials)

    def placed(finding: Finding) -> Finding:
        if not finding.file:
            return finding
        origin = origins.of(finding.file, finding.line, _word_of(finding.cause)) if finding.line else None
        if origin is None or _is_secret(Path(origin.file).parts):
            return replace(finding, excerpt=_excerpt(finding, lines_of(finding.file), secrets))
        built = {"built_file": finding.file, "built_line": finding.line}
        finding = replace(finding, file=origin.file, line=origin.line, **built)
        lines = origin.text.encode(errors="replace").splitlines() if origin.text else lines_of(origin.file)
        return replace(finding, excerpt=_excerpt(finding, lines, secrets))

    # Several lines of a built file may come from one.
    findings = [
        *{(one.rule, one.file, one.line, one.message): one for one in map(placed, result.findings)}.values()
    ]
    return replace(result, findings=findings, folder=repository_folder(plugin.source or package))


def source_file(plugin: Plugin, file: str | None, line: int | None, cause: Cause) -> str | None:
    """The file that a report names for a place in a built one, if that is another."""
    package = plugin.installed_at
    origin = Origins(package).of(file, line, _word_of(cause)) if package and file and line else None
    return origin.file if origin else None


def _word_of(cause: Cause | None) -> str:
    """What the line must hold, where the cause tells."""
    if cause is None or not cause.missing:
        return ""
    member = cause.member.rpartition(".")[2]
    return (
        member or cause.symbol or cause.module or cause.event or cause.slot or next(iter(cause.services), "")
    )


def _is_secret(parts: Iterable[str]) -> bool:
    return any(fnmatchcase(part.lower(), pattern) for part in parts for pattern in _NEVER_SHOWN)


def repository_folder(folder: Path) -> str | None:
    """Its path from the root of the repository that the command runs in, if it is inside."""
    here, folder = Path.cwd().resolve(), folder.resolve()
    roots = [place for place in (here, *here.parents) if (place / ".git").exists()]
    # A workflow may check out into a folder below its workspace, or without git.
    if workspace := os.environ.get("GITHUB_WORKSPACE"):
        top = Path(workspace).resolve()
        inside = [place for place in (folder, *folder.parents) if place.is_relative_to(top)]
        roots += [*(place for place in inside if (place / ".git").exists()), top]
    if not roots or not folder.is_relative_to(roots[0]):
        return None
    relative = folder.relative_to(roots[0])
    return None if "node_modules" in relative.parts else relative.as_posix()


def _lines(package: Path, file: str) -> list[bytes]:
    try:
        path = (package / file).resolve()
        parts = (*Path(file).parts, *path.relative_to(package.resolve()).parts)
        if _is_secret(parts) or not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return []
        content = path.read_bytes()
    # It leads out of the package, in a circle, or nowhere.
    except (OSError, ValueError, RuntimeError):
        return []
    return [] if b"\0" in content[:1024] else content.splitlines()


def _excerpt(finding: Finding, lines: list[bytes], secrets: list[str]) -> Excerpt | None:
    if finding.line is None or not 0 < finding.line <= len(lines):
        return None
    first = max(1, finding.line - CONTEXT_LINES)
    around = range(first - 1, min(len(lines), finding.line + CONTEXT_LINES))
    return Excerpt(first_line=first, lines=[_shown(lines, index, secrets) for index in around])


def _shown(lines: list[bytes], index: int, secrets: list[str]) -> str:
    text = concealed(lines[index].decode("utf-8-sig", "replace")[:_READ_CHARACTERS], secrets)
    # A formatter puts a long value on the line after its name.
    if index and (name := _OPEN_NAME.search(lines[index - 1][-64:].decode(errors="replace"))):
        text = redacted(f"{name[0]}\n{text}").partition("\n")[2]
    text = redacted(text).rstrip()
    return text if len(text) <= MAX_LINE_CHARACTERS else f"{text[:MAX_LINE_CHARACTERS]} ..."
