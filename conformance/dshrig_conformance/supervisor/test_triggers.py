"""Each reason to stop ends a kernel that will not go by itself, with its child and grandchild."""

import socket
import sys

import pytest

from dshrig_conformance.requirement import requirement
from dshrig_conformance.supervisor import triggers
from dshrig_conformance.supervisor.client import EVALUATION, Client, request
from dshrig_conformance.supervisor.rig import DEFAULT_GRACE_MS, SOURCE, STUBBORN, Rig
from dshrig_conformance.waiting import PATIENCE, within


def _assert_ends_the_tree(rig: Rig, trigger: triggers.Trigger, *behaviours: str) -> None:
    rig.install("grandchildren", *behaviours)
    client = rig.supervise()
    trigger(client)
    assert client.survivors() == []


@requirement("trigger.eof", source=SOURCE, needs=("tree.child",))
def test_eof(rig: Rig) -> None:
    """The end of stdin leaves no process of the tree."""
    _assert_ends_the_tree(rig, Client.close_stdin, *STUBBORN)


@requirement("trigger.stdin-error", source=SOURCE, needs=("trigger.eof",))
def test_stdin_error(rig: Rig) -> None:
    """An error in reading stdin leaves no process of the tree."""
    if sys.platform != "linux":
        pytest.skip("Only on Linux can the suite make a read of stdin fail.")
    rig.install("grandchildren", *STUBBORN)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        # Closing a socket that has unread data resets its peer.
        theirs.send(b"unread")
        client = rig.spawn(stdin=theirs)
        ours.sendall(request("first", "ping"))
        assert client.receives(b"first"), "The kernel's answer did not arrive when stdin was a socket."
        rig.find_tree(client)
    assert client.survivors() == []


@requirement("trigger.client-death", source=SOURCE, needs=("trigger.eof",))
def test_client_death(rig: Rig) -> None:
    """When the client dies, so that the reply under way cannot be written, no process of the tree is left."""

    def die(client: Client) -> None:
        client.hang_up(EVALUATION)

    _assert_ends_the_tree(rig, die, "large-replies", *STUBBORN)


@requirement("trigger.interrupt", source=SOURCE, needs=("trigger.eof",))
def test_interrupt(rig: Rig) -> None:
    """SIGINT, or SIGBREAK on Windows, leaves no process of the tree."""
    _assert_ends_the_tree(rig, triggers.interrupt, *STUBBORN)


@requirement("trigger.sigterm", source=SOURCE, needs=("trigger.eof",))
def test_sigterm(rig: Rig) -> None:
    """SIGTERM leaves no process of the tree."""
    _assert_ends_the_tree(rig, triggers.sigterm, *STUBBORN)


@requirement("trigger.sighup", source=SOURCE, needs=("trigger.eof",))
def test_sighup(rig: Rig) -> None:
    """SIGHUP leaves no process of the tree."""
    _assert_ends_the_tree(rig, triggers.sighup, *STUBBORN)


@requirement("trigger.repeated", source=SOURCE, needs=("trigger.sigterm",))
def test_repeated(rig: Rig) -> None:
    """A SIGTERM that comes during the grace does not cut the clean-up short."""
    rig.install("grandchildren", *STUBBORN)
    client = rig.supervise(DEFAULT_GRACE_MS)
    client.close_stdin()
    within(PATIENCE, lambda: rig.events("eof") or client.process.poll() is not None)
    triggers.sigterm(client)
    assert client.survivors() == []


@requirement("trigger.crash", source=SOURCE, needs=("trigger.eof",))
def test_crash(rig: Rig) -> None:
    """A crash of the child leaves none of its descendants."""
    _assert_ends_the_tree(rig, lambda client: client.send(EVALUATION), "crash")
