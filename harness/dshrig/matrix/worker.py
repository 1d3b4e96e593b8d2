"""The pytest plugin of a worker: each job that it was sent is an item. It reads no file of the controller."""

import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import asdict, replace

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.base.progress import silent
from dshrig.config.apply import configured
from dshrig.gate.request import Request
from dshrig.hosts.obtain import obtain
from dshrig.matrix.batch import run_batch
from dshrig.matrix.job import Job, Orders, Outcome, decode, encode
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate_all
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
    options = orders.options
    request = Request(
        baseline=None,
        target="",
        rerun=orders.rerun,
        hidden=tuple(map(Path, orders.hidden)),
        **asdict(options),
    )
    hosts = {name: obtain(spec) for name, spec in orders.hosts.items()}
    for name, host in hosts.items():
        if host.version != name:
            raise Unavailable(f"On the worker, {orders.hosts[name]} is DSH {host.version}, not {name}.")
    with scratch("plugins") as folder:
        sources = locate_all([str(tarball) for tarball in tarballs])
        installed = install(sources, folder, options.allow_scripts, silent, options.sandbox, options.build)
        config = options.config and replace(options.config, overruled=True)
        return run_batch(job, request, configured(installed, config)[0], hosts, silent)
