"""Set a config key of one of the host's rows by its new name too. Each host ignores the other's."""

import re

from dshrig.fix.job import Changes, Job
from dshrig.fix.script import Edit


def mend(job: Job) -> Changes:
    found, file, number = job.succession("config-key"), job.finding.file, job.finding.line
    if not (found and file and number and job.draft.has(file)):
        return
    old, new = found[0].name.encode(), found[1].thing.name.encode()
    lines = job.draft.read(file).split(b"\n")
    # Only a plain value that ends on its line.
    plain = re.fullmatch(rb"( *)%s(: +[^\s|>&\[{#][^\r]*?)(\r?)" % old, lines[number - 1])
    if not plain or b"".join(lines[number : number + 1]).startswith(plain[1] + b" "):
        return
    start = sum(len(line) + 1 for line in lines[: number - 1]) + len(plain[1])
    both = old + plain[2] + plain[3] + b"\n" + plain[1] if job.upgrade.keeps_baseline else b""
    yield Edit(file, start, start + len(old), both + new)
