"""Run package scripts as confined as a trial: with the registry, and nothing else of the user's."""

import os
import subprocess
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError

from dshrig.base.errors import InputError, Unavailable
from dshrig.process import tree
from dshrig.process.bounds import bounds_for
from dshrig.process.environment import throwaway_environment
from dshrig.process.jail import Jail, kernel_tier
from dshrig.storage.scratch import scratch
from dshrig.tools import toolchain

_ANSWER_SECONDS = 60
_POLL_SECONDS = 0.05
_BAD_GATEWAY = 502


def require_confinement() -> None:
    if not kernel_tier():
        raise InputError(
            "Package scripts cannot be confined on this system. "
            "Leave out --allow-scripts, or add --no-sandbox for packages that you trust."
        )


def confined_npm(
    *args: str | Path, cwd: Path, sandbox: bool, within: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """It may write only `within`, by default its working folder."""
    folder = within or cwd
    with scratch("scripts") as home, _registry_relay() as relay:
        settings = toolchain.NPM_SETTINGS | {
            "registry": _address(relay),
            "ignore_scripts": "false",
            # Node's headers, which node-gyp would otherwise download.
            "nodedir": str(toolchain.NODE_WHEEL),
        }
        environment = throwaway_environment(home, home, toolchain.node().parent)
        jail = Jail(writable=(folder, home), readable=(toolchain.NODE_WHEEL,), listener=relay.socket)
        try:
            return tree.run(
                [toolchain.node(), toolchain.NPM_SCRIPT, *args],
                cwd=cwd,
                env=environment | {f"npm_config_{name}": value for name, value in settings.items()},
                timeout=toolchain.TIMEOUT_SECONDS,
                jail=jail if sandbox else None,
                bounds=bounds_for(folder),
            )
        except subprocess.TimeoutExpired as error:
            raise Unavailable(f"a script did not finish in {toolchain.TIMEOUT_SECONDS:g} s") from error


class _Relay(BaseHTTPRequestHandler):
    """Reads from the registry, and sends it none of the user's credentials."""

    server: ThreadingHTTPServer

    def do_GET(self) -> None:
        registry = toolchain.npm_registry().rstrip("/") + "/"
        headers = {"Accept": self.headers.get("Accept", "*/*")}
        try:
            request = urllib.request.Request(registry + self.path.lstrip("/"), headers=headers)
            with urllib.request.urlopen(request, timeout=_ANSWER_SECONDS) as answer:
                content, kind = answer.read(), answer.headers.get_content_type()
        except (OSError, ValueError, HTTPException) as error:
            self.send_error(error.code if isinstance(error, HTTPError) else _BAD_GATEWAY)
            return
        if "json" in kind:
            # A package's listing names the addresses of its tarballs.
            content = content.replace(os.fsencode(registry), _address(self.server).encode())
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def _registry_relay() -> Iterator[ThreadingHTTPServer]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Relay) as server:
        threading.Thread(target=server.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _address(server: ThreadingHTTPServer) -> str:
    return f"http://127.0.0.1:{server.server_port}/"
