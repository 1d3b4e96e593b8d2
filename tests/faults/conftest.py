"""dshrig as a user runs it, with a temp folder of its own in which to look for what it leaves."""

import json
import os
import runpy
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

_hosts = runpy.run_path(str(Path(__file__).parents[1] / "hosts/conftest.py"))
cache, point_at, registry, runtime_script, go_offline = (
    _hosts[name] for name in ("cache", "point_at", "registry", "runtime_script", "go_offline")
)

PATIENCE_SECONDS = 300


class User:
    def __init__(self, folder):
        self.folder, self.temp, self.work = folder, folder / "temp", folder / "work"
        self.report = folder / "report.json"
        self.temp.mkdir()
        self.work.mkdir()
        self._runs = []

    def plugin(self, name, code, **fields):
        manifest = {"name": name, "version": "1.0.0", "type": "module", "main": "index.js", **fields}
        folder = self.work / name
        folder.mkdir()
        bundle = {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}
        (folder / "package.json").write_text(json.dumps(manifest | bundle), "utf-8")
        (folder / "cordis.patch.yml").write_text(f"- insert: [{{id: {name}, name: {name}}}]", "utf-8")
        (folder / "index.js").write_text(code, "utf-8")
        return folder

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.work.rglob("*")}

    def start(self, *words, prefix=(), **variables):
        run = subprocess.Popen(
            [*prefix, sys.executable, "-m", "dshrig", *map(str, words)],
            cwd=self.work,
            env=os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp)) | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._runs.append(run)
        return run

    def finish(self, run):
        output = run.communicate(timeout=PATIENCE_SECONDS)[0]
        assert "Traceback" not in output
        assert "Internal error" not in output
        return run.returncode, " ".join(output.split())

    def run(self, *words, **options):
        return self.finish(self.start(*words, **options))

    def results(self):
        return {plugin["name"]: plugin for plugin in json.loads(self.report.read_bytes())["plugins"]}

    def processes(self):
        """Whatever works in this user's folders, or has inherited their name."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                places = process.cwd() + process.environ().get("TMPDIR", "")
                if str(self.folder) in places or str(self.temp) in places:
                    found.append(process)
        return found

    def runs(self, word):
        """Only below this user's command: the test process may also hold hosts of other tests."""
        with suppress(psutil.Error):
            below = psutil.Process(self._runs[-1].pid).children(recursive=True)
            return any(word in " ".join(process.cmdline()) for process in below)
        return False

    def scratch(self):
        # Node's tools keep one such folder for good, whoever runs them.
        return [path.name for path in self.temp.iterdir() if path.name != "node-compile-cache"]

    def wait_for(self, event, run=None):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not event():
            assert run is None or run.poll() is None, run.communicate()[0]
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def close(self):
        for run in self._runs:
            with run:
                run.kill()


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.close()


@pytest.fixture
def hindered(registry):
    """Make the registry send half of each archive, and then hang up or, with `stall`, wait for the client."""

    class Hindering(registry.RequestHandlerClass):
        active, stall, reached = True, False, False

        def do_GET(self):
            if not (Hindering.active and self.path.endswith((".whl", ".tgz"))):
                return super().do_GET()
            content = self.server.pages[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2])
            Hindering.reached = True
            with suppress(OSError):
                return self.rfile.read(1) if Hindering.stall else None

    registry.RequestHandlerClass = Hindering
    return Hindering
