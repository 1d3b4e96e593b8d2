"""What a `wsl` call gives back."""

from pathlib import Path

from dshrig_conformance.requirement import requirement
from dshrig_conformance.wsl.stage import SOURCE, WINDOW, Stage

PLAIN = {
    "exitCode": 0,
    "signal": None,
    "timedOut": False,
    "truncated": False,
    "stdout": "é\n",
    "stdoutTotalBytes": 3,
    "stdoutDroppedBytes": 0,
    "stderrDroppedBytes": 0,
    "stdoutSpillPath": None,
    "stderrSpillPath": None,
    "jobId": None,
}
NUMBERS = "".join(f"{number}\n" for number in range(1, 30_001))


@requirement("result.value", source=SOURCE)
def test_value(wsl: Stage) -> None:
    """The value has all fourteen fields, with null where one does not apply."""
    value = wsl.run("echo é").value
    assert sorted({*PLAIN, "timeoutMs", "stderr", "stderrTotalBytes"} - value.keys()) == []
    assert {name: value[name] for name in PLAIN} == PLAIN


@requirement("result.streams", source=SOURCE)
def test_streams(wsl: Stage) -> None:
    """The value keeps stdout and stderr apart, and the model reads both."""
    result = wsl.run("echo out-$((1+1)); echo err-$((1+1)) >&2")
    assert result.value["stdout"] == "out-2\n"
    assert "err-2" in result.value["stderr"]
    assert [word for word in ("out-2", "err-2") if word not in result.text] == []


@requirement("result.noise", source=SOURCE)
def test_noise(wsl: Stage) -> None:
    """The launcher's proxy warning and the screen-size line of procps are dropped from stderr."""
    wsl.change_machine(warns_of_proxy=True)
    text = wsl.run("echo 'your 131072x1 screen size is bogus. expect trouble' >&2; echo kept >&2").text
    assert [word for word in ("proxy", "bogus", "kept") if word in text.replace("\0", "")] == ["kept"]


@requirement("marker.exit", source=SOURCE)
def test_exit(wsl: Stage) -> None:
    """A failing command is a result, with `[exit code: N]`."""
    result = wsl.run("exit 3")
    assert "[exit code: 3]" in result.text
    assert result.value["exitCode"] == 3


@requirement("marker.signal", source=SOURCE)
def test_signal(wsl: Stage) -> None:
    """A launcher that a signal ends gives `[killed by signal: NAME]`."""
    result = wsl.run("kill -KILL $PPID")
    assert "[killed by signal: SIGKILL]" in result.text
    assert (result.value["signal"], result.value["timedOut"]) == ("SIGKILL", False)


@requirement("timeout.marker", source=SOURCE)
def test_timeout(wsl: Stage) -> None:
    """A command that outlasts `timeoutMs` gives `[timed out after Nms; the command was killed]`."""
    result = wsl.run("sleep 120", timeoutMs=300)
    assert "[timed out after 300ms; the command was killed]" in result.text
    assert (result.value["timedOut"], result.value["timeoutMs"]) == (True, 300)


@requirement("timeout.ends-tree", source=SOURCE)
def test_timeout_ends_tree(wsl: Stage) -> None:
    """A timeout ends the Linux side, with its children."""
    with wsl.sleeper() as sleeper:
        # On a busy machine the time may run out before the command has begun.
        for timeout_ms in (500, 2000, 8000):
            if not sleeper.has_begun():
                wsl.run(sleeper.command, timeoutMs=timeout_ms)
        sleeper.await_start()
        sleeper.await_end()


@requirement("timeout.limits", source=SOURCE)
def test_timeout_limits(wsl: Stage) -> None:
    """The deadline is 10 minutes by default and 24 hours at most, and the value has the one in force."""
    deadlines = [wsl.run("true", **given).value["timeoutMs"] for given in ({}, {"timeoutMs": 10**9})]
    assert deadlines == [600_000, 86_400_000]


@requirement("truncation.tail", source=SOURCE)
def test_tail(wsl: Stage) -> None:
    """The last 64 KiB of a stream are kept, and the value counts what was dropped."""
    value = wsl.run("seq 30000").value
    counts = [value[name] for name in ("truncated", "stdoutTotalBytes", "stdoutDroppedBytes")]
    assert counts == [True, len(NUMBERS), len(NUMBERS) - WINDOW]
    assert value["stdout"] == NUMBERS[-WINDOW:]


@requirement("truncation.marker", source=SOURCE)
def test_truncation_marker(wsl: Stage) -> None:
    """Each cut stream gets a marker with the window, the total and a file that holds all of it."""
    result = wsl.run("seq 30000; seq 30000 >&2")
    for stream in ("stdout", "stderr"):
        total, spill = result.value[f"{stream}TotalBytes"], result.value[f"{stream}SpillPath"]
        kept = f"at most the last {WINDOW} of {total} bytes were kept"
        assert f"[{stream} truncated: {kept}; full stream: {spill}]" in result.text[-2000:]
        assert Path(spill).read_text("utf-8").endswith(NUMBERS), f"{spill} is not the whole stream"


@requirement("truncation.fits", source=SOURCE)
def test_fits(wsl: Stage) -> None:
    """A stream of exactly 64 KiB is whole, and has no marker."""
    result = wsl.run(f"seq 30000 | tail -c {WINDOW}")
    assert (len(result.value["stdout"]), result.value["truncated"]) == (WINDOW, False)
    assert "truncated" not in result.text[-2000:]
