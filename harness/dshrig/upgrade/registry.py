"""The other versions of an installed plugin that the registry offers."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nodesemver

from dshrig.base.errors import Unavailable
from dshrig.hosts.versions import oldest_first
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.requirements import may_be_refused
from dshrig.storage.scratch import scratch
from dshrig.tools import npmrc, toolchain

_FIELDS = ("version", "deprecated", "engines", "peerDependencies", "repository")
_ANSWER_SECONDS = 120
# Each is named on a command line.
_MOST_PRERELEASES = 200


@dataclass(frozen=True)
class Published:
    version: str
    is_deprecated: bool = False
    # By the range that it declares.
    admits_target: bool = True


@dataclass(frozen=True)
class Offer:
    # Oldest first.
    versions: tuple[Published, ...] = ()
    # Why there are none to look at.
    problem: str | None = None


def is_from_registry(spec: str) -> bool:
    """For a dependency's spec: a range or a tag, and no path, URL or alias."""
    return not re.search(r"[:/\\]|\.tgz$|^\.", spec)


def offer_for(installed: Manifest, spec: str, target: str) -> Offer:
    repository = _repository(installed.get("repository"))
    # Anyone may have published under the name of a plugin that came from a file or from git.
    is_trusted = is_from_registry(spec)
    unrelated = Offer(problem="It is not from the registry, and no package there is known to be the same.")
    if not (is_trusted or repository) or not nodesemver.valid(installed.version, loose=False):
        return unrelated
    try:
        manifests = _manifests(installed.name)
    except Unavailable as error:
        return Offer(problem=f"Other versions were not looked for: {error}")
    own = {
        v: one
        for v, one in manifests.items()
        if is_trusted or _repository(one.get("repository")) == repository
    }
    if manifests and not own:
        return unrelated
    return Offer(
        tuple(
            Published(version, bool(own[version].get("deprecated")), not may_be_refused(own[version], target))
            for version in oldest_first(own.keys() - {installed.version})
        ),
        None if manifests else "The registry does not have it.",
    )


def _manifests(name: str) -> dict[str, Manifest]:
    with scratch("versions") as folder, npmrc.empty_project(folder):
        labels = [one.get("versions", []) for one in _view(folder, name, "versions")]
        listed = [label for one in labels for label in ([one] if isinstance(one, str) else one)]
        if not listed:
            return {}
        # No range takes in every prerelease, and beside `*` or `>=0.0.0` npm drops those that are named.
        early = [label for label in listed if "-" in label][-_MOST_PRERELEASES:]
        found = _view(folder, f"{name}@{' || '.join(['>0.0.0', *early])}", *_FIELDS)
    return {
        one["version"]: Manifest(one, "", has_bom=False)
        for one in found
        if nodesemver.valid(one.get("version"), False)
    }


def _view(folder: Path, spec: str, *fields: str) -> list[dict[str, Any]]:
    result = toolchain.npm_view(spec, *fields, cwd=folder, timeout=_ANSWER_SECONDS)
    if result.returncode and "E404" not in result.stderr:
        raise toolchain.download_error("npm could not list them", result)
    answer = [] if result.returncode else json.loads(result.stdout.strip() or "[]")
    return [one for one in (answer if isinstance(answer, list) else [answer]) if isinstance(one, dict)]


def _repository(field: object) -> str | None:
    """The same for each way to write one."""
    url = field.get("url") if isinstance(field, dict) else field
    if not isinstance(url, str):
        return None
    bare = re.sub(r"^([\w+]+://)?([^/@]*@)?|(\.git)?/?(#.*)?$", "", url.strip().lower())
    return re.sub(r"^github(\.com)?[:/]", "", bare).replace(":", "/") or None
