import json
import socket
import sys
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE

import pytest

from dshrig.base.errors import Unavailable
from dshrig.process.tree import ProcessTree, run


@pytest.fixture
def succeeds(python, where):
    """Whether a statement runs without an OSError."""

    def attempt(statement, jail):
        code = f"import os, socket\ntry: {statement}\nexcept OSError: os._exit(9)"
        result = run(python(code), **where, timeout=60, jail=jail)
        assert result.returncode in (0, 9), result.stderr
        return result.returncode == 0

    return attempt


@pytest.fixture
def note(tmp_path):
    path = tmp_path / "outside" / "note"
    path.parent.mkdir()
    path.write_text("mine", encoding="utf-8")
    return path


def reading(path):
    return f"open({str(path)!r}).read()"


def writing(path):
    return f"open({str(path)!r}, 'w').close()"


def showing(jail, *paths):
    return replace(jail, readable=(*jail.readable, *paths))


def test_only_its_own_loopback_is_reachable(succeeds, full_jail):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"socket.create_connection({server.getsockname()})"
        assert succeeds(connect, None)
        assert not succeeds(connect, full_jail)
        fast_open = f"socket.socket().sendto(b'x', socket.MSG_FASTOPEN, {server.getsockname()})"
        assert not succeeds(fast_open, full_jail)
    own = "s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    assert succeeds(own, full_jail)


def test_no_datagram_leaves(succeeds, full_jail):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        for word, jail in ((b"jailed", full_jail), (b"free", None)):
            succeeds(f"socket.socket(type=socket.SOCK_DGRAM).sendto({word}, {server.getsockname()})", jail)
        assert server.recv(16) == b"free"


def test_a_fixed_port_is_its_own_and_is_taken_only_once(succeeds, full_jail):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serving = f"socket.create_server({taken.getsockname()})"
        call = f"s = {serving}; c = socket.create_connection({taken.getsockname()}); s.accept()"
        assert not succeeds(call, None)
        assert succeeds(call, full_jail)
        assert not succeeds(f"s = {serving}; {serving}", full_jail)


def test_the_listener_that_it_is_given_can_be_reached(python, where, full_jail):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        code = f"import socket; socket.create_connection({listener.getsockname()}).send(b'in')"
        jail = replace(full_jail, listener=listener)
        with ProcessTree(python(code), **where, jail=jail), listener.accept()[0] as link:
            assert link.recv(2) == b"in"


def test_only_its_own_unix_sockets_are_reachable(succeeds, full_jail, note):
    for address in (str(note.with_name("socket")), f"\0{note}"):
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(address)
            server.listen()
            connect = f"socket.socket(socket.AF_UNIX).connect({address!r})"
            assert succeeds(connect, None)
            assert not succeeds(connect, full_jail)
    own = "s = socket.socket(1); s.bind('own'); s.listen(); socket.socket(1).connect(os.path.abspath('own'))"
    assert succeeds(own, full_jail)


def test_other_processes_can_be_neither_read_nor_signalled(succeeds, python, where, full_jail):
    with ProcessTree(python("input()"), **where, stdin=PIPE) as other, other.process.stdin:
        for attempt in (reading(f"/proc/{other.process.pid}/environ"), f"os.kill({other.process.pid}, 0)"):
            assert succeeds(attempt, None)
            assert not succeeds(attempt, full_jail)
    assert succeeds("os.kill(os.fork() or os._exit(0), 0)", full_jail)


def test_what_is_not_on_the_list_cannot_be_read(succeeds, full_jail, note):
    for path in (note, Path(__file__), Path("/etc/fstab")):
        assert succeeds(reading(path), None) == path.exists()
        assert not succeeds(reading(path), full_jail)
    assert succeeds(reading("/etc/passwd"), full_jail)


def test_nothing_written_beside_its_folder_stays(succeeds, full_jail, tmp_path):
    succeeds(writing(tmp_path / "litter"), full_jail)
    assert not (tmp_path / "litter").exists()


@pytest.mark.parametrize("change", ["os.chmod({!r}, 0o600)", "os.utime({!r})", "os.truncate({!r}, 0)"])
def test_only_its_own_files_change_mode_time_or_size(succeeds, full_jail, note, work, change):
    (work / "own").touch()
    (work / "link").symlink_to(note)
    jail = showing(full_jail, note)
    assert succeeds(change.format("own"), jail)
    assert not succeeds(change.format(str(note)), jail)
    assert not succeeds(change.format("link"), jail)


