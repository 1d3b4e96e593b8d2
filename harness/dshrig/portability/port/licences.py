"""The licences of the packages in a standalone folder, as one text."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress, silent
from dshrig.hosts.store import DERIVED
from dshrig.inputs.manifest import Manifest, read_manifest
from dshrig.plugins.sources import Source
from dshrig.portability.port.bundled import packages
from dshrig.portability.standalone import unpacked
from dshrig.reports.inert import one_line
from dshrig.storage.cache import cached_value
from dshrig.storage.identity import digest
from dshrig.storage.scratch import scratch

_LICENCE_FILE = re.compile(
    r"(?i)((un)?licen[cs]e|copying|notice|third[-_]party)[^/]*(?<!js)(?<!\.ts)|licen[cs]es/.+"
)
# DSH's own packages share one licence, so one of them stands for all.
_DSH_PREFIX, _DSH_MEMBER = "@deepseek-ai/dsh-", "@deepseek-ai/dsh-tools"
_DOWNLOADS_AT_ONCE = 4


@dataclass(frozen=True)
class Licences:
    text: bytes
    # The packages for which there is no text.
    lacking: tuple[str, ...]


@dataclass(frozen=True)
class _Release:
    name: str
    version: str
    licence: str

    @classmethod
    def of(cls, manifest: Manifest) -> "_Release":
        declared = manifest.string("license") or manifest.get("license", "type") or "no licence declared"
        return cls(manifest.name, manifest.version, str(declared))


def gather_licences(files: dict[str, bytes], own: str, host_fingerprint: str, progress: Progress) -> Licences:
    """A host from PyPI has lost its packages' licence files, so those come from npm."""
    texts: dict[_Release, str] = {}
    sources: dict[_Release, _Release] = {}
    for folder, manifest in packages(files):
        release = _Release.of(manifest)
        inside = (path.removeprefix(folder) for path in files if path.startswith(folder))
        texts[release] = texts.get(release) or _joined(
            files[folder + name] for name in _licence_files(inside)
        )
        if not (texts[release] or folder.startswith(own)):
            name = _DSH_MEMBER if release.name.startswith(_DSH_PREFIX) else release.name
            sources[release] = _Release(name, release.version, release.licence)
    if wanted := list(set(sources.values())):
        progress("Fetching the licences that the host leaves out")
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            found = pool.map(lambda release: _published(release, host_fingerprint), wanted)
            published = dict(zip(wanted, found, strict=True))
        texts |= {release: published[source] for release, source in sources.items() if not texts[release]}
    titled = sorted(
        (one_line(f"{each.name} {each.version} ({each.licence})"), text) for each, text in texts.items()
    )
    sections = (f"== {title}\n\n{text or 'The package has no licence text.'}\n" for title, text in titled)
    return Licences("\n".join(sections).encode(), tuple(title for title, text in titled if not text))


def _licence_files(names: Iterable[str]) -> list[str]:
    return sorted(filter(_LICENCE_FILE.fullmatch, names))


def _joined(contents: Iterable[bytes]) -> str:
    return "\n\n".join(content.decode("utf-8-sig", errors="replace").strip() for content in contents)


def _published(release: _Release, host_fingerprint: str) -> str:
    name = f"{DERIVED}/{host_fingerprint}/licence-{digest(release)}"
    return cached_value(name, str, lambda: _download(release), silent)


def _download(release: _Release) -> str:
    """Where npm lacks the version, its latest will do, if that declares the same licence."""
    for spec in (f"{release.name}@{release.version}", release.name):
        with scratch("licence") as temp:
            try:
                folder = unpacked(Source("npm", spec, spec), temp)
            except InputError:
                continue
            if _Release.of(read_manifest(folder)).licence == release.licence:
                names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
                return _joined((folder / name).read_bytes() for name in _licence_files(names))
    return ""
