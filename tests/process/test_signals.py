import json
import signal
import sys

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

TRIALS = """
    import json, os, signal, sys, threading
    from pathlib import Path
    from dshrig.process.jail import Jail
    from dshrig.process.interrupts import Interrupted
    from dshrig.process.tree import ProcessTree, ending_on_signal
    from dshrig.storage.scratch import scratch

    argv, jailed, main_thread_waits_on = json.loads(sys.argv[1])
    # Under nohup it would be inherited as ignored, which dshrig respects.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

    def start(folder):
        jail = Jail((folder,), (Path(sys.base_prefix),)) if jailed else None
        return ProcessTree(argv, cwd=folder, env={}, stdout=None, jail=jail)

    def trial():
        with scratch("trial") as folder:
            try:
                with start(folder) as tree:
                    tree.process.wait()
            except Interrupted:
                try:
                    start(folder)
                except Interrupted:
                    print("refused", flush=True)
                    input()

    try:
        with ending_on_signal():
            if main_thread_waits_on == "process":
                with scratch("trial") as folder, start(folder) as tree:
                    tree.process.wait()
            else:
                worker = threading.Thread(target=trial)
                worker.start()
                worker.join()
    except KeyboardInterrupt:
        sys.exit(130)
"""


@pytest.fixture
def start_trial(driver, family, jail, work, running_in):
    def start(main_thread_waits_on):
        orders = json.dumps([family, bool(jail), main_thread_waits_on])
        process = driver(TRIALS, orders, env={"TMPDIR": str(work)})
        assert process.stdout.readline() == "ready\n"
        assert len(running_in(work)) >= 4
        return process

    return start


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_workers_unwind_despite_a_second_signal(start_trial, work, running_in, name):
    process = start_trial("thread")
    process.send_signal(getattr(signal, name))
    assert process.stdout.readline() == "refused\n"
    assert running_in(work) == []
    process.send_signal(signal.SIGINT)
    process.communicate("go on\n", timeout=60)
    assert process.returncode == 130
    assert list(work.iterdir()) == []


def test_a_trial_in_the_main_thread_unwinds(start_trial, work, running_in):
    process = start_trial("process")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert running_in(work) == []
    assert list(work.iterdir()) == []


def test_nothing_survives_sigkill(start_trial, work, running_in):
    process = start_trial("thread")
    family = running_in(work)
    process.kill()
    # Every member of the family holds this pipe, so it closes when the last one dies.
    process.communicate(timeout=60)
    psutil.wait_procs([member for member in family if member in running_in(work)], timeout=60)
    assert running_in(work) == []


def test_an_undisturbed_run_gets_its_handlers_back(driver):
    code = """
        import signal
        from dshrig.process.tree import ending_on_signal
        before = signal.getsignal(signal.SIGTERM)
        with ending_on_signal():
            print(signal.getsignal(signal.SIGTERM) == before)
        print(signal.getsignal(signal.SIGTERM) == before)
    """
    assert driver(code).communicate(timeout=60)[0].split() == ["False", "True"]


def test_a_second_signal_does_not_cut_the_main_threads_clean_up_short(driver):
    code = """
        import signal
        from dshrig.process.tree import ending_on_signal
        try:
            with ending_on_signal():
                try:
                    signal.raise_signal(signal.SIGTERM)
                    print("carried on")
                finally:
                    signal.raise_signal(signal.SIGINT)
                    print("cleaned")
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)
            print("stopped")
    """
    assert driver(code).communicate(timeout=60)[0].split() == ["cleaned", "stopped"]
