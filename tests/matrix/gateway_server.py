"""execnet's socket server on a free loopback port. Unless told `real`, its jobs boot no host."""

import ctypes
import os
import sys
import time
from pathlib import Path

from execnet.gateway_base import get_execmodel
from execnet.script import socketserver

from dshrig.matrix import worker
from dshrig.matrix.job import Outcome
from dshrig.reports.matrix import Cell
from dshrig.storage import identity

conduct = sys.argv[1]


def echo(job, orders, tarballs):
    content = tarballs[0].read_text("utf-8")
    if conduct == "dies" or content == "deadly":
        os._exit(9)
    if conduct == "freezes":
        ctypes.PyDLL(None).pause()  # Keeps the interpreter's lock, so that no thread runs.
    if content.startswith("sleep"):
        time.sleep(float(content.split()[1]))
    if content == "faulty":
        raise KeyError("planted")
    return Outcome(cells=[Cell(plugin=job.plugins[0], host=content, verdict="pass", reason="lone \ud800")])


if conduct != "real":
    worker.run_job = echo
if conduct == "other-code":
    identity.code_digest = lambda: "other"

socketserver.execmodel = get_execmodel("thread")
server = socketserver.bind_and_listen(("127.0.0.1", 0), socketserver.execmodel)
print(server.getsockname()[1], flush=True)
with Path("server.log").open("w") as sys.stdout:
    socketserver.startserver(server, loop=True)
