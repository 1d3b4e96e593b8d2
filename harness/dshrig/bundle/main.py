"""`dshrig-bundle NAME`: the process that a bundle's launcher starts. It lives until its input closes."""

import json
import os
import socket
import sys
from pathlib import Path

from dshrig.bundle.plugins import MODULES


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in MODULES:
        print("DSH starts this program, for a bundle. Write one with `dshrig bundle`.", file=sys.stderr)
        sys.exit(2)
    listener, secret = socket.create_server(("127.0.0.1", 0)), os.urandom(32).hex()
    half = Path(__file__).resolve().with_name("mount.mjs").as_uri()
    print(json.dumps({"half": half, "port": listener.getsockname()[1], "secret": secret}), flush=True)
    # Only now, so that the host loads its half of the bridge meanwhile.
    from dshrig.bundle.guest import serve

    serve(MODULES[sys.argv[1]], listener, secret)
