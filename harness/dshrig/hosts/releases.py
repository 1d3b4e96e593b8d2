"""What the registries offer, with their last lists kept for use offline. Tags move, so none is kept."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from dshrig.base.errors import Unavailable
from dshrig.base.parallel import parallel_map
from dshrig.base.progress import Progress
from dshrig.hosts.spec import REGISTRIES, Registry
from dshrig.hosts.versions import npm_spelling, oldest_first
from dshrig.storage.cache import cache_file, write_cache_file
from dshrig.storage.scratch import scratch
from dshrig.tools import toolchain

NPM_PACKAGE = "@deepseek-ai/dsh"
PYPI_PROJECT = "deepseek-harness-runtime-bin"
_TITLES = {"pypi": "PyPI", "npm": "npm"}
# Where the last answer can stand in, a dead network should not hold up the run.
_REFRESH_SECONDS = 30
# Where nothing can, waiting beats failing: under a virus scanner, pip and npm are slow even to start.
_FIRST_ANSWER_SECONDS = 300
_PIP_UNANSWERED = re.compile(r"Could not fetch URL \S+ (?!404 )")


@dataclass(frozen=True)
class Release:
    # In npm's spelling.
    version: str
    sources: tuple[Registry, ...]


@dataclass(frozen=True)
class Offer:
    # The version as this registry spells it.
    label: str
    published: datetime | None = None


Listing = dict[str, Offer]


class Catalogue:
    """The registries as one request sees them: each is asked at most once, and only when needed."""

    def __init__(self, progress: Progress) -> None:
        self.failures: dict[Registry, Unavailable] = {}
        # The version behind each dist-tag, once npm has answered.
        self.tags: dict[str, str] = {}
        self._listings: dict[Registry, Listing] = {}
        self._progress = progress

    def listing(self, registry: Registry) -> Listing:
        """Today's answer or, failing that, the last one."""
        if registry not in self._listings:
            self._listings[registry] = self._refresh(registry)
        return self._listings[registry]

    def tagged(self, tag: str) -> str | None:
        """The version that npm gives this tag today, or None if it has no such tag."""
        self.require_current(tag, ("npm",))
        return self.tags.get(tag)

    def require_current(self, word: str, registries: tuple[Registry, ...] = REGISTRIES) -> None:
        """For a word whose meaning moves: by a last list it would be older releases, which might pass."""
        unasked = [registry for registry in registries if registry not in self._listings]
        answers = parallel_map(lambda registry: self._refresh(registry, is_needed=True), unasked)
        self._listings.update(zip(unasked, answers, strict=True))
        try:
            self.require_answers(registries)
        except Unavailable as error:
            raise Unavailable(
                f"`{word}` is not known. {error} Exact versions work from the cache."
            ) from error

    def releases(self, registries: tuple[Registry, ...] = REGISTRIES) -> list[Release]:
        found = _merge(dict(zip(registries, parallel_map(self.listing, registries), strict=True)))
        if not found:
            self.require_answers(registries)
            raise Unavailable(f"The registry lists no DSH release. {toolchain.NETWORK_REMEDY}")
        return found

    def require_answers(self, registries: tuple[Registry, ...]) -> None:
        for registry in registries:
            if registry in self.failures:
                raise self.failures[registry]

    def _refresh(self, registry: Registry, *, is_needed: bool = False) -> Listing:
        title = _TITLES[registry]
        self._progress(f"Asking {title} for DSH releases")
        last = None if is_needed else _recall(registry)
        seconds = _REFRESH_SECONDS if last else _FIRST_ANSWER_SECONDS
        try:
            with scratch("releases") as folder:
                if registry == "npm":
                    offers, self.tags = _ask_npm(folder, seconds)
                else:
                    offers = _ask_pypi(folder, seconds)
        except Unavailable as error:
            self.failures[registry] = error
            consequence = "using its last list, which may be out of date" if last else "leaving it out"
            if not is_needed:
                self._progress(f"{title} did not answer: {consequence}")
            return last or {}
        spelled = ((npm_spelling(offer.label), offer) for offer in offers)
        # 0.0.0 only reserves the name.
        listing = {
            version: offer for version, offer in spelled if version and not version.startswith("0.0.0")
        }
        write_cache_file(f"releases-{registry}.json", msgspec.json.encode(listing))
        return listing


def remembered_sources(version: str) -> tuple[Registry, ...]:
    """Where a version was on offer, by the last answers. Empty unless both registries have answered once."""
    listings = {registry: _recall(registry) for registry in REGISTRIES}
    if None in listings.values():
        return ()
    return tuple(registry for registry, listing in listings.items() if listing and version in listing)


def _merge(listings: dict[Registry, Listing]) -> list[Release]:
    return [
        Release(version, tuple(registry for registry, listing in listings.items() if version in listing))
        for version in oldest_first({version for listing in listings.values() for version in listing})
    ]


def _recall(registry: Registry) -> Listing | None:
    try:
        return msgspec.json.decode(cache_file(f"releases-{registry}.json").read_bytes(), type=Listing)
    except (OSError, msgspec.DecodeError):
        return None


def _ask_npm(folder: Path, seconds: float) -> tuple[list[Offer], dict[str, str]]:
    result = toolchain.npm_view(NPM_PACKAGE, "versions", "time", "dist-tags", cwd=folder, timeout=seconds)
    if result.returncode != 0 or not result.stdout.strip():
        raise toolchain.download_error("npm could not list the DSH releases", result)
    answer = json.loads(result.stdout)
    labels, times = answer["versions"], answer.get("time", {})
    offers = [
        Offer(label, datetime.fromisoformat(times[label]) if label in times else None)
        for label in ([labels] if isinstance(labels, str) else labels)
    ]
    tags = answer.get("dist-tags", {})
    return offers, {tag.lower(): npm_spelling(label) or label for tag, label in tags.items()}


def _ask_pypi(folder: Path, seconds: float) -> list[Offer]:
    log = folder / "pip.log"
    command = ("index", "versions", "--pre", "--json", "--log", log, PYPI_PROJECT)
    result = toolchain.pip(*command, cwd=folder, timeout=seconds)
    if result.returncode != 0:
        # pip ends alike for an index that is down and one with no wheel for this platform. Its log differs.
        logged = log.read_text("utf-8", errors="replace") if log.is_file() else ""
        if "No matching distribution" in logged and not _PIP_UNANSWERED.search(logged):
            return []
        raise toolchain.download_error("pip could not list the DSH releases", result)
    return [Offer(label) for label in json.loads(result.stdout.splitlines()[-1])["versions"]]
