import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import psutil
import pytest

from dshrig.process.tree import ProcessTree, run

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and descriptors")


def test_end_kills_children_detached_children_and_orphans(family, where, jail, work, running_in):
    with ProcessTree(family, **where, stdout=PIPE, jail=jail) as tree, tree.process.stdout as output:
        assert output.readline().strip() == b"ready"
        assert len(running_in(work)) >= 4
        tree.end()
        assert running_in(work) == []
        assert output.read() == b""
        assert tree.process.returncode not in (None, 0)


def test_end_finds_descendants_after_the_started_process_was_killed(family, where, jail, work, running_in):
    argv = [word.replace(", env=bare", "") for word in family]
    with ProcessTree(argv, **where, stdout=PIPE, jail=jail) as tree, tree.process.stdout as output:
        assert output.readline().strip() == b"ready"
        tree.process.kill()
        tree.process.wait()
    assert running_in(work) == []


def test_end_from_many_threads_spares_a_twin(python, where, jail):
    echo = python("print(input())")
    with ProcessTree(echo, **where, stdin=PIPE, stdout=PIPE, jail=jail) as twin:
        tree = ProcessTree(python("import time; time.sleep(120)"), **where, jail=jail)
        with ThreadPoolExecutor(4) as pool:
            statuses = list(pool.map(lambda _: tree.end() or tree.process.returncode, range(4)))
        assert None not in statuses
        assert twin.process.communicate(b"alive\n")[0].strip() == b"alive"


def test_a_tree_outlives_the_thread_that_started_it(python, where, jail):
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(
            ProcessTree, python("print(input())"), **where, stdin=PIPE, stdout=PIPE, jail=jail
        )
    with started.result() as tree:
        assert tree.process.communicate(b"alive\n")[0].strip() == b"alive"


def test_program_is_the_real_program(python, where, jail):
    argv = python("import time; print(flush=True); time.sleep(120)")
    with ProcessTree(argv, **where, stdout=PIPE, jail=jail) as tree, tree.process.stdout as output:
        output.readline()
        assert tree.program().cmdline()[1:] == argv[1:]
    with pytest.raises(psutil.NoSuchProcess):
        tree.program()


def test_run_returns_status_and_text(python, where, jail):
    code = r"import os; os.write(1, b'\xe4\xbd\xa0\xff' + b'x' * 500_000); os.write(2, b'oops'); os._exit(7)"
    result = run(python(code), **where, timeout=60, jail=jail)
    assert (result.returncode, result.stdout, result.stderr) == (7, "你\ufffd" + "x" * 500_000, "oops")


def test_run_passes_the_environment_and_nothing_of_ours(python, where, jail, monkeypatch):
    monkeypatch.setenv("OURS", "secret")
    where["env"]["THEIRS"] = "a=b c"
    code = "import os; print(os.environ.get('OURS'), os.environ['THEIRS'])"
    assert run(python(code), **where, timeout=60, jail=jail).stdout.strip() == "None a=b c"


def test_run_ends_a_descendant_that_holds_its_output(python, where, jail, work, running_in):
    code = """
        import subprocess, sys
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
        print("done")
    """
    assert run(python(code), **where, timeout=60, jail=jail).stdout.strip() == "done"
    assert running_in(work) == []


def test_run_ends_the_tree_on_timeout(family, where, jail, work, running_in):
    with pytest.raises(subprocess.TimeoutExpired):
        run(family, **where, timeout=0.3, jail=jail)
    assert running_in(work) == []


def test_a_missing_program_raises_and_leaves_nothing(where, jail, work):
    before = psutil.Process().children()
    with pytest.raises(FileNotFoundError):
        ProcessTree([work / "absent"], **where, jail=jail)
    assert psutil.Process().children() == before


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGINT", "SIGPIPE"])
def test_death_by_signal_is_passed_on(where, jail, name):
    number = getattr(signal, name)
    if signal.getsignal(number) == signal.SIG_IGN and name == "SIGINT":
        pytest.skip("the tests were started with SIGINT ignored")
    assert run(["sh", "-c", f"kill -{number:d} $$"], **where, timeout=60, jail=jail).returncode == -number


@posix_only
def test_sigterm_reaches_the_program(python, where, jail):
    code = """
        import signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        print(flush=True)
        sys.exit(signal.sigwait([signal.SIGTERM]) + 100)
    """
    with ProcessTree(python(code), **where, stdout=PIPE, jail=jail) as tree, tree.process.stdout as output:
        output.readline()
        tree.process.terminate()
        assert tree.process.wait(60) == signal.SIGTERM + 100


@posix_only
def test_only_the_program_holds_a_passed_descriptor(python, where, jail):
    reader, writer = os.pipe()
    code = f"import os, time; os.write({writer}, b'hello'); os.close({writer}); time.sleep(120)"
    with (
        ProcessTree(python(code), **where, pass_fds=[writer], jail=jail) as tree,
        os.fdopen(reader, "rb") as pipe,
    ):
        os.close(writer)
        assert pipe.read() == b"hello"
        assert tree.process.poll() is None
