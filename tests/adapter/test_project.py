"""The bridge that the adapter provides itself, and what the plugin's process can reach."""

import json
import sys

import pytest

pytestmark = [pytest.mark.real_host, pytest.mark.skipif(sys.platform == "win32", reason="links and sh")]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    root = outside / "project"
    (root / "..dots").mkdir(parents=True)
    (outside / "project-twin").mkdir()
    (outside / "secret").write_text("needle")
    (root / "door").symlink_to(outside)
    (root / "dangling").symlink_to(outside / "new")
    (root / "alias").symlink_to("..dots")
    return root


@pytest.fixture(scope="module")
def served(connect, serve_command, project):
    env = {"API_TOKEN": "a", "NAMED_TOKEN": "b", "NODE_OPTIONS": "--no-such", "DSH_HOME": str(project)}
    with connect(serve_command("--project", project, "--env", "NAMED_TOKEN"), env=env) as client:
        yield client


def at(path):
    return f"await ctx.fs.resolve({json.dumps(str(path))})"


def test_only_named_credentials_are_passed(served, project):
    env = served.value("return { ...process.env }")
    assert (env["NAMED_TOKEN"], "API_TOKEN" in env) == ("b", False)
    assert env["DSH_HOME"] != str(project)


@pytest.mark.parametrize("path", ["../secret", "door/secret", "door/a/b", "dangling", "../project-twin/a"])
def test_the_fence_holds(served, project, path):
    forged = json.dumps({"targetKey": str(project / path)})
    for code in (
        at(path),
        f"await ctx.fs.readText({forged})",
        f"await ctx.fs.writeText({forged}, 'x')",
        f"await ctx.clat.callTool('write_file', {{ path: '{path}', content: 'x' }})",
    ):
        assert "FS_SANDBOX_DENIED" in served.error(code)
    assert {file.name for file in project.parent.iterdir()} == {"project", "project-twin", "secret"}


def test_a_file_keeps_its_bytes_through_an_edit(served, project):
    file = project / "..dots" / "crlf.txt"
    file.write_bytes("\ufeff1 | a\r\nb".encode())
    file.chmod(0o750)
    served.value(f"await ctx.fs.editText({at('alias/crlf.txt')}, {{ oldString: 'a', newString: '$&' }})")
    assert served.value(f"return ctx.fs.readText({at(file)})") == "\ufeff1 | $&\r\nb"
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == ("\ufeff1 | $&\r\nb".encode(), 0o750)


def test_reads_end_at_64_kib(served, project):
    (project / "full").write_text("x\n" * 32768)
    (project / "over").write_text("x" * 65537)
    assert served.value(f"return (await ctx.fs.readText({at('full')})).length") == 65536
    assert "FS_TOO_LARGE" in served.error(f"await ctx.fs.readText({at('over')})")


def test_writing_listing_and_searching(served):
    write = f"return (await ctx.fs.writeText({at('new/a.txt')}, 'A Needle')).operation"
    assert [served.value(write), served.value(write)] == ["create", "update"]
    assert served.value(f"return (await ctx.fs.listDir({at('new')})).map((item) => item.name)") == ["a.txt"]
    kinds = [
        served.value(f"return (await ctx.fs.stat({at(path)}))?.type") for path in ("new", "new/a.txt", "b")
    ]
    assert kinds == ["directory", "file", None]
    found = served.value("return ctx.clat.callTool('search', { query: 'needle' })")
    assert found["matches"] == [{"path": "new/a.txt", "line": 1, "text": "A Needle"}]
    read = served.value("return ctx.clat.callTool('read_file', { path: 'new/a.txt' })")
    assert read["content"] == "1 | A Needle\n"


def test_commands_run_in_the_project(served, project):
    run = "return ctx.shell.run(ctx.shell.resolve(%s))"
    done = served.value(run % json.dumps({"command": "pwd; head -c 40000 /dev/zero >&2; exit 3"}))
    assert (done["stdout"]["text"], done["exitCode"], done["stderr"]["truncated"]) == (
        f"{project}\n",
        3,
        True,
    )
    assert served.value(run % json.dumps({"command": "sleep 60 & sleep 60", "timeoutMs": 1}))["timedOut"]
    assert served.value("return ctx.sessions.list()[0].header.cwd") == str(project)


@pytest.mark.skipif(sys.platform != "linux", reason="namespaces")
def test_the_sandbox_shows_only_the_project(connect, serve_command, project):
    with connect(serve_command("--project", project, "--sandbox")) as served:
        exists = f"return require('fs').existsSync({json.dumps(str(project.parent / 'secret'))})"
        assert not served.value(exists)
        assert served.value("return Object.keys(require('os').networkInterfaces())") == ["lo"]
        served.value(f"await ctx.fs.writeText({at('jailed')}, 'kept')")
    assert (project / "jailed").read_text() == "kept"
