"""What the official client cannot do: offer CLAT's host services, and send a line of any length."""

import sys
from contextlib import closing

import pytest

from dshrig.reference.adapter.server import MAX_LINE_BYTES
from dshrig_conformance.kernel.session import Session

pytestmark = pytest.mark.real_host


@pytest.fixture(scope="module")
def session(serve_command, tmp_path_factory):
    project = tmp_path_factory.mktemp("outside").resolve() / "project"
    project.mkdir()
    with closing(Session(serve_command(), project, is_plain=False)) as session:
        session.shake_hands()
        yield session


@pytest.mark.skipif(sys.platform == "win32", reason="links")
def test_the_client_gets_the_path_that_was_checked(session):
    project = session.clat.project
    (project.parent / "beside").mkdir()
    (project / "link").symlink_to(project.parent / "beside")
    session.call("run", code="await ctx.clat.callTool('write_file', { path: 'link/../x', content: '' })")
    assert [call["path"] for call in session.host_calls("write_file")] == [str(project / "x")]


def test_a_line_past_the_limit_stops_the_server(session):
    session.result("ping", {"padding": "x" * (MAX_LINE_BYTES - 100)})
    too_long = session.send("ping", {"padding": "x" * MAX_LINE_BYTES})
    assert session.reply_or_none(too_long, "ping") is None
    assert (session.status, "limit of 32 MiB" in session.stderr) == (2, True), session.stderr
