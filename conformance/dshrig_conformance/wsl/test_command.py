"""What a `wsl` call runs, and where."""

from dshrig_conformance.requirement import requirement
from dshrig_conformance.wsl.stage import SOURCE, Stage

NOTHING_RUNS = "Wsl/Service/WSL_E_VM_MODE_INVALID_STATE"
# Given only to a launcher that runs nothing.
DESTRUCTIVE = "rm -r no-such-tree"


@requirement("command.quoting", source=SOURCE)
def test_quoting(wsl: Stage) -> None:
    """Quotes and variables mean what they do in any bash, which takes `wsl.exe -e`."""
    assert wsl.output("""v='a  "b"'; echo "$v" '$v'""") == 'a  "b" $v'


@requirement("command.login-shell", source=SOURCE)
def test_login_shell(wsl: Stage) -> None:
    """Each call is a new login shell, which keeps nothing of the last."""
    wsl.run("export KEPT=yes; cd /usr")
    assert wsl.output('shopt -q login_shell && echo "login[$KEPT]$PWD"') == f"login[]{wsl.fake.home}"


@requirement("command.workdir", source=SOURCE)
def test_workdir(wsl: Stage) -> None:
    """`workdir` expands a leading `~`, and nothing else."""
    (folder := wsl.fake.home / "my dir $HOME").mkdir(exist_ok=True)
    assert [wsl.output("pwd", workdir=one) for one in (f"~/{folder.name}", str(folder))] == [str(folder)] * 2


@requirement("command.env", source=SOURCE)
def test_env(wsl: Stage) -> None:
    """`env` is exported as it is, and a key that is no variable name is an error."""
    assert wsl.output("printenv GREETING", env={"GREETING": "it's $HOME"}) == "it's $HOME"
    wsl.refusal("true", env={"no name": "1"})


@requirement("command.session-facts", source=SOURCE)
def test_session_facts(wsl: Stage) -> None:
    """The session's `DSH_SESSION_ID`, `DSH_SHELL` and `DSH_HOME` are forwarded, and `DSH_WEB_URL` is not.
    `env` overrides them."""
    show = 'echo "$DSH_SESSION_ID,$DSH_SHELL,${DSH_HOME:+home},$DSH_WEB_URL"'
    assert wsl.output(show) == f"{wsl.agent.id},1,home,"
    assert wsl.output("echo $DSH_SHELL", env={"DSH_SHELL": "mine"}) == "mine"


@requirement("command.stdin", source=SOURCE)
def test_stdin(wsl: Stage) -> None:
    """`stdin` is fed to the command as UTF-8. Without it, the command reads an end of file at once."""
    assert [wsl.output("cat", stdin="héllo 世界"), wsl.output("cat; echo ended")] == ["héllo 世界", "ended"]


@requirement("command.long", source=SOURCE)
def test_long(wsl: Stage) -> None:
    """A script that is too long for a Windows command line runs."""
    assert wsl.output(f"v={'x' * 40_000}; echo ${{#v}}") == "40000"


@requirement("command.windows-paths", source=SOURCE)
def test_windows_paths(wsl: Stage) -> None:
    """Windows paths in `command` are translated, unless `translatePaths` is false."""
    command = r"echo 'C:\Users\me\a.txt'"
    assert "/mnt/c/Users/me/a.txt" in wsl.output(command)
    assert wsl.output(command, translatePaths=False) == r"C:\Users\me\a.txt"


@requirement("command.windows-workdir", source=SOURCE)
def test_windows_workdir(wsl: Stage) -> None:
    """A Windows path in `workdir` is translated, whatever `translatePaths` says."""
    assert wsl.output("pwd", workdir=r"\\wsl.localhost\Ubuntu\usr", translatePaths=False) == "/usr"


@requirement("command.guard", source=SOURCE)
def test_guard(wsl: Stage) -> None:
    """A destructive command is refused before any launch, and let through with `allowDangerous`."""
    wsl.change_machine(failure=NOTHING_RUNS)
    wsl.scope.approvals(lambda _: "allowed-once")
    assert "allowDangerous" in wsl.refusal(DESTRUCTIVE)
    assert not wsl.was_launched(DESTRUCTIVE), "the refused command was launched"
    wsl.attempt("wsl", command=DESTRUCTIVE, description="A check", allowDangerous=True)
    assert wsl.was_launched(DESTRUCTIVE), "the allowed command was not launched"


@requirement("distro.default", source=SOURCE)
def test_default_distro(wsl: Stage) -> None:
    """With no distribution named, `wsl.exe` gets no `-d`."""
    wsl.run("true")
    assert [one for one in wsl.fake.launches() if {"-d", "--distribution"} & set(one)] == []


@requirement("distro.named", source=SOURCE)
def test_named_distro(wsl: Stage) -> None:
    """`distro` chooses the distribution."""
    assert wsl.output("echo $WSL_DISTRO_NAME", distro="Debian") == "Debian"


@requirement("distro.missing", source=SOURCE)
def test_missing_distro(wsl: Stage) -> None:
    """A distribution that is not registered is an error that says so."""
    assert 'distribution "Arch" is not registered' in wsl.refusal("true", distro="Arch")


@requirement("distro.launcher-error", source=SOURCE)
def test_launcher_error(wsl: Stage) -> None:
    """Another failure of the launcher is an error with its code, and not the command's exit."""
    wsl.change_machine(failure=NOTHING_RUNS)
    assert NOTHING_RUNS.rpartition("/")[2] in wsl.refusal("true")
