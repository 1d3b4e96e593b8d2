import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run_pytest(tmp_path):
    def run(source, *arguments, ini=""):
        (tmp_path / "pytest.ini").write_text(f"[pytest]\n{ini}", encoding="utf-8")
        (tmp_path / "test_theirs.py").write_text(textwrap.dedent(source), encoding="utf-8")
        # Loading the other installed plugins would take most of each run.
        others = ("-pno:hypothesispytest", "-pno:syrupy", "-pno:anyio")
        command = [sys.executable, "-m", "pytest", "-q", "-rA", *others, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600
        ).stdout

    return run


def test_a_project_that_does_not_use_it_loads_nothing_else(run_pytest):
    shown = run_pytest("""
        import sys
        def test_modules():
            loaded = {name for name in sys.modules if name.startswith("dshrig")}
            assert loaded == {"dshrig", "dshrig.testing", "dshrig.testing.plugin"}
    """)
    assert "PASSED test_theirs.py::test_modules\n" in shown


@pytest.mark.parametrize(
    ("arguments", "ini", "hosts"),
    [
        ([], "", ["auto"]),
        (["--dsh-host=shim, 0.1.2rc1", "--dsh-host", "latest,shim"], "", ["shim", "0.1.2rc1", "latest"]),
        ([], "dsh_hosts =\n  shim,latest\n  npm:0.1.0-rc.8", ["shim", "latest", "npm:0.1.0-rc.8"]),
        (["--dsh-host=latest"], "dsh_hosts = shim", ["latest"]),
        (["--dsh-host=a,b"], "", ["a,b"]),
    ],
)
def test_tests_are_parametrised_over_the_hosts(run_pytest, tmp_path, arguments, ini, hosts):
    (tmp_path / "a,b").mkdir()
    shown = run_pytest("def test_x(dsh_host): pass", "--collect-only", *arguments, ini=ini)
    assert [line for line in shown.splitlines() if "::" in line] == [
        f"test_theirs.py::test_x[{host}]" for host in hosts
    ]


@pytest.mark.parametrize(
    ("arguments", "ini"),
    [(["--dsh-host=auto,shim,shim:0.1.2rc1,shim:9"], ""), ([], "dsh_hosts = auto,shim,shim:0.1.2rc1,shim:9")],
)
def test_the_stand_in_follows_the_release_that_is_named(run_pytest, arguments, ini):
    source = """
        def test_x(dsh_host):
            assert dsh_host.ctx.shell_env().variables() == ["DSH_SESSION_JSONL"]
    """
    shown = run_pytest(source, *arguments, ini=ini)
    assert "PASSED test_theirs.py::test_x[shim:0.1.2rc1]" in shown
    assert "cannot follow '9'" in shown
    assert "2 failed, 1 passed, 1 error" in shown


def test_a_missing_seam_skips_but_a_missing_host_is_an_error(run_pytest):
    source = "def test_x(dsh_host): dsh_host.ctx.import_plugin('@deepseek-ai/dsh-mcp-client')"
    shown = run_pytest(source, "--dsh-host=shim,no-such-host")
    assert "1 skipped, 1 error" in shown
    assert "neither a DSH version nor a folder" in shown
    assert "obtain.py" not in shown


@pytest.mark.real_host
def test_each_worker_keeps_one_host_and_each_test_gets_it_clean(run_pytest):
    source = """
        import pytest
        providers = {}
        @pytest.mark.parametrize("n", range(6))
        def test_x(dsh_host, dsh_provider, n):
            assert providers.setdefault(dsh_provider.name, dsh_provider) is dsh_provider
            assert dsh_host.ctx.get("mine") is None
            dsh_host.ctx.provide("mine", n)
    """
    assert "12 passed" in run_pytest(source, "-n", "2", "--dsh-host=shim,pypi:0.1.1rc1")
