"""What a DSH home holds besides a profile's packages and patches. Nothing in it is ever written."""

import os
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import encoding_of, read_bytes, read_object, read_text
from dshrig.javascript.packages import is_file
from dshrig.plugins.patch import PatchError, fields, parse_yaml
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.presets import is_preset, read_preset
from dshrig.plugins.reading import quoted_in
from dshrig.plugins.secrets import redact, values_of

SETTINGS_FILE = "settings.yaml"
SAMPLE_SIZE = 10
MAX_CONVERSATION_BYTES = 16 * 2**20
_MAP, _TEXT = "tag:yaml.org,2002:map", "tag:yaml.org,2002:str"


@dataclass(frozen=True)
class Section:
    text: str
    values: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class UserHome:
    sections: dict[str, Section] = field(default_factory=dict)
    masked: int = 0
    presets: list[Plugin | Unprepared] = field(default_factory=list)
    conversations: dict[Path, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def values(self) -> frozenset[str]:
        return frozenset().union(*(section.values for section in self.sections.values()))

    def shared_with(
        self, plugin: Plugin, exemptions: dict[str, list[str]], patched: frozenset[str]
    ) -> Plugin:
        """A section is a plugin's if it has the name of its row, or its code has that name."""
        is_rest_of_profile = not (plugin.manifest or plugin.preset)
        if is_rest_of_profile:
            names = set(self.sections)
        else:
            names = quoted_in(plugin, self.sections) | (plugin.inserted_ids & self.sections.keys())
        values = {value for name in names for value in self.sections[name].values}
        if is_rest_of_profile:
            values |= patched
        share = replace(
            plugin.home,
            sections={name: one.text for name, one in self.sections.items() if name in names},
            exemptions=exemptions,
            needs=plugin.home.needs
            | {one.name for one in self.presets if isinstance(one, Plugin) and one.preset in values},
            conversations=self.conversations if is_rest_of_profile else {},
        )
        return replace(plugin, home=share)


def read_home(home: Path, profile: Path, *, with_presets: bool) -> UserHome:
    sections, masked = _read_settings(home / SETTINGS_FILE)
    folders = sorted(filter(is_preset, (home / ".agent-presets").glob("*/"))) if with_presets else []
    conversations, count = _sample(home / "sessions")
    notes = [f"Of {count} stored conversations, {len(conversations)} were tried."] if count else []
    return UserHome(
        sections=sections,
        masked=masked,
        presets=[read_preset(folder, profile) for folder in folders],
        conversations=conversations,
        notes=notes,
    )


def read_exemptions(profile: Path) -> tuple[dict[str, list[str]], list[str]]:
    """With notes on the file."""
    path = profile / "compatibility.json"
    if not is_file(path) or not read_text(path).strip():
        return {}, []
    exemptions = read_object(path)
    for name, hosts in exemptions.items():
        if not isinstance(hosts, list) or not all(isinstance(host, str) for host in hosts):
            raise InputError(f'"{name}" in {path} must list versions of DSH. Repair the file.')
    is_plain = encoding_of(read_bytes(path)) == "utf-8"
    note = f"DSH ignores {path.name} as it is saved now. Save it as UTF-8 without a byte order mark."
    return exemptions, [] if is_plain else [note]


def _read_settings(path: Path) -> tuple[dict[str, Section], int]:
    try:
        document = parse_yaml(read_text(path).encode()) if is_file(path) else None
    except PatchError as error:
        raise InputError(f"{path}:{error.line or 1} {error}. Repair the file.") from error
    if document is None or document.tag.endswith(":null"):
        return {}, 0
    if not isinstance(document, yaml.MappingNode):
        raise InputError(f"{path} must map each section's name to its settings. Repair the file.")
    nodes = fields(document)
    values = {name: values_of([_entry("config", node)]) for name, node in nodes.items()}
    # A section's name says nothing of its values, even where it is `auth`.
    masked = redact([_entry("config", node) for node in nodes.values()])
    return {
        name: Section(
            str(yaml.serialize(_entry(name, _unaliased(node)), allow_unicode=True)).removesuffix("...\n"),
            values[name] | values_of([_entry("config", node)]),
        )
        for name, node in nodes.items()
    }, masked


def _entry(name: str, node: yaml.Node) -> yaml.MappingNode:
    return yaml.MappingNode(_MAP, [(yaml.ScalarNode(_TEXT, name), node)], flow_style=False)


def _unaliased(node: yaml.Node) -> yaml.Node:
    """Sections are written apart and joined, and the anchors of two would get the same name."""
    if isinstance(node, yaml.MappingNode):
        return yaml.MappingNode(node.tag, [(_unaliased(key), _unaliased(value)) for key, value in node.value])
    if isinstance(node, yaml.SequenceNode):
        return yaml.SequenceNode(node.tag, [*map(_unaliased, node.value)])
    return copy(node)


def _sample(sessions: Path) -> tuple[dict[Path, int], int]:
    """The newest, the oldest and some between, as formats change with time. And how many there are."""
    changed, count = {}, 0
    for folder in (one for one in sessions.glob("*/*/") if not one.is_symlink()):
        with suppress(OSError):
            files = files_of_conversation(folder)
            count += bool(files)
            stats = [file.stat() for file in files]
            is_readable = files and all(os.access(file, os.R_OK) for file in files)
            if is_readable and sum(one.st_size for one in stats) <= MAX_CONVERSATION_BYTES:
                changed[folder] = max(one.st_mtime_ns for one in stats)
    fitting = sorted(changed.items(), key=lambda item: item[::-1])
    picks = (round(index * (len(fitting) - 1) / (SAMPLE_SIZE - 1)) for index in range(SAMPLE_SIZE))
    return dict(fitting[pick] for pick in picks if fitting), count


def files_of_conversation(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if is_file(file) and not file.is_symlink()]
