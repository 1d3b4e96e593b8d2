"""Join the command line and `dshrig.toml` into one request. The command line wins."""

from dataclasses import replace
from pathlib import Path

import msgspec

from dshrig.config.model import FILE_NAME, Config
from dshrig.gate.request import Request


def file_in(folder: Path) -> Path | None:
    """The folder's `dshrig.toml`, in any letter case."""
    return max((path for path in folder.iterdir() if path.name.lower() == FILE_NAME), default=None)


def find_config(named: Path | None) -> Config | None:
    path = named or file_in(Path())
    if path is None:
        return None

    from dshrig.config.read import read_config

    return read_config(path)


def with_config(request: Request, config: Config) -> Request:
    request = replace(request, build=request.build or config.build)
    if request.plugins or request.profile is not None:
        overruled = bool(config.plugins or config.profile)
        return replace(request, config=msgspec.structs.replace(config, overruled=overruled))
    return replace(request, plugins=config.plugins, profile=config.profile, config=config)
