"""The server as a command of its own, where dshrig's command line may not be installed."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from dshrig.base.errors import DshrigError
from dshrig.reference.adapter.run import serve
from dshrig.reference.adapter.served_plugin import ServedPlugin


def say(sentence: str) -> None:
    print("dshrig:", "".join(letter if letter.isprintable() else " " for letter in sentence), file=sys.stderr)


def server_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="A DSH plugin as an MCP server on stdin and stdout.")
    parser.add_argument("--project", type=Path, metavar="DIR", help="Where its file and shell calls work.")
    parser.add_argument("--sandbox", action="store_true", help="No network, and a throwaway home (Linux).")
    return parser


def serve_or_exit(load: Callable[[], tuple[Path, ServedPlugin]], given: argparse.Namespace) -> None:
    try:
        folder, served = load()
        with TemporaryDirectory(prefix="dshrig-serve-", ignore_cleanup_errors=True) as temp:
            serve(folder, served, Path(temp), project=given.project, sandbox=given.sandbox)
    except DshrigError as error:
        say(str(error))
        sys.exit(error.exit_code)
