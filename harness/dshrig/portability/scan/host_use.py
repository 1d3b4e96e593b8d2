"""What a plugin's use of its context, services and tool calls means, as seams."""

from collections.abc import Iterator
from weakref import proxy

from dshrig.javascript.flow import Flow
from dshrig.javascript.flow.calls import callee_of, own_words
from dshrig.javascript.flow.held import CONTEXT, ELEMENT, RESULT, Held
from dshrig.javascript.packages import is_host_module
from dshrig.javascript.program import Program
from dshrig.javascript.source import At
from dshrig.javascript.syntax import (
    CLASSES,
    FUNCTIONS,
    arguments,
    field_text,
    outermost,
    runtime_parameters,
    text,
)
from dshrig.javascript.values.kinds import Foreign, Instance, Items, Text, Value
from dshrig.portability.scan import support
from dshrig.portability.scan.holders import HOLDER, HoldingFields
from dshrig.portability.scan.model import Seam, Support
from dshrig.portability.scan.requests import entries, refused_in
from dshrig.portability.scan.support import support_of, unproven

# No service can have these names, so they begin the paths of what is not reached through a context.
_EXEC, _PROMPT, _AGENT, _SESSION = "<exec>", "<prompt>", "<agent>", "<session>"
_FIBER = "<fiber>"
_CONTEXTS_OF_FIBER = ("ctx", "parent")
# Ends the path of a method's `call`, whose first argument is only the receiver.
_CALL = "<call>"
_SUBJECTS = {
    "": "The context",
    _EXEC: "A tool's `exec`",
    _PROMPT: "A prompt's context",
    _AGENT: "An agent",
    _SESSION: "A session",
    _FIBER: "A fiber",
    HOLDER: "An object that holds the context or a service",
}
_LOOKUPS = {
    ("agents", "get"): Held((_AGENT,)),
    ("agents", "list"): Held((_AGENT,), (ELEMENT,)),
    ("agents", "roots"): Held((_AGENT,), (ELEMENT,)),
    ("sessions", "get"): Held((_SESSION,)),
    ("sessions", "list"): Held((_SESSION,), (ELEMENT,)),
}
_DERIVES_CONTEXT = ("extend", "isolate", "intercept")
_SENDS = ("emit", "parallel", "serial", "bail", "waterfall")
# The context's methods whose arguments matter.
_METHODS = ("get", "set", "provide", "inject", "plugin", "on", "once", *_SENDS, *_DERIVES_CONTEXT)
# Globals, and the modules that a prompt is read from a file with.
_TEXT_SOURCES = ("", "fs", "node:fs", "fs/promises", "node:fs/promises")
_OPTIONAL = "Optional: it is absent when served, and what needs it does not run."


