import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from dshrig.storage.cache import cache_dir

SAMPLER = Path(__file__).with_name("sampler")


class Served:
    """The official client, called from a test that is not async."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, name, **arguments):
        return self.portal.call(self.client.call_tool, name, arguments)

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def value(self, code):
        result = self.call("run", code=code)
        assert not result.is_error, result.content
        return result.structured_content["value"]

    def error(self, code):
        result = self.call("run", code=code)
        assert result.is_error, result.structured_content
        return result.content[0].text


@pytest.fixture(scope="session")
def sampler():
    return SAMPLER


@pytest.fixture(scope="session")
def serve_command(tmp_path_factory):
    def command(*options, host="0.2.1-rc.2", config=None):
        words = [sys.executable, "-m", "dshrig", "serve", SAMPLER, "--host", host, *options]
        if config is not None:
            file = tmp_path_factory.mktemp("config") / "config.json"
            file.write_text(json.dumps(config))
            words += ["--plugin-config", file]
        return [str(word) for word in words]

    return command


@pytest.fixture(scope="session")
def connect():
    @contextmanager
    def connected(command, env=None, **options):
        server = StdioServerParameters(
            command=command[0], args=command[1:], env={"DSHRIG_CACHE": str(cache_dir()), **(env or {})}
        )
        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal())
            client = Client(server, **{"mode": "legacy", **options})
            yield Served(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

    return connected


@pytest.fixture(scope="session")
def start_only():
    return partial(subprocess.run, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