@pytest.mark.parametrize("shown", ["file", "folder"])
def test_readable_paths_cannot_be_changed(succeeds, full_jail, note, shown):
    jail = showing(full_jail, note if shown == "file" else note.parent)
    assert succeeds(reading(note), jail)
    assert not succeeds(writing(note), jail)
    assert note.read_text(encoding="utf-8") == "mine"
    assert succeeds(writing(note), None)


def test_the_deepest_rule_wins(succeeds, full_jail, note, tmp_path, work):
    jail = showing(full_jail, tmp_path)
    assert succeeds(writing(work / "result"), jail)
    assert (work / "result").exists()
    assert succeeds(reading(note), jail)
    assert not succeeds(reading(note), replace(jail, hidden=(note.parent,)))


def test_home_is_hidden_even_inside_a_readable_folder(succeeds, full_jail, note, tmp_path, monkeypatch):
    jail = showing(full_jail, tmp_path)
    assert succeeds(reading(note), jail)
    monkeypatch.setenv("HOME", str(note.parent))
    assert not succeeds(reading(note), jail)


def test_a_path_named_through_links_works_by_that_name(succeeds, full_jail, note, tmp_path):
    (tmp_path / "second").symlink_to(note.parent)
    (tmp_path / "first").symlink_to("second")
    assert succeeds(reading(tmp_path / "first/note"), showing(full_jail, tmp_path / "first/note"))


def test_the_program_has_no_capabilities(where, full_jail):
    status = run(["cat", "/proc/self/status"], **where, timeout=60, jail=full_jail).stdout
    assert {int(line.split()[1], 16) for line in status.splitlines() if line.startswith("CapPrm")} == {0}


def test_terminals_and_shared_memory_work(succeeds, namespace_jail):
    assert succeeds(f"os.openpty(); {writing('/dev/shm/x')}; {writing('/dev/null')}", namespace_jail)


def test_a_nested_user_namespace_is_possible(where, namespace_jail):
    command = ["unshare", "--user", "--net", "true"]
    assert run(command, **where, timeout=60, jail=namespace_jail).returncode == 0


def test_a_jail_that_cannot_be_set_up_runs_nothing(python, where, full_jail, work):
    jail = replace(full_jail, writable=(work, work / "absent"))
    with pytest.raises(Unavailable, match="absent"):
        run(python(writing(work / "ran")), **where, timeout=60, jail=jail)
    assert not (work / "ran").exists()


def restricted(setup):
    """A throwaway user and mount namespace that behaves like a stricter kernel."""
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{setup} && exec "$@"', "sh"]


WEAKER = [sys.executable, Path(__file__).parents[1] / "weaker_kernel.py"]


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        (["unshare", "--map-user=1000", "--map-group=1000"], "namespaces"),
        (restricted("mount --bind /dev/null /proc/uptime"), "landlock"),
        (restricted("echo 0 > /proc/sys/user/max_net_namespaces"), "landlock"),
        (["unshare", "--map-user=1000", "--map-group=1000", *WEAKER, "landlock"], "landlock"),
        ([*WEAKER, "none"], None),
    ],
    ids=["ordinary user", "masked proc", "no network namespace", "no unshare", "no landlock"],
)
def test_what_is_reported_is_what_is_in_force(
    driver, namespace_jail, note, work, running_in, prefix, expected
):
    code = """
        import json, os, sys
        from pathlib import Path
        from dshrig.process.jail import Jail, kernel_tier
        from dshrig.process.tree import run
        work, note = map(Path, sys.argv[1:])
        look = f'setsid sleep 120 & readlink /proc/self/ns/net; cat "{note}"'
        seen = run(["sh", "-c", look], cwd=work, env=os.environ, timeout=60, jail=Jail((work,), ())).stdout
        print(json.dumps([kernel_tier(), seen]))
    """
    reported, seen = json.loads(driver(code, work, note, prefix=prefix).communicate(timeout=60)[0])
    assert "net:" in seen
    shares_network = str(Path("/proc/self/ns/net").readlink()) in seen
    observed = None if "mine" in seen else "landlock" if shares_network else "namespaces"
    assert reported == observed == expected
    assert running_in(work) == []
