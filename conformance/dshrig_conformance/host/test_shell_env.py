"""The `DSH_*` variables that plugins give to shell commands."""

import pytest

from dshrig.seams.basics import AbortSignal, SeamError, SeamMissing
from dshrig.seams.context import Context
from dshrig.seams.provider import Scope
from dshrig.seams.shell_env import ShellEnv
from dshrig.seams.tools import ToolCall
from dshrig_conformance.host.plugin_samples import DEADLINE, mount
from dshrig_conformance.requirement import Observed, requirement

SHELL_ENV = "packages/shell/shell-env/src/index.ts"
KEY = "DSH_RIG_SAMPLE"


def shell_env_of(ctx: Context) -> ShellEnv:
    if (service := ctx.shell_env()) is None:
        raise SeamMissing("This host has no shellEnv service.")
    return service


def collect(scope: Scope, agent: object | None = None) -> dict[str, str]:
    call = ToolCall(name="bash", arguments={}, call_id="call-1", signal=AbortSignal(), agent=agent)
    return shell_env_of(scope.ctx).collect(call)


@requirement("shell-env.built-in", source=SHELL_ENV)
def test_every_command_gets_the_built_in_variables(dsh_bare: Scope, observed: Observed) -> None:
    """Every command gets `DSH_HOME` and `DSH_SHELL=1`."""
    values = collect(dsh_bare)
    observed(names=list(values), declared=shell_env_of(dsh_bare.ctx).variables())
    assert values["DSH_SHELL"] == "1"
    assert values["DSH_HOME"]


@requirement("shell-env.session-id", source=SHELL_ENV)
def test_the_session_id_is_the_agents(dsh_host: Scope) -> None:
    """`DSH_SESSION_ID` names the session of the call's agent, and is absent without one."""
    first, second = (collect(dsh_host, dsh_host.agent())["DSH_SESSION_ID"] for _ in range(2))
    assert first != second
    assert "DSH_SESSION_ID" not in collect(dsh_host)


@requirement("shell-env.contributor", source=SHELL_ENV)
def test_a_contributor_is_asked_for_each_call(dsh_host: Scope) -> None:
    """A contributor is asked anew for each call, and may leave out a variable that it declared."""
    answers = iter([{KEY: "one"}, {}])
    shell_env_of(dsh_host.ctx).register("dshrig", {KEY: "A sample."}, lambda _: next(answers))
    assert [collect(dsh_host).get(KEY) for _ in range(2)] == ["one", None]


@requirement("shell-env.owned", source=SHELL_ENV)
def test_a_contributor_goes_with_its_plugin(dsh_host: Scope) -> None:
    """A contributor's variables are listed until its plugin is unmounted."""

    def plugin(ctx: Context) -> None:
        shell_env_of(ctx).register("dshrig", {KEY: "A sample."}, lambda _: {KEY: "one"})

    shell_env = shell_env_of(dsh_host.ctx)
    fiber = mount(dsh_host.ctx, plugin)
    assert KEY in shell_env.variables()
    fiber.dispose().result(DEADLINE)
    assert KEY not in [*shell_env.variables(), *collect(dsh_host)]


@requirement("shell-env.names", source=SHELL_ENV)
def test_names_are_checked(dsh_host: Scope) -> None:
    """A variable is `DSH_` and an upper-case name that is not built in, and it needs a description."""
    for key, description, fault in (
        ("PATH", "text", "invalid key"),
        ("DSH_lower", "text", "invalid key"),
        ("DSH_HOME", "text", "reserved key"),
        (KEY, " ", "must describe"),
    ):
        with pytest.raises(SeamError, match=fault):
            shell_env_of(dsh_host.ctx).register("dshrig", {key: description}, lambda _: {})


@requirement("shell-env.profile", source=SHELL_ENV)
def test_the_profiles_variables_have_one_source(dsh_host: Scope, observed: Observed) -> None:
    """`DSH_PROFILE` and `DSH_PROFILE_DIR` are each given by the host, or else free for a plugin."""
    keys, values, refused = ("DSH_PROFILE", "DSH_PROFILE_DIR"), collect(dsh_host), []
    for key in keys:
        try:
            shell_env_of(dsh_host.ctx).register(key, {key: "A sample."}, lambda _: {})
        except SeamError:
            refused.append(key)
    observed(reserved=refused)
    assert refused == [key for key in keys if key in values]


@requirement("shell-env.one-owner", source=SHELL_ENV)
def test_a_variable_has_one_owner(dsh_host: Scope) -> None:
    """A contributor's name and each of its variables can be registered only once."""
    shell_env = shell_env_of(dsh_host.ctx)
    shell_env.register("dshrig", {KEY: "A sample."}, lambda _: {})
    with pytest.raises(SeamError, match="already registered"):
        shell_env.register("dshrig", {}, lambda _: {})
    with pytest.raises(SeamError, match="already owned"):
        shell_env.register("other", {KEY: "A sample."}, lambda _: {})


@requirement("shell-env.undeclared", source=SHELL_ENV)
def test_an_undeclared_variable_fails_the_collection(dsh_host: Scope) -> None:
    """A contributor that returns a variable that it did not declare makes `collect` throw."""
    shell_env_of(dsh_host.ctx).register("dshrig", {}, lambda _: {KEY: "one"})
    with pytest.raises(SeamError, match="undeclared key"):
        collect(dsh_host)
