"""The releases that the registries offer between two hosts."""

from typing import Literal

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.bisect.check import Build
from dshrig.bisect.history import Difference
from dshrig.bisect.model import Symptom
from dshrig.bisect.relevance import relevant_changes
from dshrig.diff.hosts import surface_diff
from dshrig.hosts.obtain import obtain
from dshrig.hosts.releases import Catalogue
from dshrig.hosts.spec import REGISTRIES, release_meant
from dshrig.hosts.versions import oldest_first


class Releases:
    over: Literal["releases", "commits"] = "releases"

    def __init__(self, good: str, bad: str, progress: Progress) -> None:
        self._progress = progress
        (first, old), (last, new) = self._end(good), self._end(bad)
        if first == last or oldest_first([first, last])[0] != first:
            raise InputError(
                f"--good is DSH {first} and --bad is DSH {last}. The good one has to be the older release; "
                "for the commits of a checkout, add --repo."
            )
        self._builds = {first: old, last: new}
        catalogue = Catalogue(progress)
        versions = oldest_first({first, last, *(release.version for release in catalogue.releases())})
        self.line = versions[versions.index(first) : versions.index(last) + 1]
        self.notes = [
            f"Releases may be missing from the search: {why}" for why in catalogue.failures.values()
        ]
        # Who names one registry at both ends wants its builds, wherever it has one.
        asked = {spec.registries if (spec := release_meant(end)) else REGISTRIES for end in (good, bad)}
        preferred = asked.pop() if len(asked) == 1 else REGISTRIES
        self._specs = {
            release.version: f"{preferred[0]}:{release.version}"
            for release in catalogue.releases()
            if preferred != REGISTRIES and preferred[0] in release.sources
        }

    def build(self, name: str) -> Build:
        if name not in self._builds:
            try:
                self._builds[name] = self._end(self._specs.get(name, name))[1]
            except InputError as error:
                # The user did not name it.
                raise Unavailable(str(error)) from error
        return self._builds[name]

    def merged_lines(self, good: str, bad: str) -> list[list[str]]:
        return []

    def titles(self, names: list[str]) -> dict[str, str]:
        return {}

    def difference(self, good: str, bad: str, symptom: Symptom) -> Difference:
        old, new = self.build(good), self.build(bad)
        command = ["dshrig", "diff", old.spec, new.spec]
        try:
            changes = surface_diff(old.host, new.host, self._progress).changes
        except Unavailable as error:
            self.notes.append(f"The two releases could not be compared: {error}")
            changes = []
        return Difference(command=command, changes=relevant_changes(changes, symptom))

    def _end(self, spec: str) -> tuple[str, Build]:
        host = obtain(spec, self._progress)
        release = release_meant(spec)
        version = release.version if release and release.version else host.version
        return version, Build(host, f"{host.source}:{version}" if release else spec)
