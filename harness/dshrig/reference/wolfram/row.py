"""The plugin behind the row that `dshrig wolfram patch` prints, whose config is a finished plan."""

from concurrent.futures import Future
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from dshrig.base.errors import InputError
from dshrig.reference.wolfram.plugin import inject, mount, name
from dshrig.reference.wolfram.policy import Table
from dshrig.seams.basics import Json, in_background
from dshrig.seams.context import Context

__all__ = ["apply", "inject", "name"]


class Row(msgspec.Struct):
    format: Literal[1]
    client: dict[str, Json]
    policy: Table
    # A command line that starts with Python and ends with the state folder.
    reclaim: Annotated[list[str], msgspec.Meta(min_length=2)]


def apply(ctx: Context, config: Json) -> Future[None]:
    row = read_row(config)
    return in_background(lambda: mount(ctx, row.client, row.policy, Path(row.reclaim[-1])))


def read_row(config: Json) -> Row:
    """People edit rows, and no edit may leave the tools without a policy by accident."""
    remedy = "Print it again with `dshrig wolfram patch`."
    try:
        row = msgspec.convert(config, Row)
    except msgspec.ValidationError as error:
        raise InputError(f"The Wolfram row is malformed ({error}). {remedy}") from None
    prefix = f"mcp__{row.client.get('serverName')}__"
    if row.policy["prefix"] != prefix or not all(tool.startswith(prefix) for tool in row.policy["tools"]):
        raise InputError(f"The Wolfram row has a policy for another serverName. {remedy}")
    return row
