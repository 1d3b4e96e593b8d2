"""What `dshrig serve` gives a plugin, and so the class of each seam."""

from dshrig.javascript.source import At
from dshrig.portability.scan.model import Seam, Support


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


CLAT_BRIDGED_MEMBERS = {
    "agents": _names("get list roots"),
    "clat": _names("callTool context"),
    "fs": _names(
        """contains editText fileUrl listDir lstat processPath readBytes readText resolve sandboxMode
        stat streamText writeText"""
    ),
    "sessions": _names("get list"),
    "shell": _names("resolve run sandboxMode"),
}
BRIDGED_MEMBERS = CLAT_BRIDGED_MEMBERS | {"shell": CLAT_BRIDGED_MEMBERS["shell"] | {"execute"}}
PORTABLE_MEMBERS = {
    "llm": _names("stream"),
    "reflect": _names("get provide set"),
    "systemPrompt": _names("assemble context section suppressRuntimeContext tools variable"),
    "timer": _names("debounce interval setInterval setTimeout throttle timeout"),
    "tools": _names("register"),
    "userQuestions": _names("ask"),
    "web": _names("fetch registerFetchProvider registerSearchProvider search"),
}
CONTEXT_API = PORTABLE_MEMBERS["timer"] | _names(
    """bail dshHomePath effect emit extend get inject logger on once parallel plugin provide root serial set
    waterfall"""
)
SERVED_EVENTS = _names("system-prompt/assemble system-prompt/change")
# What may be read of an agent, and of a session.
MIRRORED_MEMBERS = {"agent": _names("ctx id session"), "session": _names("events header id messages")}
# An option with which a served member fails.
REFUSED_OPTIONS: dict[tuple[str, ...], frozenset[str]] = {
    ("fs", "editText"): _names("replaceAll"),
    ("llm", "stream"): _names("tools"),
    ("userQuestions", "ask"): _names("agent"),
    **{("shell", member): _names("dshEnv env stdin") for member in ("execute", "resolve", "run")},
}
MAX_QUESTIONS = MAX_OPTIONS = 16
IGNORED_BY_SERVE = _names("concludeTurn deferContext")
# A plugin that provides one of these is refused, since no MCP client would consult it.
POLICY_SERVICES = _names("approval permissionPresets sandboxPolicy")
# The one row of DSH that a patch can still change.
SERVED_ROW = "web"
OWN_ONLY = "When served, it covers only the plugin's own work, and none of the client's."
# An event in one of these groups is the host's, even if the plugin sends it too.
HOST_EVENT_GROUPS = _names(
    """agent agent-loop agent-preset approval authorization command commands connection cordis credentials
    domain fs goal hmr inbox internal llm loader permission sandbox session session-telemetry settings
    skills subagent system-prompt tools webserver workflow"""
)
# Reading one of these shows that a parameter is a context, where nothing else does.
HOST_SERVICES = _names(
    """agentLoop agentPresets apiProxy approval attachments authorization clientModules codeRuntime commands
    compaction credentials goals invariants jobs loader lsp permissionPresets planMode sandbox sandboxPolicy
    sessionPersistence sessionProjections sessionQuery sessionTitle settings shellEnv skills storage
    storageDomain subagents subprocess terminals tokenMeter typert webServer workspaceRegistry"""
)


def is_served(service: str) -> bool:
    return service in PORTABLE_MEMBERS or service in BRIDGED_MEMBERS


def support_of(service: str, member: str = "") -> Support:
    if service in BRIDGED_MEMBERS and (not member or member in BRIDGED_MEMBERS[service]):
        return "host-bridged"
    if service in PORTABLE_MEMBERS and (not member or member in PORTABLE_MEMBERS[service]):
        return "portable"
    return "portable" if service in CONTEXT_API else "unsupported"


def is_host_event(name: str) -> bool:
    return name.partition("/")[0] in HOST_EVENT_GROUPS


def covers_own_work_only(seam: str) -> bool:
    """It exists when served, but a plugin that uses it means all of the host's tools or model calls."""
    return seam.startswith(("tools.", "event:tools/", "event:llm/stream"))


def unproven(what: str, at: At, reason: str) -> Seam:
    return Seam(f"unproven:{what}", "unsupported", at.source.file, at.line, reason)
