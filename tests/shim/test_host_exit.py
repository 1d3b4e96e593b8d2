"""A host that exits without disposing anything still kills the trees that it owns."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from tests.lines import RELEASES, real_host_of

from dshrig.replay.providers import provider_of
from dshrig_conformance.host.subprocess_stage import (
    DEADLINE_SECONDS,
    Stage,
    eventually,
    is_running,
    posix_only,
)

SHIM_HOST = """
import os, sys
from pathlib import Path
from dshrig_conformance.host.subprocess_stage import Stage
from dshrig_fakes.subprocess_shim.service import SubprocessShim
stage = Stage(SubprocessShim(), Path(sys.argv[1]))
stage.spawn(sys.argv[2])
stage.hear("exit")
"""


def stubborn_tree(stage):
    return stage.descendant("on_term(); stay('heir')") + "on_term(); stay('root')"


def exit_shim_host(stage, ending):
    command = [sys.executable, "-c", SHIM_HOST + ending, stage.folder, stubborn_tree(stage)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as host:
        pids = stage.pid("root"), stage.pid("heir")
        stage.say("exit")
        host.wait(DEADLINE_SECONDS)
    return pids


@pytest.mark.parametrize("ending", ["sys.exit(0)", "raise RuntimeError"])
def test_the_shim_kills_its_trees(ending, tmp_path):
    with closing(Stage(None, tmp_path)) as stage:
        pids = exit_shim_host(stage, ending)
        eventually(lambda: not any(map(is_running, pids)), "the tree is killed")


@posix_only
def test_nothing_runs_when_the_shim_dies_outright(tmp_path):
    with closing(Stage(None, tmp_path)) as stage:
        exit_shim_host(stage, "os._exit(1)")
        assert stage.answers("root")
        assert stage.answers("heir")


@pytest.mark.real_host
@pytest.mark.filterwarnings("ignore:DSH .* ended with status 0")
@pytest.mark.parametrize("release", RELEASES)
def test_a_real_host_kills_its_trees(release, tmp_path):
    with (
        closing(provider_of(real_host_of(release))) as provider,
        provider.scope() as scope,
        closing(Stage(scope.ctx.subprocess, tmp_path)) as stage,
    ):
        config = {"cue": str(tmp_path / "exit"), "release": str(tmp_path / "curtain")}
        scope.load(Path(__file__).with_name("exiting"), config).settled().result(DEADLINE_SECONDS)
        stage.spawn(stubborn_tree(stage))
        pids = stage.pid("root"), stage.pid("heir")
        stage.say("exit")
        eventually(lambda: not any(map(is_running, pids)), "the tree is killed")
        assert is_running(provider.pid)
