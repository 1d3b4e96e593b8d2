"""A host from npm, with the dependencies that it had when it was published."""

import json
import time
from pathlib import Path

from dshrig.base.progress import Progress
from dshrig.hosts.host import Host, Source
from dshrig.hosts.layout import survey
from dshrig.hosts.releases import NPM_PACKAGE, Offer
from dshrig.hosts.store import fingerprint
from dshrig.inputs.manifest import read_manifest
from dshrig.tools import toolchain

# The packages of one release reach the registry over several minutes.
_PUBLISHING_MINUTES = 60


def install_release(offer: Offer, root: Path, progress: Progress) -> Host:
    progress(f"Installing DSH {offer.label} from npm")
    if offer.published is None:
        progress(f"The registry gives no date for DSH {offer.label}, so it gets today's dependencies")
    manifest = {"name": "dshrig-host", "private": True, "dependencies": {NPM_PACKAGE: offer.label}}
    settings = {
        "nodeLinker": "hoisted",
        "ignoreScripts": True,
        # An old release accepts newer dependencies than it can boot with.
        "minimumReleaseAge": _age_in_minutes(offer),
        "minimumReleaseAgeStrict": False,
    }
    (root / "package.json").write_text(json.dumps(manifest), encoding="utf-8")
    (root / "pnpm-workspace.yaml").write_text(json.dumps(settings), encoding="utf-8")
    result = toolchain.pnpm("install", "--no-frozen-lockfile", cwd=root, progress=progress)
    if result.returncode != 0:
        raise toolchain.download_error(f"DSH {offer.label} could not be installed from npm", result)
    return installed_in(root, "npm", fingerprint("npm", (root / "pnpm-lock.yaml").read_bytes()))


def installed_in(root: Path, source: Source, identity: str) -> Host:
    application = root / "node_modules" / NPM_PACKAGE
    layout = survey(application, root)
    return Host(
        version=layout.packages[NPM_PACKAGE].version,
        source=source,
        root=root,
        entry=command_script(application),
        runs_profiles=True,
        packages=layout.packages,
        unshipped=layout.unshipped,
        fingerprint=identity,
    )


def command_script(application: Path) -> Path:
    """The script behind the `dsh` command of the package in this folder."""
    manifest = read_manifest(application)
    declared = (manifest.get("bin", "dsh"), manifest.get("bin"))
    return application / next((script for script in declared if isinstance(script, str)), "lib/bin.js")


def _age_in_minutes(offer: Offer) -> int:
    if offer.published is None:
        return 0
    return max(0, int(time.time() - offer.published.timestamp()) // 60 - _PUBLISHING_MINUTES)
