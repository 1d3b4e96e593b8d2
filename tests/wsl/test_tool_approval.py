"""Destructive commands. Here wsl.exe is always a recording stub, so none of them can run."""

import pytest

COMMAND = "rm -r no-such-tree"
REFUSED = "wsl: refused a destructive command ("


def person(wsl, answer):
    asked = []
    wsl.scope.approvals(lambda request: asked.append(request) or answer)
    return asked


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": COMMAND},
        {"command": COMMAND, "allowDangerous": "true"},
        {"command": COMMAND, "allowDangerous": 1},
        {"command": COMMAND, "runInBackground": True},
        {"command": "bash", "stdin": COMMAND},
        {"command": "$TASK", "env": {"TASK": COMMAND}},
        {"command": 'eval "$TASK"', "env": {"TASK": COMMAND}},
    ],
)
def test_refused_without_the_flag(mount_stub, arguments):
    wsl = mount_stub()
    asked = person(wsl, "allowed-once")
    message = wsl.run(agent=wsl.scope.agent(), **arguments).error_message
    assert message.startswith(REFUSED)
    assert "recursive delete" in message
    assert "`allowDangerous: true`" in message
    assert (asked, wsl.recorded()) == ([], "")


def test_a_harmless_command_troubles_nobody(mount_stub):
    wsl = mount_stub()
    asked = person(wsl, "rejected")
    assert not wsl.run("cat", wsl.scope.agent(), stdin=COMMAND, allowDangerous=True).is_error
    assert asked == []


def test_a_person_approves_each_call(mount_stub):
    wsl = mount_stub()
    asked, agent = person(wsl, "allowed-once"), wsl.scope.agent()
    for _ in range(2):
        assert not wsl.run(COMMAND, agent, allowDangerous=True).is_error
    assert [(one.tool_name, "recursive delete" in one.reason) for one in asked] == [("wsl", True)] * 2
    assert wsl.recorded().count(COMMAND) == 2


@pytest.mark.parametrize("answer", ["rejected", "cancelled", "unavailable", "no agent"])
def test_anything_but_a_yes_runs_nothing(mount_stub, answer):
    wsl = mount_stub()
    person(wsl, "allowed-once" if answer == "no agent" else answer)
    agent = None if answer == "no agent" else wsl.scope.agent()
    assert wsl.run(COMMAND, agent, allowDangerous=True).is_error
    assert wsl.recorded() == ""


def test_a_host_without_approvals_runs_nothing(wsl_provider, mount_stub):
    with wsl_provider.bare_scope() as scope:
        wsl = mount_stub(scope)
        assert wsl.run(COMMAND, scope.agent(), allowDangerous=True).is_error
        assert wsl.recorded() == ""


@pytest.mark.parametrize("is_outer", [True, False])
@pytest.mark.parametrize("decision", [{"kind": "allow"}, {"kind": "deny"}, "deny"], ids=str)
def test_another_listener_cannot_stand_in_for_the_person(mount_stub, decision, is_outer):
    wsl = mount_stub()
    person(wsl, "rejected")
    wsl.scope.ctx.tools.on_pre_execute(lambda *_: decision, prepend=is_outer)
    assert wsl.run(COMMAND, wsl.scope.agent(), allowDangerous=True).is_error
    assert wsl.recorded() == ""


def test_another_policys_denial_stands(mount_stub):
    wsl = mount_stub()
    asked = person(wsl, "allowed-once")
    wsl.scope.ctx.tools.on_pre_execute(lambda *_: {"kind": "deny", "reason": "not today"})
    assert wsl.run(COMMAND, wsl.scope.agent(), allowDangerous=True).text == "Error: not today"
    assert (asked, wsl.recorded()) == ([], "")


def test_the_operator_can_leave_it_to_the_model(mount_stub):
    wsl = mount_stub(DANGEROUS="model")
    assert wsl.run(COMMAND).error_message.startswith(REFUSED)
    assert wsl.recorded() == ""
    assert not wsl.run(COMMAND, allowDangerous=True).is_error
    assert COMMAND in wsl.recorded()


def test_neither_a_typo_nor_the_model_changes_who_decides(mount_stub):
    wsl = mount_stub(DANGEROUS="modle")
    assert wsl.run(COMMAND, allowDangerous=True, env={"DSH_WSL_DANGEROUS": "model"}).is_error
    assert wsl.recorded() == ""
