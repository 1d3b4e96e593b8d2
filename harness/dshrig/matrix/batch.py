"""One job of a matrix, on the machine that has its plugins installed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from dshrig.base.progress import Progress
from dshrig.gate.asking import Asking
from dshrig.gate.request import Request
from dshrig.hosts.host import Host
from dshrig.matrix.job import Job, Outcome
from dshrig.matrix.rows import rows, unknown_cell
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.user_profile import dsh_home
from dshrig.trial.confinement import isolation


def run_batch(
    job: Job,
    request: Request,
    installed: Sequence[Plugin | Unprepared],
    hosts: Mapping[str, Host],
    progress: Progress,
) -> Outcome:
    if config := request.config:
        scenarios = tuple(call for call in config.scenarios if call.plugin in (None, *job.plugins))
        request = replace(request, config=structs.replace(config, scenarios=scenarios))
    plugins = tuple(one for one in installed if isinstance(one, Plugin))
    hidden = (*request.hidden, dsh_home().absolute())
    asking = Asking(request, plugins, hosts.values(), hidden, progress, is_survey=job.is_survey)
    outcome = rows(
        lambda names, subjects: asking.ask([hosts[name] for name in names], subjects, together=False),
        asking.plugins,
        list(hosts),
        job.hosts,
    )
    failed = (one for one in installed if isinstance(one, Unprepared))
    outcome.cells.extend(unknown_cell(one.name, host, one.reason) for one in failed for host in job.hosts)
    return structs.replace(outcome, isolation=isolation(request.sandbox), reused=asking.reused)
