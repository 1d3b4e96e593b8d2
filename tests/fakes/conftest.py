import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from dshrig.process.tree import ProcessTree
from dshrig_conformance.waiting import PATIENCE, within
from dshrig_fakes.kernel import ARGUMENTS
from dshrig_fakes.kernel.launch import install_kernel, kernel_events


class Running:
    def __init__(self, process, folder):
        self.process = process
        self.folder = folder

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, method, /, **params):
        self.write(json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n")

    def ask(self, method, /, **params):
        self.send(method, **params)
        return json.loads(self.process.stdout.readline())

    def call(self, tool="WolframLanguageEvaluator", **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["result"]

    def start_evaluation(self):
        self.send("tools/call", name="WolframLanguageEvaluator", arguments={"code": "1+1"})

    def events(self, kind):
        return [event for event in kernel_events(self.folder) if event["event"] == kind]

    def await_events(self, kind, count=1):
        assert within(PATIENCE, lambda: len(self.events(kind)) >= count)
        return self.events(kind)


@pytest.fixture
def kernel(tmp_path):
    folder = tmp_path / "100% 中文 'kernel'"
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("MCP_SERVER_NAME", "WSLENV")
    }
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def start(*behaviours, arguments=ARGUMENTS, **environment):
        argv = [install_kernel(folder, *behaviours), *arguments]
        tree = ProcessTree(argv, cwd=tmp_path, env=inherited | environment, **pipes)
        stack.enter_context(tree.process)
        stack.enter_context(tree)
        return Running(tree.process, folder)

    with ExitStack() as stack:
        yield start
