"""Turn the HOST that a user typed into a build on disk."""

from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress, silent
from dshrig.hosts.directory import from_directory
from dshrig.hosts.engines import require_node
from dshrig.hosts.host import Host
from dshrig.hosts.installed import installed_host
from dshrig.hosts.npm import install_release
from dshrig.hosts.releases import Catalogue, remembered_sources
from dshrig.hosts.spec import INSTALLED, REGISTRIES, Registry, ReleaseSpec, release_meant
from dshrig.hosts.store import DERIVED, is_stored, stored_host
from dshrig.hosts.wheel import download_wheel
from dshrig.storage.cache import cache_entry

_MAX_LISTED = 15


def obtain(spec: str, progress: Progress = silent) -> Host:
    """The host that `spec` names. It and its derived data are safe from pruning until this process ends.

    Raises UnfitNode for one that dshrig's Node must not run. It stays cached.
    """
    if release := release_meant(spec):
        host = _Fetcher(progress).release(release)
    else:
        host = _local(spec.strip(), progress)
    require_node(host)
    cache_entry(f"{DERIVED}/{host.fingerprint}", lambda folder: None)
    return host


def _local(spec: str, progress: Progress) -> Host:
    try:
        if spec.lower() == INSTALLED:
            return installed_host(progress)
        if spec and (folder := Path(spec).expanduser()).is_dir():
            return from_directory(folder.resolve(), progress)
    except (OSError, RuntimeError) as error:
        raise InputError(f"The host cannot be read: {error}. Check the path and its permissions.") from error
    raise InputError(
        f"{spec!r} is neither a DSH version nor a folder. Name a version such as 0.1.2-rc.1, a tag such as "
        "`latest`, `installed`, npm:VERSION, pypi:VERSION, or the folder of a checkout or an installation."
    )


class _Fetcher:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._catalogue = Catalogue(progress)

    def release(self, spec: ReleaseSpec) -> Host:
        version = spec.version or self._tagged(str(spec.tag), spec.registries)
        if spec.registries != REGISTRIES:
            return self._from(spec.registries[0], version)
        try:
            return self._from_either(version)
        except Unavailable:
            for registry in ("npm", "pypi"):
                if is_stored(f"{registry}-{version}"):
                    self._progress(f"Using the cached {registry}:{version}, as nothing else could be fetched")
                    return self._from(registry, version)
            raise

    def _tagged(self, tag: str, registries: tuple[Registry, ...]) -> str:
        version = self._catalogue.tagged(tag)
        if version is None:
            raise InputError(
                f"{tag!r} is neither a DSH version nor a folder, and npm has no such tag. "
                f"Its tags: {', '.join(sorted(self._catalogue.tags)) or 'none'}."
            )
        # The user named no version, so one that cannot be had is not their mistake.
        if version not in self._catalogue.listing("npm"):
            raise Unavailable(f"npm's `{tag}` is {version}, which it does not offer. Name a version.")
        needs_wheel = "npm" not in registries and not is_stored(f"pypi-{version}")
        if needs_wheel and version not in self._catalogue.listing("pypi"):
            self._catalogue.require_answers(registries)
            raise Unavailable(
                f"`{tag}` is DSH {version}, which has no wheel for this platform. Use npm:{tag}."
            )
        self._progress(f"`{tag}` is DSH {version}")
        return version

    def _from_either(self, version: str) -> Host:
        if is_stored(f"pypi-{version}") and (wheel := self._from("pypi", version)).runs_profiles:
            return wheel
        sources = remembered_sources(version)
        # The last answers settle it only for what is cached: a wheel may have been published since.
        if not any(is_stored(f"{registry}-{version}") for registry in sources):
            sources = tuple(
                registry for registry in REGISTRIES if version in self._catalogue.listing(registry)
            )
        if not sources:
            raise self._not_on_offer(version, REGISTRIES)
        host = self._from(sources[0], version)
        return host if host.runs_profiles or "npm" not in sources else self._from("npm", version)

    def _from(self, registry: Registry, version: str) -> Host:
        def build(root: Path) -> Host:
            offer = self._catalogue.listing(registry).get(version)
            if offer is None:
                raise self._not_on_offer(version, (registry,))
            return (install_release if registry == "npm" else download_wheel)(offer, root, self._progress)

        return stored_host(f"{registry}-{version}", build, self._progress)

    def _not_on_offer(self, version: str, registries: tuple[Registry, ...]) -> InputError:
        # A registry that did not answer may well have it.
        self._catalogue.require_answers(registries)
        prefix = "" if registries == REGISTRIES else f"{registries[0]}:"
        offered = [prefix + release.version for release in self._catalogue.releases(registries)]
        return InputError(
            f"There is no DSH {prefix}{version}. The newest on offer: {', '.join(offered[-_MAX_LISTED:])}. "
            "`dshrig hosts --available` lists them all."
        )
