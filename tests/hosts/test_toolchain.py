import subprocess

import pytest

from dshrig.tools import toolchain


def failed(output):
    return subprocess.CompletedProcess([], 1, "", output)


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        (
            "npm warn old\nnpm error code E404\nnpm error 404 Not Found\nnpm error A complete log",
            "404 Not Found",
        ),
        ("Progress: 1\n[ERR_PNPM_FETCH_404] GET x\n\nThis error happened", "[ERR_PNPM_FETCH_404] GET x"),
        ("Looking in indexes\nERROR: No matching distribution.\nnotice", "No matching distribution"),
        ("ERROR: GET https://me:p@ss@example.test/a?token=s failed", "GET https://example.test/a failed"),
        ("build: no compiler\n\n> a@1.0.0 build\n> bash build.sh\n", "build: no compiler"),
        ("", "exit code 1"),
    ],
)
def test_the_telling_line_is_picked(output, reason):
    assert toolchain.failure_reason(failed(output)) == reason


def test_a_full_disk_is_not_blamed_on_the_network():
    assert "disk is full" in str(toolchain.download_error("It failed", failed("npm error code ENOSPC")))


def test_the_stated_node_version_is_the_one_that_runs():
    output = subprocess.check_output([toolchain.node(), "--version"], encoding="utf-8")
    assert output.strip() == f"v{toolchain.node_version()}"


def test_the_registry_comes_from_the_users_npmrc(tmp_path, monkeypatch, point_at):
    point_at("")
    monkeypatch.delenv("npm_config_registry")
    (tmp_path / "npmrc").write_text("registry=https://mirror.example.test/\n", encoding="utf-8")
    assert toolchain.npm_registry() == "https://mirror.example.test/"
