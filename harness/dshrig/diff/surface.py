"""What one host offers to plugins, as plain data."""

from typing import Any, Literal

from msgspec import Struct

# `object` is a member of a service whose own members were read as well.
Form = Literal["method", "accessor", "field", "object"]
# Where a tool is offered to every agent, in place of a preset's id.
GLOBAL = "(global)"


class Member(Struct, frozen=True, array_like=True, gc=False):
    form: Form
    # The class that declares it. Empty on a plain object.
    declared_by: str


class Class(Struct, frozen=True, omit_defaults=True):
    name: str
    # Inherited ones included.
    members: dict[str, Member] = {}
    statics: dict[str, Member] = {}


class Module(Struct, frozen=True, omit_defaults=True):
    # None for an export that is no class.
    exports: dict[str, Class | None] = {}
    # Why its exports are not known.
    unread: str | None = None


class Package(Struct, frozen=True):
    # By subpath, such as `.` and `./client`.
    modules: dict[str, Module]
    dependencies: tuple[str, ...] = ()
    # Those that its code sends or listens to.
    events: frozenset[str] = frozenset()


class Service(Struct, frozen=True, kw_only=True):
    # A member one level down has a dotted name.
    members: dict[str, Member] = {}
    # The row that provides it, and that row's module.
    row: str = ""
    module: str = ""
    only_in_presets: bool = False


class Tool(Struct, frozen=True):
    parameters: Any = None
    output: Any = None


class Row(Struct, frozen=True):
    module: str
    # `broken` where dshrig had to disable it to boot the host.
    state: Literal["enabled", "disabled", "broken"] = "enabled"
    config_keys: tuple[str, ...] = ()


class Running(Struct, frozen=True, kw_only=True):
    """What only a boot of the web profile shows."""

    services: dict[str, Service] = {}
    # By name, then by preset.
    tools: dict[str, dict[str, Tool]] = {}
    # The row that registers each global tool.
    tool_rows: dict[str, str] = {}
    # By id, or by module where the id is drawn at random.
    rows: dict[str, Row] = {}
    # Why each of these could not be mounted.
    failed_presets: dict[str, str] = {}


class Shapes(Struct, frozen=True, kw_only=True):
    """What one half of a plugin is handed. The host half's services and modules are in `Surface`."""

    # By owner: each member, and the owner that it leads to, if any. `[]` is an element and `()` a result.
    # Data of several kinds has an owner for each, as in `LogEntry<turn/end>`.
    owners: dict[str, dict[str, str]]
    # The owners that answer to any name.
    open: frozenset[str] = frozenset()
    services: frozenset[str] = frozenset()
    slots: frozenset[str] = frozenset()
    # What a bundle can require, with its exports.
    modules: dict[str, frozenset[str]] = {}


class Live(Struct, frozen=True):
    """What only a turn and a visit to the web UI show. In place of either, why it could not be read."""

    turn: Shapes | str
    page: Shapes | str


class Surface(Struct, frozen=True, kw_only=True):
    # Such as `DSH 0.1.2-rc.1 (pypi)`.
    label: str
    packages: dict[str, Package] = {}
    unshipped: frozenset[str] = frozenset()
    # A build without profiles holds only a part of its release's packages.
    is_partial: bool = False
    # `Class.member`, where the host ships type declarations.
    declared_private: frozenset[str] = frozenset()
    # Each string in its code that could name an event, a slot or an attribute.
    names: frozenset[str] = frozenset()
    # In place of it, why the host could not be booted.
    running: Running | str = Running()


def specifier(package: str, subpath: str) -> str:
    return package + subpath.removeprefix(".")
