"""The pytest plugin of a worker: each job that it was sent is an item. It reads no file of the controller."""

import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.matrix.job import Job, Orders, Outcome, decode, encode
from dshrig.process.tree import ending_on_signal
from dshrig.reports.redaction import redacted
from dshrig.storage.scratch import scratch


def pytest_collection(session: pytest.Session) -> bool:
    sent: dict[str, Any] = session.config.workerinput  # type: ignore[attr-defined]
    orders = decode(sent["dshrig_orders"], Orders)
    session.items = [
        _JobItem.from_parent(session, name=str(index), nodeid=str(index), job=job, orders=orders, sent=sent)
        for index, job in enumerate(orders.jobs)
    ]
    session.config.hook.pytest_collection_finish(session=session)
    return True


class _JobItem(pytest.Item):
    def __init__(self, *, job: Job, orders: Orders, sent: dict[str, Any], **rest: Any) -> None:
        super().__init__(**rest)
        self._job, self._orders, self._channel = job, orders, sent["dshrig_channel"]

    def runtest(self) -> None:
        # A socket gateway may run this on a thread, where Python takes no signals.
        is_main = threading.current_thread() is threading.main_thread()
        with ending_on_signal() if is_main else nullcontext(), scratch("matrix-job") as folder:
            tarballs = [
                self._fetch(name, folder / f"{index}.tgz") for index, name in enumerate(self._job.plugins)
            ]
            try:
                outcome = run_job(self._job, self._orders, tarballs)
            except DshrigError as error:
                outcome = Outcome(problem=redacted(str(error)))
        self.user_properties.append(("outcome", encode(outcome)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
        place = excinfo.traceback[-1]
        return f"{excinfo.value!r} at {Path(place.path).name}:{place.lineno + 1}"

    def teardown(self) -> None:
        self.user_properties.clear()

    def _fetch(self, plugin: str, path: Path) -> Path:
        with path.open("wb") as file:
            while True:
                self._channel.send((plugin, file.tell()))
                if not file.write(self._channel.receive()):
                    return path


def run_job(job: Job, orders: Orders, tarballs: list[Path]) -> Outcome:
    options, config = orders.options, orders.options.config
    if config:
        scenarios = tuple(call for call in config.scenarios if call.plugin in (None, *job.plugins))
        config = replace(config, overruled=True, scenarios=() if job.is_census else scenarios)
    report = run_gate(
        Request(
            plugins=tuple(map(str, tarballs)),
            baseline=job.baseline and orders.hosts[job.baseline],
            target=orders.hosts[job.target],
            allow_scripts=options.allow_scripts,
            sandbox=options.sandbox,
            browser=options.browser and not job.is_census,
            timeout=options.timeout,
            hidden=tuple(map(Path, orders.hidden)),
            config=config,
        )
    )
    for name, host in zip(filter(None, (job.baseline, job.target)), report.hosts, strict=True):
        if host.problem or host.version != name:
            raise Unavailable(
                host.problem or f"On the worker, {host.requested} is DSH {host.version}, not {name}."
            )
    return Outcome(
        # Redacted here already, because an outcome is kept on disk, and only the worker knows its own home.
        results={one.name: replace(redacted(one), name=one.name) for one in report.plugins},
        checks=redacted(report.checks),
        isolation=redacted(report.isolation),
        changes=redacted(report.host_changes),
    )
