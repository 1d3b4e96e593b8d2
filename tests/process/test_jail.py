import json
import os
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from dshrig.errors import Unavailable
from dshrig.process.jail import confines_network
from dshrig.process.tree import run

NETWORK, PIDS, FILES = ["no network"], ["own PID namespace"], ["read-only file system", "home folder hidden"]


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
        assert succeeds(connect, replace(full_jail, network=True))
        assert not succeeds(connect, full_jail)
    assert confines_network()
    own = "s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    assert succeeds(own, full_jail)


def test_other_processes_are_out_of_sight(succeeds, full_jail):
    look = f"os.stat('/proc/{os.getpid()}')"
    assert succeeds(look, None)
    assert not succeeds(look, full_jail)


def test_the_temp_folder_is_empty_and_private(succeeds, full_jail, note, tmp_path):
    assert succeeds(reading(note), None)
    assert not succeeds(reading(note), full_jail)
    assert succeeds(writing(tmp_path / "litter"), full_jail)
    assert not (tmp_path / "litter").exists()


@pytest.mark.parametrize("shown", ["file", "folder"])
def test_readable_paths_cannot_be_changed(succeeds, full_jail, note, shown):
    jail = showing(full_jail, note if shown == "file" else note.parent)
    assert succeeds(reading(note), jail)
    assert not succeeds(writing(note), jail)
    assert note.read_text(encoding="utf-8") == "mine"
    assert succeeds(writing(note), None)


def test_the_rest_of_the_file_system_is_read_only(succeeds, full_jail):
    read_only = "os._exit(0 if os.statvfs('/').f_flag & os.ST_RDONLY else 9)"
    assert succeeds(read_only, full_jail)
    assert not succeeds(read_only, None)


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


def test_the_program_has_no_capabilities_and_no_disks(python, where, full_jail):
    code = "import glob, os, stat; print(sum(stat.S_ISBLK(os.lstat(p).st_mode) for p in glob.glob('/dev/*')))"
    assert run(python(code), **where, timeout=60, jail=full_jail).stdout == "0\n"
    status = run(["cat", "/proc/self/status"], **where, timeout=60, jail=full_jail).stdout
    assert {int(line.split()[1], 16) for line in status.splitlines() if line.startswith("Cap")} == {0}


def test_terminals_and_shared_memory_work(succeeds, full_jail):
    assert succeeds(f"os.openpty(); {writing('/dev/shm/x')}; {writing('/dev/null')}", full_jail)


def test_a_nested_user_namespace_is_possible(where, full_jail):
    assert run(["unshare", "--user", "--net", "true"], **where, timeout=60, jail=full_jail).returncode == 0


def test_a_jail_that_cannot_be_set_up_runs_nothing(python, where, full_jail, work):
    jail = replace(full_jail, writable=(work, work / "absent"))
    with pytest.raises(Unavailable, match="absent"):
        run(python(writing(work / "ran")), **where, timeout=60, jail=jail)
    assert not (work / "ran").exists()


def restricted(setup):
    """A throwaway user and mount namespace that behaves like a stricter kernel."""
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{setup} && exec "$@"', "sh"]


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        (["unshare", "--map-user=1000", "--map-group=1000"], NETWORK + PIDS + FILES),
        (restricted("mount --bind /dev/null /proc/uptime"), NETWORK + FILES),
        (restricted("echo 0 > /proc/sys/user/max_net_namespaces"), PIDS + FILES),
        (restricted("echo 0 > /proc/sys/user/max_mnt_namespaces"), NETWORK),
        (restricted("echo 0 > /proc/sys/user/max_user_namespaces"), []),
    ],
    ids=["ordinary user", "masked proc", "no network namespace", "no mount namespace", "no user namespace"],
)
def test_what_is_reported_is_what_is_in_force(driver, full_jail, note, work, running_in, prefix, expected):
    code = """
        import json, os, sys
        from pathlib import Path
        from dshrig.process.jail import Jail, isolation
        from dshrig.process.tree import run
        work, note = map(Path, sys.argv[1:])
        look = f'setsid sleep 120 & readlink /proc/self/ns/net /proc/self/ns/pid; cat "{note}"'
        seen = run(["sh", "-c", look], cwd=work, env=os.environ, timeout=60, jail=Jail((work,), ())).stdout
        print(json.dumps([isolation(), seen]))
    """
    reported, seen = json.loads(driver(code, work, note, prefix=prefix).communicate(timeout=60)[0])
    assert "net:" in seen
    observed = NETWORK * (str(Path("/proc/self/ns/net").readlink()) not in seen)
    observed += PIDS * (str(Path("/proc/self/ns/pid").readlink()) not in seen)
    observed += FILES * ("mine" not in seen)
    assert reported == observed == expected
    assert running_in(work) == []