class HostUse(Flow):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.fields = HoldingFields(proxy(self), _leads_further)
        self._seams: list[Seam] = []
        # Each is void if its expression turns out to be a member of the host's.
        self._unless_of_host: list[tuple[At, Seam]] = []
        self._provided: set[str] = set()
        self._sent: set[str] = set()

    def seams(self) -> Iterator[Seam]:
        """A service that the plugin provides, and an event that only it sends, need nothing of a host."""
        own = self._provided | {f"event:{name}" for name in self._sent}
        yield from (
            seam for callee, seam in self._unless_of_host if callee.node not in self.calls.host_members
        )
        for seam in self._seams:
            yield Seam(seam.name, "portable", seam.file, seam.line) if seam.name in own else seam

    def mount(self, plugins: list[Value], at: At) -> None:
        """Treat each as Cordis treats a plugin: a function, a class, or something with `apply`."""
        for plugin in plugins or [None]:
            if not self.is_new("mounted", plugin, at):
                continue
            bodies = self.bodies(plugin)
            self.calls.give(bodies, 0, CONTEXT, at)
            if plugin is not None and not isinstance(plugin, Foreign):
                self._inject(self.values.members([plugin], "inject"), at)

    def bodies(self, plugin: Value) -> list[Value]:
        is_callable = isinstance(plugin, At) and (
            plugin.node.type in FUNCTIONS or plugin.node.type in CLASSES
        )
        return (
            [plugin] if is_callable or isinstance(plugin, Foreign) else self.values.members([plugin], "apply")
        )

    def find_tools(self) -> None:
        """Tools reach `register` through lists and wrappers, so each is known by its shape."""
        for holder, word in self._executables():
            if isinstance(holder, At) and self.values.members([holder], "parameters"):
                self._tool(holder, word)

    def find_decorators(self) -> None:
        """`@Inject(name)` is another way to write `inject`."""
        for source in self.program.sources:
            scopes = self.program.scopes[source]
            for link in self.program.links[source]:
                is_inject = link.imported == "Inject" and is_host_module(link.specifier)
                binding = scopes.binding(link.at.node) if is_inject else None
                for use in scopes.uses(binding) if binding else ():
                    for name in map(link.at.to, arguments(use.parent or use)[:1]):
                        self._inject([Items(tuple(self.values.of(name)))], name)

    def read(self, path: tuple[str, ...], key: str, at: At) -> list[Held]:
        above = at.to(at.node.parent or at.node)
        if above.node.type == "assignment_expression" and above.field("left") == at:
            self._replaced((*path, key), at)
        match path:
            case ():
                return self._service(key, at)
            case ("<holder>",):
                pass
            case ("<exec>" | "<prompt>" as request,):
                name = f"{request.strip('<>')}.{key}"
                if key == "agent":
                    self._note(name, "unsupported", at, "It is undefined when served.")
                    return [Held((_AGENT,))]
                if key in support.IGNORED_BY_SERVE:
                    self._note(name, "unsupported", at, "It does nothing when served.")
            case ("<agent>" | "<session>" as mirror,):
                return self._mirrored(mirror.strip("<>"), key, at)
            case (service,) if support.is_served(service):
                self._note(f"{service}.{key}", support_of(service, key), at)
                return [Held((key,) if service == "reflect" else (service, key))]
            case _ if key == "ctx" or (path == (_FIBER,) and key in _CONTEXTS_OF_FIBER):
                return [CONTEXT]
            case _ if key == "bind" or (path, key) == ((_FIBER,), "await"):
                return [Held(path, (RESULT,))]
            case _ if key == "call" and path[-1] != _CALL:
                return [Held((*path, _CALL))]
            case _ if key in ("call", "apply"):
                self.lost("escape", Held(path), at, "is called indirectly")
        return []

    def called(self, path: tuple[str, ...], call: At) -> list[Held]:
        written = arguments(call.node)
        if path[-1:] == (_CALL,):
            path, written = path[:-1], written[1:]
        given = [self.values.of(call.to(argument)) for argument in written[:3]]
        first, second = [*given, [], []][:2]
        self._check_request(path, given, call)
        for argument in written[:2] if path in (("on",), ("once",), ("effect",)) else ():
            self._check_receiver(call.to(argument))
        match path:
            case ("get",):
                return [
                    held for name in self._names(first, call) for held in self._service(name, call, _OPTIONAL)
                ]
            case ("set",):
                for name in self._names(first, call):
                    self._service(name, call)
                    self._replaced((name,), call)
            case ("provide",):
                self.provided(first, call)
            case ("inject",):
                self._inject(first, call, _OPTIONAL)
                self.calls.give(second, 0, CONTEXT, call)
                return [Held((_FIBER,))]
            case ("plugin",):
                self.mount(first, call)
                return [Held((_FIBER,))]
            case ("on" | "once",):
                for name in self._names(first, call):
                    if name in support.SERVED_EVENTS:
                        self._note(f"event:{name}", "portable", call)
                        self.calls.give(second, 1, Held((_PROMPT,)), call)
                    else:
                        self._note(f"event:{name}", "unsupported", call, "Nothing sends it when served.")
            case ("systemPrompt", "variable"):
                self.calls.give(second, 0, Held((_PROMPT,)), call)
            case ("systemPrompt", _):
                self._prompted([*first, *second, *self.values.members(first, "text")], call)
            case (method,) if method in _SENDS:
                for name in self._names(
                    second if any(isinstance(each, At) for each in first) else first, call
                ):
                    if not support.is_host_event(name):
                        self._sent.add(name)
                    elif name not in support.SERVED_EVENTS:
                        self._note(f"event:{name}", "unsupported", call, "No host hears it when served.")
            case (method,) if method in _DERIVES_CONTEXT:
                return [CONTEXT]
            case ("tools", "register"):
                wrapped = self._wrapped_member(call.to(written[0])) if written else None
                for tool in first or [None]:
                    self._tool(tool, call, wrapped)
            case (service, member) if (service, member) in _LOOKUPS:
                return [_LOOKUPS[service, member]]
        return []

    def provided(self, names: list[Value], at: At) -> None:
        self._note("provide", "portable", at)
        for name in self._names(names, at) if names else ():
            if support.is_served(name):
                self._note(f"provide:{name}", "unsupported", at, "The server provides this service itself.")
            elif name in support.POLICY_SERVICES:
                self._note(f"provide:{name}", "unsupported", at, "No MCP client would consult this policy.")
            else:
                self._provided.add(name)

    def lost(self, what: str, held: Held, at: At, how: str, *, is_gone: bool = False) -> None:
        path = tuple(step for step in held.path if step != _CALL)
        if not _leads_further(path):
            return
        name = ".".join(path)
        seam = unproven(what, at, f"{_SUBJECTS.get(name, f'`ctx.{name}`')} {how}.")
        above = at.source.ancestors(at.node)
        if name != HOLDER or not above or above[0].type != "arguments":
            self._seams.append(seam)
            return
        callee = callee_of(at.to(above[1]))
        functions = self.values.of(callee.field("object"))
        is_own = {type(each) for each in functions} - {type(None)} == {At}
        # As the `this` of a function in the package, its fields are still found by their names.
        if not (is_own and field_text(callee.node, "property") in ("bind", "call", "apply")):
            # The host uses a service or a tool that it is given only through its methods.
            self._unless_of_host.append((callee, seam))

    def _note(self, name: str, level: Support, at: At, reason: str = "") -> None:
        # In a chain over several lines, the member's own line is the one to show.
        place = at.field("property") or at
        if level == "unsupported" and support.covers_own_work_only(name):
            reason = support.OWN_ONLY
        self._seams.append(Seam(name, level, at.source.file, place.line, reason))

    def _replaced(self, path: tuple[str, ...], at: At) -> None:
        # A plugin wraps `register` to collect the tools of its own parts, which works when served.
        if support.is_served(path[0]) and path != ("tools", "register"):
            self._note(f"replace:{'.'.join(path)}", "unsupported", at, support.OWN_ONLY)

    def _check_request(self, path: tuple[str, ...], given: list[list[Value]], call: At) -> None:
        name = ".".join(path)
        for refused in refused_in(self.values, path, given):
            if refused:
                self._note(f"{name}:{refused}", "unsupported", call, "It is refused when served.")
            elif support_of(*path) == "portable":
                self._seams.append(
                    unproven("options", call, f"Not all options of `ctx.{name}` are in sight.")
                )

    def _check_receiver(self, callback: At) -> None:
        """Cordis calls a callback on something of the host's, unless the plugin has bound it."""
        for function in self.values.of(callback) if callback.node.type != "call_expression" else ():
            if isinstance(function, At):
                for word in own_words(function, "this"):
                    self.lost("escape", CONTEXT, word, "is within reach of a callback's `this`")

    def _service(self, name: str, at: At, if_absent: str = "") -> list[Held]:
        level = support_of(name)
        self._note(name, level, at, if_absent if level == "unsupported" else "")
        if name == "root":
            return [CONTEXT]
        return [Held((name,))] if level != "unsupported" or name in _METHODS else []

    def _mirrored(self, mirror: str, key: str, at: At) -> list[Held]:
        if key in support.MIRRORED_MEMBERS[mirror]:
            self._note(f"{mirror}.{key}", "host-bridged", at)
        else:
            self._note(
                f"{mirror}.{key}", "unsupported", at, f"When served, the {mirror} is a read-only mirror."
            )
        return {"session": [Held((_SESSION,))], "ctx": [CONTEXT]}.get(key, [])

    def _names(self, values: list[Value], at: At) -> list[str]:
        if not values or not all(isinstance(value, Text) for value in values):
            self._seams.append(unproven("computed", at, "The name of a service or an event is computed."))
        return [value.value for value in values if isinstance(value, Text)]

    def _inject(self, declared: list[Value], at: At, if_absent: str = "") -> None:
        for each in declared:
            for name in self._injected(each):
                if isinstance(name, Text):
                    self._service(name.value.partition(".")[0], name.at, if_absent)
                else:
                    self._seams.append(unproven("inject", at, "The list of injected services is computed."))

    def _injected(self, declared: Value) -> Iterator[Value]:
        if isinstance(declared, Items):
            yield from declared.values
        elif isinstance(declared, At) and declared.node.type == "object":
            for key, member in entries(self.values, declared):
                if key in ("required", "optional"):
                    for listed in self.values.members([declared], key):
                        yield from self._injected(listed)
                else:
                    yield None if key is None else Text(key, member)
        else:
            yield None

    def _prompted(self, given: list[Value], at: At) -> None:
        """Each may be text, or a function that makes it."""
        for each in given:
            is_imported = isinstance(each, Foreign) and each.module not in _TEXT_SOURCES
            if is_imported or (isinstance(each, At) and each.node.type in FUNCTIONS):
                self.calls.give([each], 0, Held((_PROMPT,)), at)

    def _wrapped_member(self, name: At) -> At | None:
        """For the `tool` of `x.register = (tool) => ...`, that member. Its calls are judged apart."""
        scopes = self.program.scopes[name.source]
        binding = scopes.binding(name.node) if name.node.type == "identifier" else None
        if not binding or binding.scope.type not in FUNCTIONS or self.values.of(name) != [None]:
            return None
        declared = "".join(map(text, runtime_parameters(binding.scope)[:1])).partition(":")[0]
        member = name.to(outermost(binding.scope).parent or binding.scope).field("left")
        is_wrapper = member and field_text(member.node, "property") == "register"
        return member if is_wrapper and declared == binding.name else None

    def _tool(self, tool: Value, at: At, wrapped: At | None = None) -> None:
        if isinstance(tool, Foreign) or (isinstance(tool, Instance) and isinstance(tool.of, Foreign)):
            self._seams.append(unproven("tool", at, "The tool is defined by another package."))
        elif tool is None:
            unknown = unproven("tool", at, "The scan cannot tell which tool this is.")
            if wrapped:
                self._unless_of_host.append((wrapped, unknown))
            else:
                self._seams.append(unknown)
            # It may be anything of the package's that has an `execute`, and their seams are worth showing.
            for holder, word in self._executables():
                self._tool(holder, word)
        elif executes := self.values.members([tool], "execute"):
            self.calls.give(executes, 1, Held((_EXEC,)), at)
            for hook in self.values.members([tool], "finalizeContent"):
                if isinstance(hook, At):
                    self.calls.give([hook], 0, Held((_EXEC,)), at)

    def _executables(self) -> list[tuple[At | Instance, At]]:
        """Each object and class that is written with an `execute`, and that word."""
        found: list[tuple[At | Instance, At]] = []
        for source in self.program.sources:
            for word in source.words("execute"):
                above = source.ancestors(word)
                if holder := next((node for node in above[:2] if node.type == "object"), None):
                    found.append((At(source, holder), At(source, word)))
                elif [node.type for node in above[1:2]] == ["class_body"]:
                    found.append((Instance(At(source, above[2])), At(source, word)))
        return found


def _leads_further(path: tuple[str, ...]) -> bool:
    """Any other member is already a seam, and all that is done with it is served or not alike."""
    name = ".".join(path)
    takes_callbacks = name == "tools.register" or name.startswith("systemPrompt.")
    is_checked = takes_callbacks or path in _LOOKUPS or path in support.REFUSED_OPTIONS
    return is_checked or name in _SUBJECTS or name in _METHODS or support.is_served(name)
