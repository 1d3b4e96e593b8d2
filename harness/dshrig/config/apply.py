"""Fit a `dshrig.toml` to the plugins of a run."""

import json
from contextlib import suppress
from dataclasses import replace

from dshrig.base.errors import InputError
from dshrig.config.model import Config, RowConfig
from dshrig.config.table import suggestion
from dshrig.plugins.patch import PatchError, PatchRow, parse_patch
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.secrets import credentials_in

Subjects = list[Plugin | Unprepared]


def configured(subjects: Subjects, config: Config | None) -> tuple[Subjects, list[str]]:
    """The plugins with their rows' config, and notes on what the file says of others."""
    if config is None:
        return subjects, []
    names = {subject.name for subject in subjects}
    rows = {row for subject in subjects if isinstance(subject, Plugin) for row in subject.inserted_ids}
    strays = [
        (f'No plugin of this run has the row "{row.row}" ({config.place(row.line)}).', row.row, rows)
        for row in config.rows
        if row.row not in rows
    ]
    strays += [
        (f'The {call.label} is for "{call.plugin}", which is no plugin of this run.', call.plugin, names)
        for call in config.scenarios
        if call.plugin and call.plugin not in names
    ]
    sentences = [f"{cause} {suggestion(word, choices)}" for cause, word, choices in strays]
    # One that could not be prepared may be the one with the row.
    if strays and not config.overruled and all(isinstance(subject, Plugin) for subject in subjects):
        raise InputError(f"{sentences[0]}Correct the name, or add the plugin.")
    notes = [f"Settings came from {config.path}.", *(f"{sentence}It was left out." for sentence in sentences)]
    return [_with_rows(one, config) if isinstance(one, Plugin) else one for one in subjects], notes


def _with_rows(plugin: Plugin, config: Config) -> Plugin:
    own = [row for row in config.rows if row.row in plugin.inserted_ids]
    entries = "".join(f"- {json.dumps({'id': row.row, 'config': row.values})}\n" for row in own)
    patches = [_patch_row(row, config) for row in own]
    credentials = plugin.credentials
    with suppress(PatchError):
        credentials |= credentials_in(parse_patch(entries.encode()))
    return replace(
        plugin, rows=(*plugin.rows, *patches), overlay=plugin.overlay + entries, credentials=credentials
    )


def _patch_row(row: RowConfig, config: Config) -> PatchRow:
    return PatchRow(
        id=row.row,
        module=None,
        inserted=False,
        file=config.path.name,
        line=row.line,
        config_lines=row.key_lines,
        only_disables=False,
    )
