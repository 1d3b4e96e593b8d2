"""The forms of a plugin, its config, and what must keep it from starting."""

from dshrig_conformance.kernel.session import SOURCE, Session
from dshrig_conformance.kernel.stage import CONFIG, Stage
from dshrig_conformance.requirement import requirement


@requirement("plugin.handshake", source=SOURCE)
def test_handshake(probe: Session) -> None:
    """A module with `apply` is served, and the handshake names the server and offers tools and prompts."""
    assert probe.greeting["serverInfo"]["name"] != ""
    assert probe.greeting["capabilities"].keys() >= {"tools", "prompts"}


@requirement("plugin.settled", source=SOURCE)
def test_settled(probe: Session) -> None:
    """An async `apply` has settled before the first listing, which so has the tool that it registers last."""
    assert "late" in list(probe.first_tools)


@requirement("plugin.function", source=SOURCE)
def test_function(stage: Stage) -> None:
    """A bare function is a plugin."""
    assert stage.serving("function").call("greet").get("isError", False) is False


@requirement("plugin.class", source=SOURCE)
def test_class(stage: Stage) -> None:
    """A class is constructed, then its init hooks run, then its `Service.init`."""
    assert stage.serving("class").text("steps") == "constructor hook init"


@requirement("config.given", source=SOURCE)
def test_config_given(stage: Stage, probe: Session) -> None:
    """The plugin gets the config that the adapter was given."""
    stage.needs("config")
    assert probe.value("config").get("greeting") == CONFIG["greeting"]


@requirement("config.defaults", source=SOURCE)
def test_config_defaults(probe: Session) -> None:
    """`apply` gets what `Config` returns, with its defaults."""
    assert probe.value("config").get("retries") == 3


@requirement("config.invalid", source=SOURCE)
def test_config_invalid(stage: Stage) -> None:
    """A config that `Config` rejects fails the start with the reason, and `apply` is never called."""
    session = stage.started("probe", {"greeting": 7})
    stage.needs("config")
    said = session.refusal()
    assert "greeting must be a string" in said
    assert "<<applied>>" not in said


@requirement("inject.missing", source=SOURCE)
def test_missing_service(stage: Stage) -> None:
    """A plugin whose `inject` has a service that is absent fails the start, and the service is named."""
    said = stage.started("needs-service").refusal()
    assert "kernelAbsentService" in said
    assert "<<applied>>" not in said


@requirement("permission.listener", source=SOURCE, tier=2)
def test_permission(stage: Stage) -> None:
    """A plugin's `tools/pre-execute` listener is enforced, or the start fails and names the event."""
    session = stage.started("permission")
    if not session.is_serving:
        assert "pre-execute" in session.refusal()
        return
    assert session.call("forbidden").get("isError") is True
    session.text("allowed")
    session.wait_for_stderr("<<ran allowed>>")
    assert session.marks("ran") == ["allowed"]


@requirement("permission.late-listener", source=SOURCE, tier=2)
def test_late_permission(probe: Session) -> None:
    """Such a listener that is added after the start is enforced too, or adding it throws."""
    if "thrown" not in probe.attempt("forbid", tool="hinted_write"):
        assert probe.call("hinted_write").get("isError") is True
