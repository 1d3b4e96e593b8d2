"""The shim and a real host, given the same children, must agree."""

import ast
import os
import signal
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tests.lines import RELEASES, real_host_of

from dshrig.replay.providers import provider_of
from dshrig.seams.basics import AbortSignal, SeamError
from dshrig.seams.subprocess import Collect, StdinData
from dshrig_conformance.host.subprocess_stage import (
    DEADLINE_SECONDS,
    LONG_GRACE_MS,
    Stage,
    eventually,
    is_running,
    outcome,
    posix_only,
    stdout,
)

pytestmark = pytest.mark.real_host
quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module", params=RELEASES)
def agree(request, tmp_path_factory):
    def run(provider, scenario, host_env):
        with (
            provider.scope() if host_env is None else provider.bare_scope(host_env) as scope,
            closing(Stage(scope.ctx.subprocess, tmp_path_factory.mktemp("stage"))) as stage,
        ):
            return scenario(stage)

    shim = provider_of(f"shim:{request.param}")
    with closing(provider_of(real_host_of(request.param))) as real:

        def check(scenario, host_env=None):
            assert run(shim, scenario, host_env) == run(real, scenario, host_env)

        yield check


whole_characters = st.text("a\n\0é€😀\ufeff\ufffd", max_size=6).map(str.encode)
cut_characters = st.builds(
    lambda data, start, end: data[start:end], whole_characters, *[st.integers(0, 8)] * 2
)
# Overlong, a surrogate, past U+10FFFF, and bytes that start nothing.
never_valid = st.sampled_from(
    [b"\xc0\x80", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xfe\xff"]
)
pieces = whole_characters | cut_characters | never_valid | st.binary(max_size=8)
chunks = st.lists(st.lists(pieces, min_size=1, max_size=3).map(b"".join), min_size=1, max_size=4)
limits = st.builds(Collect, st.integers(0, 24), st.none() | st.integers(0, 60))


def portable(read):
    return replace(read, spill_path=read.spill_path and Path(read.spill_path).read_bytes())


@quick
@given(chunks, limits, st.lists(st.integers(-2, 50), max_size=4))
@example([b"0123456789", b"A"], Collect(4, 10), [6, 7])
@example([bytes(range(256)) * 8], Collect(4096, 0), [129, 195, 241])
def test_reads_after_every_chunk(agree, chunks, limits, offsets):
    def scenario(stage):
        handle = stage.spawn(
            f"for n, chunk in enumerate({chunks}): hear(str(n)); write(chunk)", stdout=limits
        )
        output, reads, total = stdout(handle), [], 0
        for index, chunk in enumerate(chunks):
            before, total = total, total + len(chunk)
            stage.say(str(index))
            eventually(lambda total=total: output.read_from(0).next_offset == total, "the chunk arrives")
            reads += [portable(output.read_from(offset)) for offset in (0, before, *offsets)]
        return reads, outcome(handle), portable(output.read_from(0))

    agree(scenario)


@settings(quick, max_examples=10)
@given(pieces, st.integers(20_000, 100_000), st.integers(1, 70_000), st.integers(-1, 1))
def test_floods_near_the_spill_cap(agree, piece, repeats, window, margin):
    piece += b"."
    limits = Collect(window, len(piece) * repeats + margin)

    def scenario(stage):
        handle = stage.spawn(f"write({piece} * {repeats}, sys.stderr)", stderr=limits)
        return outcome(handle), portable(handle.collected_stderr.read_from(0))

    agree(scenario)


@settings(quick, max_examples=15)
@given(st.text(max_size=20), st.integers(0, 255))
def test_input_and_exit_codes(agree, text, code):
    def scenario(stage):
        handle = stage.spawn(f"write(sys.stdin.buffer.read()); os._exit({code})", stdin=StdinData(text))
        return outcome(handle), stdout(handle).read_from(0)

    agree(scenario)


# Those that dump core are left out, so that no crash reporter wakes.
SIGNAL_NAMES = "HUP INT KILL USR1 USR2 PIPE ALRM TERM VTALRM PROF IO PWR STKFLT WINCH URG CHLD RTMIN RTMAX"


@posix_only
@quick
@given(st.sampled_from([name for name in SIGNAL_NAMES.split() if hasattr(signal, f"SIG{name}")] or ["TERM"]))
def test_death_by_signal(agree, name):
    reset = "" if name == "KILL" else f"signal.signal(signal.SIG{name}, signal.SIG_DFL); "
    program = f"import signal; {reset}os.kill(os.getpid(), signal.SIG{name}); sys.exit(3)"
    agree(lambda stage: outcome(stage.spawn(program)))


REACTIONS = {"dies": "", "ignores": "on_term(); ", "exits": "on_term(lambda: os._exit(5)); "}


@posix_only
@settings(quick, max_examples=18)
@given(st.sampled_from(list(REACTIONS)), st.sampled_from([None, "dies", "ignores"]), st.booleans())
def test_the_ladder(agree, root, heir, by_abort):
    # With a short grace, a child that obeys slowly on a busy machine is killed too.
    grace_ms = LONG_GRACE_MS if "ignores" not in (root, heir) else 1000 if root == "exits" else 50

    def scenario(stage):
        abort = AbortSignal()
        program = stage.descendant(REACTIONS[heir] + "stay('heir')") if heir else ""
        handle = stage.spawn(program + REACTIONS[root] + "stay('root')", grace_ms=grace_ms, signal=abort)
        pids = [stage.pid("root"), *([stage.pid("heir")] if heir else [])]
        abort.abort() if by_abort else handle.terminate()
        return outcome(handle), handle.wait_for_exit().result(DEADLINE_SECONDS), list(map(is_running, pids))

    agree(scenario)


@posix_only
@pytest.mark.parametrize("by_abort", [False, True])
def test_stopping_a_descendant_after_done(agree, by_abort):
    def scenario(stage):
        abort = AbortSignal()
        # It lets go of the pipes, so that `done` does not wait out the grace.
        program = stage.descendant("os.close(1); os.close(2); stay('heir')")
        handle = stage.spawn(program + "hear('heir')", signal=abort)
        ended = outcome(handle)
        abort.abort() if by_abort else handle.terminate()
        return ended, stage.answers("heir")

    agree(scenario)


words = st.sampled_from(
    ["KEY", "Key", "KE", "Y", "token", "SECRET", "PASSWORD", "PASS", "DSH", "dsh_", "_", "é"]
)
# The long s and the Kelvin sign match ASCII letters under some rules of case folding.
names = st.lists(words | st.sampled_from(["ſecret", "\u212aey", "dſh_"]), min_size=1, max_size=2).map(
    lambda parts: "".join(parts) + "RIG"
)
values = st.text("a =\n一😀", max_size=4)


@quick
@given(st.dictionaries(names, values, max_size=8), st.data())
@example({"dſh_RIG": "a", "ſecretRIG": "a", "\u212aeyRIG": "a"}, None)
def test_environments(agree, host, data):
    reused = st.sampled_from([*host, "RIG"])
    extra = data.draw(st.dictionaries(names | reused, st.none() | values, max_size=4)) if data else {}

    def scenario(stage):
        stage.spawn(
            "say('env', ascii({n: v for n, v in os.environ.items() if n.endswith('RIG')}))", env=extra
        )
        return ast.literal_eval(stage.hear("env"))

    agree(scenario, host)


@contextmanager
def noting_failure(results, stage):
    try:
        yield
    except SeamError as error:
        results.append((error.code, str(error).replace(str(stage.folder), "")))


def furnish(folder):
    (folder / "folder").mkdir()
    (folder / "plain").write_text("", "utf-8")
    (folder / "script").write_text('echo "ran $1"\n', "utf-8")
    (folder / "script").chmod(0o755)
    (folder / "link").symlink_to("script")
    (folder / "loop").symlink_to("loop")


entries = st.sampled_from(["", "folder", "plain", "script", "link", "loop", "absent", "folder/.."])
forms = st.sampled_from(["{name}", "./{name}", "{root}/{name}", "{root}/{name}/"])


@posix_only
@settings(quick, max_examples=100)
@given(entries, forms, st.sampled_from(["", "folder"]) | entries, st.lists(entries, min_size=1, max_size=3))
@example("script", "{name}", "", [""])
@example("script", "./{name}", "", ["absent"])
def test_finding_and_refusing_programs(agree, name, form, cwd, path):
    def scenario(stage):
        furnish(stage.folder)
        command = form.format(root=stage.folder, name=name)
        env = {"PATH": os.pathsep.join(f"{stage.folder}/{entry}" for entry in path)}
        results = []
        with noting_failure(results, stage):
            found = stage.service.resolve_executable(command, env).result(DEADLINE_SECONDS)
            results.append(found.replace(str(stage.folder), ""))
        with noting_failure(results, stage):
            handle = stage.spawn(argv=[command, "once"], cwd=f"{stage.folder}/{cwd}", env=env)
            results.append("spawned")
            results += [outcome(handle), stdout(handle).read_from(0)]
        return results

    agree(scenario)
