"""What a child is given, and what `spawn` refuses."""

import ast
import math
import sys
from pathlib import Path

import pytest

from dshrig.seams.basics import AbortSignal, SeamError
from dshrig.seams.provider import Provider
from dshrig.seams.subprocess import Outcome
from dshrig_conformance.host.subprocess_stage import (
    DEADLINE_SECONDS,
    PYTHON,
    SCRUB,
    SPAWN,
    Stage,
    outcome,
    posix_only,
    stdout,
    summary,
)
from dshrig_conformance.requirement import Observed, requirement


def refusal(stage: Stage, **changes: object) -> SeamError:
    with pytest.raises(SeamError) as thrown:
        stage.spawn("", **changes)
    return thrown.value


def late_failure(stage: Stage, **changes: object) -> SeamError:
    error = stage.spawn("", **changes).done.exception(DEADLINE_SECONDS)
    assert isinstance(error, SeamError)
    return error


def seen_by_child(
    provider: Provider, folder: Path, host: dict[str, str], extra: dict[str, str | None]
) -> dict[str, str]:
    """The child's values for the names that the test has set."""
    program = f"say('env', ascii({{n: os.environ[n] for n in {[*host, *extra]} if n in os.environ}}))"
    with provider.bare_scope(host) as scope:
        stage = Stage(scope.ctx.subprocess, folder)
        stage.spawn(program, env=extra)
        return dict(ast.literal_eval(stage.hear("env")))


@requirement("subprocess.exit-code", source=SPAWN)
def test_any_exit_code_is_an_outcome(stage: Stage, observed: Observed) -> None:
    """`done` resolves with the exit code, whether or not it is zero."""
    outcomes = [outcome(stage.spawn(f"sys.exit({code})")) for code in (0, 143)]
    observed(outcomes=outcomes)
    assert outcomes == [Outcome(0, None), Outcome(143, None)]


@requirement("subprocess.pid", source=SPAWN)
def test_the_handle_has_the_pid(stage: Stage, observed: Observed) -> None:
    """A handle's `pid` is the child's, or -1 if the spawn failed."""
    handle = stage.spawn("say('parent', os.getppid()); stay('child')")
    observed(has_pid=handle.pid is not None)
    # On Windows, a virtual environment's python.exe starts the interpreter as its own child.
    is_launcher = sys.platform == "win32" and handle.pid == stage.pid("parent")
    assert handle.pid == stage.pid("parent" if is_launcher else "child")
    assert stage.spawn(argv=[str(stage.folder / "absent")]).pid == -1


@requirement("subprocess.argv-verbatim", source=SPAWN)
def test_no_shell_reads_the_arguments(stage: Stage) -> None:
    """Arguments reach the child unchanged, with no shell between."""
    arguments = ["", "two words", "$HOME", "%PATH%", "*", "'\"\\", "一;\n"]
    stage.spawn(argv=[*stage.command("say('argv', ascii(sys.argv[1:]))"), *arguments])
    assert ast.literal_eval(stage.hear("argv")) == arguments


@requirement("subprocess.cwd", source=SPAWN)
def test_the_child_starts_in_cwd(stage: Stage) -> None:
    """The child starts in `cwd`."""
    folder = stage.folder / "工作 folder"
    folder.mkdir()
    stage.spawn("say('cwd', os.getcwd())", cwd=str(folder))
    assert folder.samefile(stage.hear("cwd"))


@requirement("subprocess.env-scrubbed", source=SCRUB)
def test_secrets_are_not_inherited(dsh_provider: Provider, tmp_path: Path, observed: Observed) -> None:
    """Children inherit all but names with KEY, PASSWORD, SECRET or TOKEN, or DSH_ first, in any case."""
    withheld = ["RIG_API_KEY", "MONKEYS", "rig_password", "RigSecret", "TOKEN_RIG", "DSH_RIG", "dsh_lower"]
    kept = ["RIG_PLAIN", "RIG_DSH_INSIDE", "DSHRIG_SAMPLE", "RIG_PASSWD"]
    seen = seen_by_child(dsh_provider, tmp_path, dict.fromkeys(withheld + kept, "value"), {})
    observed(inherited=sorted(seen))
    assert seen == dict.fromkeys(kept, "value")


@requirement("subprocess.env-overlay", source=SPAWN)
def test_explicit_entries_always_arrive(dsh_provider: Provider, tmp_path: Path) -> None:
    """Entries of `env` replace inherited ones, and are never scrubbed."""
    extra: dict[str, str | None] = {"RIG_PLAIN": "new=一", "RIG_TOKEN": "given", "DSH_RIG": "given"}
    assert seen_by_child(dsh_provider, tmp_path, {"RIG_PLAIN": "old", "RIG_TOKEN": "old"}, extra) == extra


