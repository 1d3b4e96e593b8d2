"""A Python plugin as the guest of a host that it did not start."""

import os
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from threading import Event, Thread

from dshrig.bridge.context import ImportedPlugin, Shared, mounter_of
from dshrig.bridge.greeting import accept_bridge
from dshrig.bridge.peer import Peer
from dshrig.bridge.remote import Request
from dshrig.process.marker import new_marker
from dshrig.seams.basics import SeamError, SeamMissing


def serve(module: str, listener: socket.socket, secret: str) -> None:
    over, marker = Event(), new_marker()

    def leave(what_happened: str) -> str:
        over.set()
        return f"DSH {what_happened}"

    def join() -> None:
        try:
            plugin = import_module(module)
            with listener:
                while not (link := accept_bridge(listener, secret)):
                    pass
            request = Peer(link, None, leave).request
            shared = Shared(request, _importer(request), marks={marker: "1"})
            request("offer", mounter_of(plugin, shared))
        except Exception:
            traceback.print_exc()
            over.set()

    def follow_input() -> None:
        with suppress(OSError):
            while os.read(0, 1):
                pass
        over.set()

    for work in (join, follow_input):
        Thread(target=work, daemon=True).start()
    over.wait()
    _end_marked(marker)
    # Its threads wait for a host that has gone.
    os._exit(0)


def _importer(request: Request) -> Callable[[str], ImportedPlugin]:
    def import_plugin(package: str) -> ImportedPlugin:
        importing = request("importPlugin", package)
        try:
            return ImportedPlugin(*importing.result())
        except SeamError as error:
            raise SeamMissing(f"This DSH cannot import it: {error}") from None

    return import_plugin


def _end_marked(marker: str) -> None:
    """A host that is killed ends none of the processes that it started for the plugin.

    On Windows they are in Node's job, and go with it.
    """
    if sys.platform != "win32":
        from dshrig.process.sweep import kill_tree

        with suppress(OSError):
            kill_tree(marker, None)
