"""Start a ported plugin. A wheel holds this file as its `__main__`, so it imports only the adapter."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from dshrig.errors import DshrigError
from dshrig.reference.adapter.kit_file import Kit, read_kit
from dshrig.reference.adapter.run import serve

KIT_FOLDER = "kit"


def variable_named(value: Any) -> str | None:
    """NAME, for `{"$env": "NAME"}`."""
    return str(value["$env"]) if isinstance(value, dict) and value.keys() == {"$env"} else None


def with_variables(value: Any) -> Any:
    """What is not set is left out, so that the plugin's default or its own complaint applies."""
    if name := variable_named(value):
        return os.environ.get(name)
    if isinstance(value, dict):
        return {key: with_variables(item) for key, item in value.items() if _is_given(item)}
    if isinstance(value, list):
        return [with_variables(item) for item in value if _is_given(item)]
    return value


def _is_given(value: Any) -> bool:
    if (name := variable_named(value)) and name not in os.environ:
        say(f"{name} is not set, so the config goes without it.")
        return False
    return True


def say(sentence: str) -> None:
    print("".join(letter if letter.isprintable() else " " for letter in sentence), file=sys.stderr)


def launch(load: Callable[[], tuple[Path, Kit]]) -> None:
    parser = argparse.ArgumentParser(description="A DSH plugin as an MCP server on stdin and stdout.")
    parser.add_argument("--project", type=Path, metavar="DIR", help="Where its file and shell calls work.")
    parser.add_argument("--sandbox", action="store_true", help="No network, and a throwaway home (Linux).")
    given = parser.parse_args()
    try:
        folder, kit = load()
        settings = msgspec.structs.replace(kit.settings, config=with_variables(kit.settings.config))
        kit = msgspec.structs.replace(kit, settings=settings)
        with TemporaryDirectory(prefix="dshrig-port-", ignore_cleanup_errors=True) as temp:
            serve(folder, kit, Path(temp), project=given.project, sandbox=given.sandbox)
    except DshrigError as error:
        say(str(error))
        sys.exit(error.exit_code)


def main() -> None:
    folder = Path(__file__).with_name(KIT_FOLDER)
    launch(lambda: (folder, read_kit(folder)))


if __name__ == "__main__":
    main()
