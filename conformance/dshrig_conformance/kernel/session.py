"""One run of the adapter on one sample plugin."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dshrig_conformance.kernel.clat import CALL_TOOL, CONTEXT_CHANGED, EXTENSION, GET_CONTEXT, Clat
from dshrig_conformance.kernel.client import Client, Message

SOURCE = "docs/conformance.md"
SAMPLING = "sampling/createMessage"
ELICITATION = "elicitation/create"
PROMPT_MARK = "io.artec.clat/dshSystemPrompt"


class Session(Client):
    """A plain client offers no sampling, no elicitation and no host bridge."""

    def __init__(self, argv: Sequence[str], project: Path, *, is_plain: bool) -> None:
        super().__init__(argv, {})
        self.clat = Clat(project)
        self.is_serving = False
        self._is_plain = is_plain
        self._refusal: object = ""
        self._forget()

    def shake_hands(self) -> None:
        """An adapter that refuses the plugin, by its exit or by an error, is left with `is_serving` false."""
        offered: Message = {"sampling": {}, "elicitation": {}, "experimental": EXTENSION}
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {} if self._is_plain else offered,
            "clientInfo": {"name": "dshrig-conform", "version": "1"},
        }
        reply = self.reply_or_none(self.send("initialize", hello), "initialize") or {}
        self._refusal = reply.get("error", "")
        if isinstance(reply.get("result"), dict):
            self.is_serving = True
            self.greeting: Message = reply["result"]
            self.notify("notifications/initialized", {})
            self.first_tools = {tool["name"]: tool for tool in self._listed("tools")}
            if not self._is_plain:
                self.announce_run()

    def refusal(self) -> str:
        """All that the adapter said about a plugin that it does not serve."""
        if self.is_serving:
            raise AssertionError(f"The adapter served the plugin, with the tools {list(self.first_tools)}.")
        self.hang_up()
        return f"{self._refusal} {self.stderr}".strip()

    def reset(self) -> None:
        """Undoes what the last requirement did to the client's side."""
        is_changed = self.clat.session is None or self.clat.context() != Clat(self.clat.project).context()
        self.clat = Clat(self.clat.project)
        self._forget()
        if is_changed:
            self.announce_run()

    def announce_run(self) -> None:
        self.notify(CONTEXT_CHANGED, {"context": self.clat.context() if self.clat.session else None})
        self.reply("ping", {})

    def call(self, tool: str, **arguments: object) -> Message:
        """A JSON-RPC error is given as an error result."""
        reply = self.reply("tools/call", {"name": tool, "arguments": arguments})
        error = {"isError": True, "content": [{"type": "text", "text": str(reply.get("error"))}]}
        result: Message = reply.get("result", error)
        return result

    def text(self, tool: str, **arguments: object) -> str:
        result = self.call(tool, **arguments)
        if result.get("isError"):
            raise AssertionError(f"The tool {tool} failed: {text_of(result)}")
        return text_of(result)

    def attempt(self, case: str, **given: object) -> Message:
        """Has the probe sample run one of its cases: {"value": ...} or {"thrown": {"code", "message"}}."""
        text = self.text("probe", case=case, input=given)
        try:
            outcome: Message = json.loads(text)
        except ValueError:
            raise AssertionError(
                f"The tool probe gave no report of the sample's, but {text[:300]!r}"
            ) from None
        return outcome

    def value(self, case: str, **given: object) -> Any:
        outcome = self.attempt(case, **given)
        if "thrown" in outcome:
            raise AssertionError(f"The plugin's {case} threw {outcome['thrown']}")
        return outcome["value"]

    def error_code(self, case: str, **given: object) -> str:
        """Fails unless the case throws. The code is empty if the error has none."""
        outcome = self.attempt(case, **given)
        if "thrown" not in outcome:
            raise AssertionError(f"The plugin's {case} got no error, but {str(outcome['value'])[:300]}")
        return str(outcome["thrown"]["code"])

    def begin(self, case: str, mark: str = "", **given: object) -> int:
        """Does not wait. At its end the case writes <<MARK threw>> or <<MARK returned>> to stderr."""
        arguments = {"case": case, "input": given, "mark": mark}
        return self.send("tools/call", {"name": "probe", "arguments": arguments})

    def marks(self, kind: str) -> list[str]:
        return re.findall(rf"<<{kind} ([\w ]+)>>", self.stderr)

    def host_calls(self, tool: str) -> list[Message]:
        return [call["arguments"] for call in self.asked(CALL_TOOL) if call["name"] == tool]

    def prompts(self) -> list[Message]:
        return self._listed("prompts")

    def prompt(self) -> Message:
        """The first prompt, marked or not, as it is for the project."""
        if not (prompts := self.prompts()):
            raise AssertionError("The adapter lists no prompt.")
        arguments = {"cwd": str(self.clat.project / "given as cwd")}
        return self.result("prompts/get", {"name": prompts[0]["name"], "arguments": arguments})

    def _listed(self, kind: str) -> list[Message]:
        found: list[Message] = []
        params: Message = {}
        for _ in range(100):
            page = self.result(f"{kind}/list", params)
            found += page[kind]
            if not page.get("nextCursor"):
                return found
            params = {"cursor": page["nextCursor"]}
        raise AssertionError(f"The pages of {kind}/list do not end.")

    def _forget(self) -> None:
        self.requests.clear()
        self.handlers = {"ping": lambda _: {}}
        if not self._is_plain:
            self.handlers |= {GET_CONTEXT: self.clat.context, CALL_TOOL: self.clat.call_tool}


def text_of(result: Message) -> str:
    return "\n".join(block.get("text", "") for block in result.get("content", []))
