"""Take the byte order mark off package.json."""

import codecs

from dshrig.fix.job import Changes, Job
from dshrig.fix.manifest import FILE
from dshrig.fix.script import Edit


def mend(job: Job) -> Changes:
    if job.finding.rule == "bom" and job.draft.manifest.has_bom:
        yield Edit(FILE, 0, len(codecs.BOM_UTF8), b"")
