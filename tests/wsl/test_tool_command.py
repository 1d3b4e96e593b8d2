"""`wsl` in the foreground."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from dshrig.seams.basics import AbortSignal
from dshrig_conformance.host.subprocess_stage import eventually, is_running

AWKWARD = 'it\'s "so" $HOME `id` \\ \n 汉字 😀 !'
STUBBORN = "sh -c 'trap \"\" TERM; echo $$ >pid.part; mv pid.part pid; exec sleep 60' >/dev/null 2>&1 & wait"


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("echo out", "out\n"),
        ("true", "(no output)"),
        ("# only a comment", "(no output)"),
        ("cat", "(no output)"),
        ("exit 3", "(no output)\n[exit code: 3]"),
        (r"printf out; printf 'a\r\nb' >&2; exit 1", "out\n[stderr]\na\nb\n[exit code: 1]"),
        ("echo err >&2", "[stderr]\nerr\n"),
        ("kill -KILL $PPID", "(no output)\n[killed by signal: SIGKILL]"),
        ("echo 'your 131072x1 screen size is bogus. expect trouble' >&2", "(no output)"),
        ("echo 'wsl: a proxy on localhost' >&2", "[stderr]\nwsl: a proxy on localhost\n"),
    ],
)
def test_text_of_a_result(wsl, command, text):
    assert wsl.run(command).text == text


def test_value_and_argv(wsl):
    assert wsl.run("echo é").value == {
        **dict.fromkeys(("signal", "stdoutSpillPath", "stderrSpillPath", "jobId")),
        **dict.fromkeys(("exitCode", "stdoutDroppedBytes", "stderrTotalBytes", "stderrDroppedBytes"), 0),
        "timedOut": False,
        "timeoutMs": 600_000,
        "truncated": False,
        "stdout": "é\n",
        "stderr": "",
        "stdoutTotalBytes": 3,
    }
    [argv] = wsl.fake.launches()
    assert argv[:3] == ["-e", "bash", "-lc"]
    assert argv[3].endswith("cd ~ || exit\necho é")


def test_the_call_chooses_the_distro_before_the_setting(mount):
    wsl = mount(DISTRO=" debian ")
    assert wsl.run("echo $WSL_DISTRO_NAME").text == "Debian\n"
    assert wsl.run("echo $WSL_DISTRO_NAME", distro="Ubuntu").text == "Ubuntu\n"


def test_env_and_stdin_arrive_as_given(wsl):
    assert wsl.run("printenv A; cat", env={"A": AWKWARD}, stdin=AWKWARD).text == f"{AWKWARD}\n{AWKWARD}"


def test_shell_facts_are_forwarded_for_each_call(wsl):
    wsl.scope.ctx.shell_env().register("test", {"DSH_OTHER": "not forwarded"}, lambda _: {"DSH_OTHER": "x"})
    show = 'echo "$DSH_SHELL,${DSH_OTHER-unset},${DSH_HOME:+home},$DSH_SESSION_ID"'
    first, second = (wsl.run(show, wsl.scope.agent()).text for _ in range(2))
    assert first.startswith("1,unset,home,")
    assert first != second
    assert wsl.run(show, env={"DSH_SHELL": "mine"}).text == "mine,unset,home,\n"


def test_the_home_is_translated_and_the_web_url_left_behind(wsl, monkeypatch):
    facts = {"DSH_HOME": r"C:\O'Neil\.dsh", "DSH_WEB_URL": "unreachable"}
    monkeypatch.setattr(type(wsl.scope.ctx), "shell_env", lambda _: SimpleNamespace(collect=lambda _: facts))
    assert (
        wsl.run("printenv DSH_HOME DSH_WEB_URL").value["stdout"] == f"{wsl.fake.mount_root}/c/O'Neil/.dsh\n"
    )


def test_workdirs(wsl):
    home, drives = wsl.fake.home, wsl.fake.mount_root
    for given, folder in {
        "": home,
        "~/my dir": home / "my dir",
        "~/$USER": home / "$USER",
        r"D:\R&D\x": drives / "d/R&D/x",
        r"C:\O'Brien\p": drives / "c/O'Brien/p",
        "c:/src": drives / "c/src",
        rf"\\wsl.localhost\ubuntu{home}": home,
    }.items():
        folder.mkdir(parents=True, exist_ok=True)
        assert wsl.run("pwd", workdir=given).text == f"{folder}\n", given


@pytest.mark.parametrize(
    "command", ["true; echo ran", "true & echo ran", "false || echo ran", "true\necho ran"]
)
def test_a_missing_workdir_runs_nothing(wsl, command):
    value = wsl.run(command, workdir="~/missing").value
    assert (value["exitCode"], value["stdout"]) == (1, "")
    assert "missing" in value["stderr"]


def test_the_configured_workdir_is_translated(mount):
    wsl = mount(WORKDIR="D:\\")
    assert wsl.run("pwd").text == f"{wsl.fake.mount_root}/d\n"


def test_the_workdir_can_be_the_sessions(mount):
    wsl = mount(WORKDIR="Session")
    if wsl.scope.name == "shim":
        agent, folder = (
            SimpleNamespace(session=SimpleNamespace(header={"cwd": "C:\\"})),
            wsl.fake.mount_root / "c",
        )
    else:
        agent = wsl.scope.agent()
        folder = agent.session.header["cwd"]
    assert wsl.run("pwd", agent).text == f"{folder}\n"
    assert wsl.run("pwd").text == f"{Path.cwd()}\n"


def test_paths_in_a_command(mount):
    wsl = mount()
    text = wsl.run(r"printf '<%s>' C:\Program Files (x86)\Steam D:\b.txt").text
    assert text == f"<{wsl.fake.mount_root}/c/Program Files (x86)/Steam><{wsl.fake.mount_root}/d/b.txt>"
    assert wsl.run(r"echo 'C:\file.txt'", translatePaths=False).text == "C:\\file.txt\n"


@pytest.mark.parametrize(
    "arguments", [{"command": r"echo \\wsl$\Debian\etc"}, {"workdir": r"\\wsl$\Debian\etc"}]
)
def test_another_distros_path_is_refused(wsl, arguments):
    arguments = {"command": "echo ran", **arguments}
    refused = wsl.run(**arguments)
    assert refused.is_error
    assert "Debian" in refused.text
    assert wsl.run(**arguments, distro="Debian").value["exitCode"] == 0


@pytest.mark.parametrize(
    "padding", ["x" * 200_000, '"' * 17_000, "😀" * 17_000], ids=["long", "quotes", "astral"]
)
def test_a_long_script_keeps_its_stdin(wsl, padding):
    script = f'cat\n# {padding}\necho "end${{dsh_script-}}"; exit 4'
    assert wsl.run(script, stdin="输入\n").text == "输入\nend\n[exit code: 4]"
    assert wsl.run(script).text == "end\n[exit code: 4]"


def test_truncation_names_the_whole_stream(mount):
    result = mount(MAX_OUTPUT_BYTES="1024").run("printf '€%.0s' {1..1000}; printf %2000s >&2; exit 2")
    out, err = result.value["stdoutSpillPath"], result.value["stderrSpillPath"]
    assert result.text.splitlines()[-3:] == [
        f"[stdout truncated: at most the last 1024 of 3000 bytes were kept; full stream: {out}]",
        f"[stderr truncated: at most the last 1024 of 2000 bytes were kept; full stream: {err}]",
        "[exit code: 2]",
    ]
    assert (result.value["truncated"], result.value["stdoutDroppedBytes"]) == (True, 1976)
    assert Path(out).read_text(encoding="utf-8") == "€" * 1000


def test_a_stream_past_the_spill_limit_promises_no_file(mount, monkeypatch):
    monkeypatch.setattr("dshrig.reference.wsl.runner.SPILL_BYTES", 2048)
    wsl = mount(MAX_OUTPUT_BYTES="1024")
    assert wsl.run("printf %1024s").text == " " * 1024
    marker = "[stdout truncated: at most the last 1024 of 3000 bytes were kept; earlier bytes were dropped]"
    assert wsl.run("printf %3000s").text.endswith(marker)


def test_a_timeout_ends_the_linux_side(mount):
    wsl = mount(TIMEOUT_MS="2000")
    result = wsl.run("sleep 60 & echo $!; wait")
    pid, marker = result.text.splitlines()
    assert marker == "[timed out after 2000ms; the command was killed]"
    assert not is_running(int(pid))


def test_the_deadline_in_force_is_reported(mount):
    wsl = mount(MAX_TIMEOUT_MS="50000")
    asked = ({}, {"timeoutMs": 1e30}, {"timeoutMs": 40000.5})
    assert [wsl.run("true", **one).value["timeoutMs"] for one in asked] == [50000, 50000, 40001]


def test_an_abort_ends_even_a_stubborn_descendant(wsl, monkeypatch):
    monkeypatch.setattr("dshrig.reference.wsl.runner.GRACE_MS", 1000)
    signal, pid = AbortSignal(), wsl.fake.home / "pid"
    pending = wsl.begin("wsl", {"command": STUBBORN, "description": "a test"}, signal=signal)
    eventually(pid.exists, "the command runs")
    signal.abort()
    assert pending.result(30).is_error
    assert not is_running(int(pid.read_text(encoding="utf-8")))


@pytest.mark.parametrize("locale", ["en-US", "zh-CN"])
def test_launcher_noise_and_a_missing_distro(mount, locale):
    wsl = mount(locale=locale, warns_of_proxy=True)
    assert wsl.run("echo mine >&2").value["stderr"] == "mine\n"
    assert wsl.run("true", distro="Arch").error_message == (
        'wsl: distribution "Arch" is not registered. Call wsl-env to list those that are.'
    )


@pytest.mark.parametrize(
    "code", ["Wsl/Service/CreateInstance/CreateVm/HCS/0x80370102", "Wsl/Service/WSL_E_OS_NOT_SUPPORTED", None]
)
def test_launcher_failures(mount, code):
    wsl = mount(locale="zh-CN", **({"failure": code} if code else {"distros": ()}))
    assert wsl.run("true").error_message.startswith(
        f"wsl: the WSL launcher failed ({code or 'no error code'}): "
    )


@pytest.mark.parametrize("code", [1, 67, 87, 255])
def test_a_commands_own_failure_is_no_launcher_error(wsl, code):
    value = wsl.run(
        f"echo 'Error code: Wsl/Service/WSL_E_DISTRO_NOT_FOUND'; exit {code}", distro="Ubuntu"
    ).value
    assert value["exitCode"] == code
    assert value["stdout"].startswith("Error code: Wsl/Service/WSL_E_DISTRO_NOT_FOUND\n")


def test_a_missing_launcher(mount, tmp_path):
    result = mount(LAUNCHER=str(tmp_path / "wsl.exe")).run("true")
    assert result.error_message.startswith("wsl: could not start the WSL launcher (")


def test_bad_arguments_start_nothing(mount_stub):
    wsl = mount_stub()
    for name, values, message in [
        ("command", [" \n", None, 1], "command must be a non-empty string"),
        ("command", ["a\0b"], "command holds a NUL"),
        ("description", [""], "description must be a non-empty string"),
        ("timeoutMs", [0, -1, "5", True, None], "timeoutMs must be a positive number"),
        ("translatePaths", ["false"], "translatePaths must be a boolean"),
        ("runInBackground", [1], "runInBackground must be a boolean"),
        ("stdin", [1], "stdin must be a string"),
        ("workdir", [["/"]], "workdir must be a string"),
        ("env", [[], "A=1"], "env must be an object"),
        ("env", [{"A;B": ""}, {"A\n": ""}, {"1": ""}], "env key"),
        ("env", [{"A": 1}], 'env["A"] must be a string'),
        ("distro", ["a b", "a;b"], "invalid distro name"),
    ]:
        for value in values:
            result = wsl.call("wsl", {"command": "true", "description": "a test", name: value})
            assert result.text.startswith(f"Error: wsl: {message}"), value
    assert wsl.call("wsl", []).error_message == "wsl: the arguments must be an object"
    assert wsl.recorded() == ""
