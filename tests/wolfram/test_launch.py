import sys

import pytest
import yaml

from dshrig.base.errors import InputError, Unavailable
from dshrig.reference.wolfram.launch import plan_launch
from dshrig.reference.wolfram.patch import patch_text
from dshrig.reference.wolfram.settings import read_settings
from dshrig.reference.wolfram.supervisor.options import default_state_dir

ARGUMENTS = [
    "-run",
    'PacletSymbol["Wolfram/AgentTools","Wolfram`AgentTools`StartMCPServer"][]',
    "-noinit",
    "-noprompt",
]
EXE = "/win/d/My Wolfram/wolfram.exe"
INNER = "/win/c/bin/dshrig-supervise.exe"


def plan(machine, **config):
    return plan_launch(read_settings(config), machine)


def supervised(launch):
    args = launch.client["args"]
    return args[args.index("--") + 1 :]


def test_the_exact_command_and_environment(imagine):
    assert plan(imagine("linux", ["/w"]), command="/w").client == {
        "transport": "stdio",
        "serverName": "wolfram",
        "command": sys.executable,
        "args": [
            *("-P", "-m", "dshrig.reference.wolfram.supervisor"),
            *("--grace-ms", "1000", "--state-dir", str(default_state_dir()), "--", "/w", *ARGUMENTS),
        ],
        "env": {"MCP_SERVER_NAME": "WolframLanguage"},
        "failOnStartupError": True,
    }


@pytest.mark.parametrize("command", [EXE, "/bin/wolfram"])
def test_wsl_carries_only_the_server_name_and_warns_of_the_windows_tree(imagine, command):
    machine = imagine("wsl", [command], env={"WSLENV": "GITHUB_TOKEN"}, links={"/bin/wolfram": EXE})
    launch = plan(machine, command=command)
    assert launch.client["env"] == {"MCP_SERVER_NAME": "WolframLanguage", "WSLENV": "MCP_SERVER_NAME/w"}
    assert supervised(launch) == [command, *ARGUMENTS]
    assert "--windows-supervisor" in launch.warnings[0]


def test_a_linux_kernel_in_wsl_gets_no_warning(imagine):
    assert plan(imagine("wsl", ["/w"]), command="/w").warnings == []


def test_a_windows_supervisor_goes_between_wsl_and_the_kernel(imagine):
    machine = imagine("wsl", [EXE, INNER], answers={"wslpath": r"D:\My Wolfram\wolfram.exe"})
    launch = plan(machine, command=EXE, windowsSupervisor=INNER)
    assert supervised(launch) == [INNER, "--grace-ms", "500", "--", r"D:\My Wolfram\wolfram.exe", *ARGUMENTS]
    assert (launch.warnings, machine.asked) == ([], [["wslpath", "-w", EXE]])


@pytest.mark.parametrize(
    ("platform", "config", "error", "words"),
    [
        ("linux", {"command": EXE}, InputError, "not WSL"),
        ("wsl", {"command": "/w", "windowsSupervisor": INNER}, InputError, "only for a Windows kernel"),
        ("wsl", {"command": EXE, "windowsSupervisor": "/missing"}, InputError, "/missing"),
        ("wsl", {"command": EXE, "windowsSupervisor": INNER}, Unavailable, "wslpath"),
    ],
)
def test_a_wrong_topology_is_refused(imagine, platform, config, error, words):
    with pytest.raises(error, match=words):
        plan(imagine(platform, ["/w", EXE, INNER]), **config)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"policy": False}, "unknown field"),
        ({"deny": "ReadNotebook"}, "Expected `array`"),
        ({"serverName": "a.b"}, "server name"),
        ({"serverName": "a\n"}, "server name"),
        ({"wolframServer": " "}, "empty"),
        ({"stateDir": ""}, "empty"),
        ({"graceMs": 2000}, "2000"),
        ({"allow": ["ReadNotebook"], "deny": ["readnotebook"]}, "both allow and deny"),
        ({"deny": ["mcp__wolfram__ReadNotebook"]}, "as the kernel does"),
        ({"deny": ["ReadNotebook,WriteNotebook"]}, "one tool at a time"),
        ({"deny": ["*"]}, "one tool at a time"),
    ],
)
def test_bad_settings_are_refused(config, words):
    with pytest.raises(InputError, match=words):
        read_settings(config)


@pytest.mark.parametrize(
    "name", ["a b", 'it\'s "x"', "数学😀", "a: b #c", "!!js 1\n- id: x", "a\\n\x85\u2028b"]
)
def test_a_path_stays_text_in_the_patch(imagine, name):
    launch = plan(imagine("linux", [f"/{name}/w"]), command=f"/{name}/w", wolframServer=name)
    text = patch_text(launch)
    ((row,),) = [entry["insert"] for entry in yaml.safe_load(text)]
    assert (text.isascii(), row["config"]["client"]) == (True, launch.client)


def test_find_prints_the_path_and_its_source(make_kernel, wolfram_command):
    kernel = make_kernel()
    result = wolfram_command("find", DSH_WOLFRAM_COMMAND=str(kernel.path))
    assert (result.returncode, result.stdout) == (0, f"{kernel.path}\n")
    assert result.stderr == "Source: DSH_WOLFRAM_COMMAND\n"


def test_patch_says_what_enforces_the_policy_and_doubts_an_unknown_tool(make_kernel, wolfram_command):
    result = wolfram_command("patch", *make_kernel().options, "--deny", "Evaluater", "--deny", "testreport")
    assert "What enforces the policy" in result.stdout
    assert ("Evaluater is not a known" in result.stderr, result.stderr.count("Warning")) == (True, 1)
    tools = yaml.safe_load(result.stdout)[0]["insert"][0]["config"]["policy"]["tools"]
    assert tools["mcp__wolfram__TestReport"]["kind"] == "deny"


@pytest.mark.parametrize("words", [("find", "--command", "missing"), ("patch", "--grace-ms", "2000")])
def test_bad_input_prints_one_sentence_and_no_patch(wolfram_command, words):
    result = wolfram_command(*words)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
