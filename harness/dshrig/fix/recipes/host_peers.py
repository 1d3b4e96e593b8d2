"""Move the host's own packages from `dependencies` to `peerDependencies`."""

from dshrig.checks.load.second_copy import STATEFUL
from dshrig.fix.job import Changes, Job
from dshrig.fix.manifest import Setting
from dshrig.plugins.outputs import build_scripts


def mend(job: Job) -> Changes:
    if job.finding.rule != "second-copy":
        return
    manifest, upgrade = job.draft.manifest, job.upgrade
    hosts = [upgrade.target, *[upgrade.baseline] * upgrade.keeps_baseline]
    for section in ("dependencies", "optionalDependencies"):
        # All at once, since each of them brings copies of the others.
        for name in manifest.names(section):
            if name.startswith(STATEFUL) and all(name in host.packages for host in hosts):
                yield Setting((section, name), None)
                for home in ("peerDependencies", *["devDependencies"] * bool(build_scripts(manifest))):
                    if name not in manifest.names(home):
                        yield Setting((home, name), str(manifest.get(section, name)))
