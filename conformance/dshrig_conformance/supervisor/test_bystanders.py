"""A supervisor ends its own tree and nothing else."""

from dshrig_conformance.requirement import requirement
from dshrig_conformance.supervisor.client import Client, skip_on_windows
from dshrig_conformance.supervisor.rig import SOURCE, Rig


@requirement("bystander.look-alike", source=SOURCE, needs=("tree.child",))
def test_look_alike(rig: Rig) -> None:
    """Processes with the child's executable and arguments, older or younger than it, are left alone."""
    rig.install("ignores-eof")
    older = rig.bystander()
    client = rig.supervise()
    younger = rig.bystander()
    _stop(client)
    harmed = [name for name, one in (("older", older), ("younger", younger)) if not one.answers()]
    assert harmed == []


@requirement("bystander.other-supervisor", source=SOURCE, needs=("tree.child",))
def test_other_supervisor(rig: Rig) -> None:
    """A second supervisor with the same state folder starts and stops without harm to the first's kernel."""
    rig.install("ignores-eof")
    first = rig.supervise()
    _stop(rig.supervise())
    assert first.answers(), "The first supervisor's kernel no longer answers."


@requirement("bystander.client-group", source=SOURCE, needs=("tree.child",))
def test_client_group(rig: Rig) -> None:
    """The process group that the supervisor was started in, which is the client's, is not signalled."""
    skip_on_windows("signals to end a process group")
    rig.install("ignores-eof")
    _stop(rig.supervise())
    assert rig.group_is_unharmed(), "Another member of the client's process group was ended."


def _stop(client: Client) -> None:
    client.close_stdin()
    client.survivors()
