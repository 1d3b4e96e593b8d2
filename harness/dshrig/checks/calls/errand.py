"""Everyday work with the host's own tools, and the plugins that may have a part in it."""

from dshrig.plugins.plugin import Plugin, per_plugin
from dshrig.plugins.reading import mentions, quoted_in

_FILE = "errand.txt"
_COMMAND = {"command": "echo done", "description": "Say that it is done"}
STEPS: dict[str, object] = {
    "todo_write": {"todos": [{"content": "Change the file", "status": "in_progress"}]},
    "write": {"file_path": _FILE, "content": "one\n"},
    "read": {"file_path": _FILE},
    "edit": {"file_path": _FILE, "old_string": "one", "new_string": "two"},
    "glob": {"pattern": "*.txt"},
    "grep": {"pattern": "two", "path": _FILE},
    "bash": _COMMAND,
    "pwsh": _COMMAND,
}
# The services that these tools stand on, and the events that they bring about.
_AROUND = (
    *("fs", "shell", "subprocess", "sandbox", "sandboxPolicy"),
    *("fs/observed", "fs/write-intent", "fs/edit-intent", "todo/write", "tool/call", "tool/result"),
    *("tools/pre-execute", "tools/execute", "tools/post-execute", "tools/result"),
)


@per_plugin
def concerns(plugin: Plugin) -> bool:
    if any(not row.inserted for row in plugin.rows):
        return True
    return bool(quoted_in(plugin, (*STEPS, *_AROUND))) or mentions(plugin, "tools.guard(")
