"""Run package scripts as confined as a trial: with the registry, and nothing else of the user's."""

import json
import os
import shlex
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
_PNPM = {"pm_on_fail": "ignore", "verify_deps_before_run": "false"}


def require_confinement(option: str) -> None:
    if not kernel_tier():
        raise InputError(
            "Package scripts cannot be confined on this system. "
            f"Leave out {option}, or add --no-sandbox for packages that you trust."
        )


def confined_npm(
    *args: str | Path,
    cwd: Path,
    sandbox: bool,
    within: Path | None = None,
    readable: Path | None = None,
    preload: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """It may write only `within`, by default its working folder. Each Node loads `preload` first."""
    folder = within or cwd
    with scratch("scripts") as home, _registry_relay() as relay:
        settings = toolchain.NPM_SETTINGS | {
            "registry": _address(relay),
            "ignore_scripts": "false",
            # Node's headers, which node-gyp would otherwise download.
            "nodedir": str(toolchain.NODE_WHEEL),
        }
        environment = throwaway_environment(home, home, toolchain.node().parent)
        pnpm = toolchain.pnpm_script()
        environment |= _package_managers(home / "programs", pnpm, environment["PATH"])
        environment |= {f"pnpm_config_{name}": value for name, value in (settings | _PNPM).items()}
        if preload:
            environment["NODE_OPTIONS"] = f"--require {json.dumps(str(preload), ensure_ascii=False)}"
        visible = (toolchain.NODE_WHEEL, pnpm.parents[1], *filter(None, (readable, preload)))
        jail = Jail(writable=(folder, home), readable=visible, listener=relay.socket)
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


def _package_managers(folder: Path, pnpm: Path, path: str) -> dict[str, str]:
    """Scripts call these by name, whatever the machine has. pnpm runs a script as Yarn does."""
    npx = toolchain.NPM_SCRIPT.with_name("npx-cli.js")
    folder.mkdir()
    for name, script in {"npm": toolchain.NPM_SCRIPT, "npx": npx, "pnpm": pnpm, "yarn": pnpm}.items():
        command = [str(toolchain.node()), str(script)]
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', "utf-8")
        (folder / name).chmod(0o755)
        (folder / f"{name}.cmd").write_text(f"@{subprocess.list2cmdline(command)} %*\n", "utf-8")
    return {"PATH": f"{folder}{os.pathsep}{path}"}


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
