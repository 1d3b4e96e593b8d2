"""Add to `files` what the plugin loads and packing leaves behind."""

from dshrig.fix.job import Changes, Job
from dshrig.fix.manifest import Setting


def mend(job: Job) -> Changes:
    is_left_behind = job.finding.remedy and job.finding.remedy.kind == "add-to-files"
    if is_left_behind and isinstance(job.draft.manifest.get("files"), list):
        yield Setting(("files",), job.cause.file.removeprefix("./"), is_item=True)