@requirement("subprocess.env-reserved", source=SPAWN)
def test_a_reserved_entry_is_never_dropped(stage: Stage, observed: Observed) -> None:
    """`DSH_SUBPROCESS_CONTROL` in `env` reaches the child, or else `spawn` throws that it is reserved."""
    name = "DSH_SUBPROCESS_CONTROL"
    try:
        stage.spawn(f"say('value', os.environ.get({name!r}))", env={name: "given"})
        seen = stage.hear("value")
    except SeamError as error:
        seen = "refused" if "is reserved" in str(error) else str(error)
    observed(seen=seen)
    assert seen in ("given", "refused")


@requirement("subprocess.env-delete", source=SPAWN)
def test_an_undefined_entry_deletes(dsh_provider: Provider, tmp_path: Path) -> None:
    """An undefined entry of `env` deletes the inherited name."""
    seen = seen_by_child(dsh_provider, tmp_path, {"RIG_GONE": "old", "RIG_KEPT": "old"}, {"RIG_GONE": None})
    assert seen == {"RIG_KEPT": "old"}


@requirement("subprocess.grace-range", source=SPAWN)
def test_the_grace_must_fit_a_timer(stage: Stage, observed: Observed) -> None:
    """`spawn` throws unless `graceMs` is above 0 and at most 2147483647."""
    messages = {str(refusal(stage, grace_ms=grace)) for grace in (0, -1, 2**31, math.inf, math.nan)}
    observed(messages=messages)
    assert messages == {"subprocess graceMs must be a positive finite number no greater than 2147483647"}
    assert {outcome(stage.spawn(grace_ms=grace)) for grace in (0.5, 2**31 - 1)} == {Outcome(0, None)}


@requirement("subprocess.aborted-before-spawn", source=SPAWN)
def test_a_fired_signal_is_refused(stage: Stage, observed: Observed) -> None:
    """`spawn` throws, with the reason, if the signal has fired already."""
    signal = AbortSignal()
    signal.abort("too late")
    message = str(refusal(stage, signal=signal))
    observed(message=message)
    assert message == "aborted before spawn: too late"


@requirement("subprocess.empty-program", source=SPAWN)
def test_a_program_must_be_named(stage: Stage, observed: Observed) -> None:
    """`spawn` throws if `argv[0]` is missing or empty."""
    messages = {str(refusal(stage, argv=argv)) for argv in ([], ["", "argument"])}
    observed(messages=messages)
    assert messages == {"invalid argv: expected a non-empty program name at argv[0]"}


@requirement("subprocess.nul-refused", source=SPAWN)
def test_a_nul_is_refused(stage: Stage) -> None:
    """`spawn` throws ERR_INVALID_ARG_VALUE for a NUL in an argument, the folder or the environment."""
    errors = [
        refusal(stage, argv=[*PYTHON, "a\0"]),
        refusal(stage, cwd="a\0"),
        refusal(stage, env={"A": "\0"}),
    ]
    assert [error.code for error in errors] == ["ERR_INVALID_ARG_VALUE"] * 3


@posix_only
@requirement("subprocess.argument-too-long", source=SPAWN)
def test_an_oversized_argument_is_refused(stage: Stage) -> None:
    """`spawn` throws E2BIG for an argument that is too long for the system."""
    assert refusal(stage, argv=[*stage.command(""), "x" * (2**21 + 1)]).code == "E2BIG"


@requirement("subprocess.missing-program", source=SPAWN)
def test_a_missing_program_rejects_done(stage: Stage, observed: Observed) -> None:
    """For a missing program, `spawn` returns a handle whose `done` rejects with ENOENT."""
    error = late_failure(stage, argv=["dshrig-absent"])
    observed(message=str(error), code=error.code)
    assert (str(error), error.code) == ("spawn dshrig-absent ENOENT", "ENOENT")


@requirement("subprocess.missing-cwd", source=SPAWN)
def test_a_missing_folder_looks_like_a_missing_program(stage: Stage) -> None:
    """A missing `cwd` rejects `done` with ENOENT, and the message names the program."""
    error = late_failure(stage, cwd=str(stage.folder / "absent"))
    assert (str(error), error.code) == (f"spawn {sys.executable} ENOENT", "ENOENT")


@posix_only
@requirement("subprocess.not-executable", source=SPAWN)
def test_a_plain_file_rejects_done(stage: Stage) -> None:
    """A program that may not be executed rejects `done` with EACCES."""
    stage.say("plain")
    assert late_failure(stage, argv=[str(stage.folder / "plain")]).code == "EACCES"


@requirement("subprocess.failed-handle", source=SPAWN)
def test_a_failed_handle_is_safe_to_use(stage: Stage) -> None:
    """The handle of a failed spawn has no output and no tree, and can be terminated."""
    handle = stage.spawn(argv=["dshrig-absent"])
    assert handle.done.exception(DEADLINE_SECONDS)
    handle.terminate()
    assert handle.wait_for_exit().result(DEADLINE_SECONDS) is True
    assert summary(stdout(handle).read_from(0)) == ("", 0, False)
