"""CLAT's side of the host bridge: one run, and its tools on a project folder. It runs no command."""

from pathlib import Path

from dshrig_conformance.kernel.client import Message, Refusal

EXTENSION = {"io.artec.clat/hostServices": {"version": "0.1.0"}}
GET_CONTEXT = "io.artec.clat/context/get"
CONTEXT_CHANGED = "io.artec.clat/context/changed"
CALL_TOOL = "io.artec.clat/tools/call"
READ_LIMIT = 64 * 1024
SESSION = "session-1"
MESSAGES = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "你好"}]


class Clat:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.session: str | None = SESSION
        self.messages = MESSAGES
        self.is_denying = False
        self._tools = {
            "list_files": self._list_files,
            "read_file": self._read_file,
            "search": self._search,
            "write_file": self._write_file,
            "edit_file": self._edit_file,
            "run_command": self._run_command,
        }

    def context(self, _: object = None) -> Message:
        if self.session is None:
            raise Refusal("No run is active.")
        return {
            "protocolVersion": "0.1.0",
            "project": {"root": str(self.project)},
            "run": {"sessionId": self.session, "provider": "suite", "model": "m1", "messages": self.messages},
            "hostTools": list(self._tools),
        }

    def call_tool(self, params: Message) -> Message:
        self.context()
        if self.is_denying or params.get("name") not in self._tools:
            raise Refusal("The host does not permit this call.")
        try:
            return {"output": self._tools[params["name"]](params["arguments"])}
        except (OSError, KeyError) as error:
            raise Refusal(repr(error)) from None

    def _fenced(self, arguments: Message) -> Path:
        path = Path(self.project, arguments.get("path", ".")).resolve()
        if not path.is_relative_to(self.project):
            raise Refusal("The path is outside the project.")
        return path

    def _relative(self, path: Path) -> str:
        return path.relative_to(self.project).as_posix()

    def _list_files(self, arguments: Message) -> Message:
        entries = [
            {
                "path": self._relative(path),
                "kind": "symlink" if path.is_symlink() else "directory" if path.is_dir() else "file",
            }
            for path in sorted(self._fenced(arguments).iterdir())
        ]
        return {"entries": entries, "truncated": False}

    def _read_file(self, arguments: Message) -> Message:
        path = self._fenced(arguments)
        data = path.read_bytes()
        limit = min(arguments.get("max_bytes", READ_LIMIT), READ_LIMIT)
        lines = data[:limit].decode(errors="replace").splitlines()
        content = "".join(f"{number} | {line}\n" for number, line in enumerate(lines, 1))
        return {"path": self._relative(path), "content": content, "truncated": len(data) > limit}

    def _search(self, arguments: Message) -> Message:
        return {"matches": [{"path": "found.txt", "line": 1, "text": arguments["query"]}], "truncated": False}

    def _write_file(self, arguments: Message) -> Message:
        path = self._fenced(arguments)
        return {"path": self._relative(path), "bytes": path.write_bytes(arguments["content"].encode())}

    def _edit_file(self, arguments: Message) -> Message:
        text = self._fenced(arguments).read_bytes().decode()
        if text.count(arguments["old_str"]) != 1:
            raise Refusal("old_str must occur exactly once.")
        edited = text.replace(arguments["old_str"], arguments["new_str"])
        return self._write_file({"path": arguments["path"], "content": edited})

    def _run_command(self, _: Message) -> Message:
        return {
            "exit_code": 3,
            "signal": None,
            "timed_out": False,
            "stdout": "the host's stdout\n",
            "stderr": "the host's stderr\n",
            "stdout_truncated": False,
            "stderr_truncated": False,
        }
