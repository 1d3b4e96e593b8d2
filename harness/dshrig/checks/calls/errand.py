"""Everyday work with the host's own tools, and the plugins that may have a part in it."""

from dshrig.plugins.plugin import Plugin, per_plugin
from dshrig.plugins.reading import quoted_in

_FILE = "errand.txt"
_COMMAND = {"command": "echo done", "description": "Say that it is done"}
_UNBOXED = {"sandbox_permissions": "danger-full-access", "justification": "It only prints a word."}
_STEPS: dict[str, object] = {
    "todo_write": {"todos": [{"content": "Change the file", "status": "in_progress"}]},
    "write": {"file_path": _FILE, "content": "one\n"},
    "read": {"file_path": _FILE},
    "edit": {"file_path": _FILE, "old_string": "one", "new_string": "two"},
    "glob": {"pattern": "*.txt"},
    "grep": {"pattern": "two", "path": _FILE},
}
_SHELLS = ("bash", "pwsh")
# The services that these tools stand on, and the events that only they bring about.
_BENEATH = (
    *("fs", "shell", "subprocess", "sandbox", "sandboxPolicy"),
    *("fs/observed", "fs/write-intent", "fs/edit-intent", "todo/write"),
)


def steps(*, in_hosts_sandbox: bool) -> dict[str, object]:
    """By tool, its arguments. A command outside the host's sandbox is still inside the trial's."""
    return _STEPS | dict.fromkeys(_SHELLS, _COMMAND if in_hosts_sandbox else _COMMAND | _UNBOXED)


@per_plugin
def concerns(plugin: Plugin) -> bool:
    return any(not row.inserted for row in plugin.rows) or bool(
        quoted_in(plugin, (*_STEPS, *_SHELLS, *_BENEATH))
    )
