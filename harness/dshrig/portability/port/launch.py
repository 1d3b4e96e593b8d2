"""Start a ported plugin. A wheel holds this file as its `__main__`, so it imports only the adapter."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dshrig.reference.adapter.command import say, serve_or_exit, server_parser
from dshrig.reference.adapter.served_plugin import ServedPlugin, read_served

STANDALONE_FOLDER = "kit"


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


def launch(load: Callable[[], tuple[Path, ServedPlugin]]) -> None:
    def load_with_variables() -> tuple[Path, ServedPlugin]:
        folder, served = load()
        settings = replace(served.settings, config=with_variables(served.settings.config))
        return folder, replace(served, settings=settings)

    serve_or_exit(load_with_variables, server_parser().parse_args())


def main() -> None:
    folder = Path(__file__).with_name(STANDALONE_FOLDER)
    launch(lambda: (folder, read_served(folder)))


if __name__ == "__main__":
    main()
