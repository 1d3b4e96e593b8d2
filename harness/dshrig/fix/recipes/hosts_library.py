"""Import the host's own copy of a library, such as `schemastery`, where the plain one is not installed."""

from dshrig.fix.job import Changes, Job
from dshrig.fix.manifest import Setting
from dshrig.fix.reading import half
from dshrig.javascript.syntax import above


def mend(job: Job) -> Changes:
    remedy, plain = job.finding.remedy, job.cause.module
    if not remedy or remedy.kind != "use-hosts" or plain != job.cause.package:
        return
    for script in half(job.draft, browser=False):
        for word in script.words(plain):
            _, holder, *_ = *above(word), word, word
            if word.type == "string_fragment" and holder.type in ("import_statement", "export_statement"):
                yield script.replace(word, remedy.package)
    if remedy.package not in job.draft.manifest.names("peerDependencies"):
        # As a peer, it is also left out of a bundle.
        yield Setting(("peerDependencies", remedy.package), "*")
