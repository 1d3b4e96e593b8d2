"""The three tools, as the model and the UI see them."""

from dshrig_conformance.requirement import requirement
from dshrig_conformance.wsl.stage import SOURCE, Stage

PARAMETERS = {
    "wsl": {
        **dict.fromkeys(("command", "description", "workdir", "distro", "stdin"), "string"),
        **dict.fromkeys(("runInBackground", "allowDangerous", "translatePaths"), "boolean"),
        "timeoutMs": "number",
        "env": "object",
    },
    "wsl-path": {"path": "string", "direction": "string"},
    "wsl-env": {"distro": "string"},
}


@requirement("tools.schemas", source=SOURCE)
def test_schemas(wsl: Stage) -> None:
    """`wsl`, `wsl-path` and `wsl-env` have the design's parameters. Two of `wsl`'s are required."""
    schemas = {tool["name"]: tool["parameters"] for tool in wsl.scope.ctx.tools.schemas()}
    for tool, kinds in PARAMETERS.items():
        assert tool in schemas, f"The host has no tool {tool}."
        given = schemas[tool].get("properties", {})
        assert {name: given.get(name, {}).get("type") for name in kinds} == kinds
    assert sorted(schemas["wsl"].get("required", ())) == ["command", "description"]


@requirement("tools.card", source=SOURCE)
def test_card(wsl: Stage) -> None:
    """The call card of `wsl` shows the command and its description."""
    tool = wsl.scope.ctx.get("tools").get("wsl")
    assert tool, "The host has no tool wsl."
    assert tool.presentCall, "wsl has no presentCall"
    card = str(tool.presentCall({"command": "uname -a", "description": "Name the kernel"}))
    assert "uname -a" in card
    assert "Name the kernel" in card


@requirement("path.both-ways", source=SOURCE)
def test_path(wsl: Stage) -> None:
    """`wsl-path` converts with `wslpath`, and finds the direction by itself."""
    assert f"{wsl.fake.mount_root}/c/Users/me/a.txt" in wsl.call("wsl-path", path=r"C:\Users\me\a.txt").text
    assert r"\\wsl.localhost\Ubuntu\home\me\a.txt" in wsl.call("wsl-path", path="/home/me/a.txt").text


@requirement("path.direction", source=SOURCE)
def test_direction(wsl: Stage) -> None:
    """`direction` forces the form of the result."""
    assert "src/a.txt" in wsl.call("wsl-path", path=r"src\a.txt", direction="linux").text
    assert r"src\a.txt" in wsl.call("wsl-path", path="src/a.txt", direction="win").text


@requirement("path.home", source=SOURCE)
def test_path_home(wsl: Stage) -> None:
    """`wsl-path` expands a leading `~`, and no variable."""
    expected = str(wsl.fake.home / "my $HOME").replace("/", "\\")
    assert expected in wsl.call("wsl-path", path="~/my $HOME").text


@requirement("env.summary", source=SOURCE)
def test_summary(wsl: Stage) -> None:
    """`wsl-env` gives the distributions, the kernel, the CPUs, the launcher's version and the workspace."""
    text = wsl.call("wsl-env").text
    expected = ("(system default)", "Debian", wsl.output("uname -r"), "nproc: ", "2.9.4.0", "workspace: ")
    assert [part for part in expected if part not in text] == []


@requirement("env.missing-distro", source=SOURCE)
def test_summary_of_missing_distro(wsl: Stage) -> None:
    """`wsl-env` on a distribution that is not registered is an error, and no partial answer."""
    result = wsl.attempt("wsl-env", distro="Arch")
    assert result.is_error, f"it gave a summary: {result.text}"
