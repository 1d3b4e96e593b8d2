"""Find each use that one half of a plugin makes of its host."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from dshrig.checks.api.catalogue import CTX, DEFINITION, EVENTS, MODULES, SLOTS, Catalogue, Entry
from dshrig.javascript.flow import Flow
from dshrig.javascript.flow.held import CONTEXT, ELEMENT, RESULT, Held
from dshrig.javascript.flow.reads import readers
from dshrig.javascript.packages import is_host_module, split_specifier
from dshrig.javascript.program import WHOLE, Link, Program
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import CLASSES, FUNCTIONS, arguments, field_text, is_assignment
from dshrig.javascript.values.kinds import Foreign, Instance, Items, Text, Value, elements

# Ends the path of what is known only by the name of a variable or a field.
_GUESS = "?"
_NAMED = {"ctx": CTX, "agent": "Agent", "session": "Session"}
_REQUIRE, _AGENT_EVENT = "<require>", "<agent event>"
_DERIVES_CONTEXT = ("ctx.extend", "ctx.isolate", "ctx.intercept")
_SENDS = tuple(f"ctx.{method}" for method in ("emit", "parallel", "serial", "bail", "waterfall"))
# The function in a definition, which of its parameters the host fills, and with what.
_CALLBACKS = {
    "tools.register": ("execute", 1, "ToolCall"),
    "commands.register": ("handler", 0, "CommandCall"),
}
_HANDLES = ("agents.create", "agents.resume")
_METHODS = {
    *(f"ctx.{method}" for method in ("get", "inject", "plugin", "provide", "on", "once")),
    *(f"slots.{method}" for method in ("register", "inject", "spec")),
    *_DERIVES_CONTEXT,
    *_SENDS,
    *_CALLBACKS,
    *_HANDLES,
}
_INTEROP = ("__toESM", "__importStar")
_VALUES = ("identifier", "member_expression", "shorthand_property_identifier")


class Use(Struct, frozen=True):
    at: At
    owner: str
    # Empty where the owner is handed to code that cannot be followed, or read by a computed name.
    key: str
    is_guess: bool = False
    # It names what it wants, and gets no value that it could test.
    is_declared: bool = False


class Uses(Flow):
    """A path here is one owner of the catalogue."""

    def __init__(self, program: Program, catalogue: Catalogue) -> None:
        super().__init__(program)
        self._catalogue = catalogue
        self._found: dict[Use, None] = {}
        # The services and events that it brings itself.
        self._own: set[tuple[str, str]] = set()

    def entry(self, use: Use) -> Entry | None:
        return self._catalogue.get(use.owner, {}).get(use.key)

    def found(self) -> list[Use]:
        """A guess counts only where nothing surer reads at that place, and the host has such a member."""
        self.run()
        self._guess()
        self.run()
        sure = {use.at for use in self._found if not use.is_guess}
        return [
            use
            for use in self._found
            if self._own.isdisjoint({(use.owner, use.key), (CTX, use.owner)})
            if not use.is_guess or (use.at not in sure and self.entry(use))
        ]

    def start_host_half(self, entries: list[Source], brought: set[str]) -> None:
        """`brought` are the packages of which it has a copy of its own."""
        for source in entries:
            defaults = self.values.members([source], "default")
            self._mount([*defaults, source], At(source, source.root))
        for link in [link for links in self.program.links.values() for link in links]:
            if (
                link.specifier in self._catalogue[MODULES]
                and split_specifier(link.specifier)[0] not in brought
            ):
                self._link(link)
        for source in list(self.program.sources):
            # Tools reach `register` through lists and wrappers, so they are also known by their shape.
            for word in source.words("execute"):
                holder = next((one for one in source.ancestors(word)[:2] if one.type == "object"), None)
                if holder and self.values.members([At(source, holder)], "parameters"):
                    self._define("tools.register", [At(source, holder)], At(source, word), CONTEXT.path)

    def start_browser_half(self, source: Source) -> None:
        at = At(source, source.root)
        for word in source.words("__ModuleLoader__"):
            call = next((one for one in source.ancestors(word)[:4] if one.type == "call_expression"), None)
            for given in arguments(call)[:1] if call else ():
                factories = self.values.members(self.values.of(at.to(given)), "factory")
                self.calls.give(factories, 0, Held((_REQUIRE,)), at)
                self._mount([source, *self.values.returned(factories)], at)
                self._mount(self.values.members([source], "default"), at)
        # A minifier renames `exports`.
        for key in ("apply", "inject"):
            for word in source.words(key):
                for reader, _ in readers(at.to(word)):
                    setter = reader.to(reader.node.parent or word)
                    if is_assignment(setter.node) and setter.field("left") == reader:
                        values = self.values.of(setter.field("right"))
                        self.calls.give(values, 0, CONTEXT, at) if key == "apply" else self._need(values)

    def presumed(self, held: Held) -> Held:
        return Held((_owner(held.path), _GUESS), held.way)

    def read(self, path: tuple[str, ...], key: str, at: At) -> list[Held]:
        owner = _owner(path)
        if owner == _AGENT_EVENT:
            return [_like(path, "Agent")] if key == "agent" else []
        if self._is_method(owner) or RESULT in self._catalogue.get(owner, ()):
            return [Held(path, (RESULT,))] if key == "bind" else []
        if owner not in self._catalogue:
            return []
        if key == "default" and key not in self._catalogue[owner] and owner in self._catalogue[MODULES]:
            return [Held(path)]
        leads = self._use(Use(at, owner, key, _GUESS in path))
        if self._is_method(f"{owner}.{key}"):
            return [_like(path, f"{owner}.{key}")]
        if key == CTX or (owner, key) == (CTX, "root"):
            return [_like(path, CTX)]
        return self._held(path, leads)

    def called(self, path: tuple[str, ...], call: At) -> list[Held]:
        owner, is_guess = _owner(path), _GUESS in path
        given = [self.values.of(call.to(one)) for one in arguments(call.node)[:2]]
        first, second = [*given, [], []][:2]
        names = [one.value for one in first if isinstance(one, Text)]
        self._hand_over(owner + DEFINITION, first, call, is_guess)
        match owner:
            case "ctx.get":
                return [held for name in names for held in self.read(_like(path, CTX).path, name, call)]
            case "ctx.inject":
                self._need(first, is_guess)
                self.calls.give(second, 0, _like(path, CTX), call)
            case "ctx.plugin":
                self._mount(first, call, _like(path, CTX))
            case "ctx.provide":
                self.provided(first, call)
            case "ctx.on" | "ctx.once":
                for name in names:
                    self._use(use := Use(call, EVENTS, name, is_guess, is_declared=True))
                    is_gone = (entry := self.entry(use)) and entry.state == "removed"
                    for index, held in () if is_gone else self._payloads(path, name):
                        self.calls.give(second, index, held, call)
            case "slots.register" | "slots.inject" | "slots.spec":
                slots = self.values.members(first, "name") if owner == "slots.register" else first
                for slot in (one for one in slots if isinstance(one, Text)):
                    self._use(Use(call, SLOTS, slot.value, is_guess, is_declared=owner != "slots.spec"))
            case "<require>":
                return [held for name in names for held in self._required(name, call)]
            case _ if owner in _CALLBACKS:
                self._define(owner, first, call, path)
            case _ if owner in _SENDS:
                self._own |= {(EVENTS, name) for name in names}
            case _ if owner in _DERIVES_CONTEXT:
                return [_like(path, CTX)]
            case _ if owner in _HANDLES:
                return [_like(path, "Agent").inside("agent")]
            case _ if result := self._catalogue.get(owner, {}).get(RESULT):
                return self._held(path, result.leads)
        return []

    def provided(self, names: list[Value], at: At) -> None:
        self._own |= {(CTX, one.value) for one in names if isinstance(one, Text)}

    def lost(self, what: str, held: Held, at: At, how: str, *, is_gone: bool = False) -> None:
        owner = _owner(held.path)
        # Data is rightly printed, stored and handed back. A context or a service is there to be used.
        is_live = owner == CTX or owner in self._catalogue[CTX]
        if is_live and not held.way and _GUESS not in held.path and not (is_gone and is_host_module(how)):
            self._use(Use(at, owner, ""))

    def _is_method(self, owner: str) -> bool:
        return owner in _METHODS or owner + DEFINITION in self._catalogue

    def _hand_over(self, owner: str, definitions: list[Value], call: At, is_guess: bool) -> None:
        """A new key that it may have counts as given, and an old one only where it is surely a function."""
        for key, entry in self._catalogue.get(owner, {}).items():
            values = self.values.members(definitions, key)
            is_function = any(isinstance(one, At) and one.node.type in FUNCTIONS for one in values)
            if is_function or (entry.state == "added" and values and any(definitions)):
                self._use(Use(call, owner, key, is_guess, is_declared=True))

    def _use(self, use: Use) -> str:
        """The owner to follow from it."""
        self._found[use] = None
        entry = self.entry(use)
        return entry.leads if entry and entry.state in ("kept", "added") else ""

    def _held(self, path: tuple[str, ...], owner: str) -> list[Held]:
        if element := self._catalogue.get(owner, {}).get(ELEMENT):
            return [held.inside(ELEMENT) for held in self._held(path, element.leads)]
        return [_like(path, owner)] if owner else []

    def _payloads(self, path: tuple[str, ...], event: str) -> Iterator[tuple[int, Held]]:
        if seen := self._catalogue.get(f"on({event})"):
            yield from ((int(at), held) for at, one in seen.items() for held in self._held(path, one.leads))
        elif event.startswith("agent/"):
            yield 0, _like(path, _AGENT_EVENT)

    def _mount(self, plugins: list[Value], at: At, context: Held = CONTEXT) -> None:
        for plugin in plugins:
            if plugin is None or isinstance(plugin, Foreign) or not self.is_new("mounted", plugin, context):
                continue
            is_callable = isinstance(plugin, At) and plugin.node.type in FUNCTIONS | CLASSES
            if bodies := [plugin] if is_callable else [*filter(None, self.values.members([plugin], "apply"))]:
                self.calls.give([*bodies], 0, context, at)
                self._need(self.values.members([plugin], "inject"), context != CONTEXT)

    def _need(self, lists: list[Value], is_guess: bool = False) -> None:
        for name in elements(lists):
            if isinstance(name, Text):
                self._use(Use(name.at, CTX, name.value, is_guess, is_declared=True))

    def _define(self, method: str, definitions: list[Value], at: At, path: tuple[str, ...]) -> None:
        key, index, owner = _CALLBACKS[method]
        self.calls.give(self.values.members(definitions, key), index, _like(path, owner), at)

    def _link(self, link: Link) -> None:
        is_call = link.at.node.type == "call_expression"
        module = self._use(Use(link.at, MODULES, link.specifier, is_declared=not is_call))
        if module and link.imported not in (WHOLE, ""):
            module = self._use(Use(link.at, module, link.imported, is_declared=True))
        if module and link.imported and not link.exported:
            (self.follow if is_call else self.bind)(_past_interop(link.at), Held((module,)))

    def _required(self, name: str, call: At) -> list[Held]:
        # The page serves a package's browser half under either name.
        name = name if name in self._catalogue[MODULES] else f"{name}/client"
        if module := self._use(Use(call, MODULES, name)):
            self.follow(_past_interop(call), Held((module,)))
        return []

    def _guess(self) -> None:
        """Hosts ship no types, so what the flow has not reached is known only by what it is called."""
        followed = defaultdict(set)
        for use in self._found:
            followed[use.owner].add(use.at.node.child_by_field_name("object"))
        for source in list(self.program.sources):
            for name, owner in _NAMED.items():
                for word in source.words(name) if owner in self._catalogue else ():
                    node = word.parent if word.type == "property_identifier" else word
                    if node and node.type in _VALUES and node not in followed[owner]:
                        with suppress(RecursionError):
                            if not any(map(_is_own, self.values.of(At(source, node)))):
                                self.follow(At(source, node), Held((owner, _GUESS)))


def _owner(path: tuple[str, ...]) -> str:
    return path[0] if path else CTX


def _like(path: tuple[str, ...], owner: str) -> Held:
    """No surer than what it was reached from."""
    if _GUESS in path:
        return Held((owner, _GUESS))
    return CONTEXT if owner == CTX else Held((owner,))


def _past_interop(at: At) -> At:
    """Compilers wrap a required module in a helper that copies it."""
    call = at.node.parent and at.node.parent.parent
    return at.to(call) if call and field_text(call, "function") in _INTEROP else at


def _is_own(value: Value) -> bool:
    match value:
        case Instance(Foreign(module)):
            return not module
        case At() | Items() | Text() | Instance(At()):
            return True
    return False
