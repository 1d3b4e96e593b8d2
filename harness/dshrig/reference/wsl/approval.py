"""Puts a destructive command to a person. A tool cannot ask, so a listener does, before the tool starts."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from dshrig.seams.basics import AbortSignal, Disposer, Json
from dshrig.seams.tools import Decision, Narrowed, ToolCall, Tools

_ASKED_ABOUT = ("wsl", "allowDangerous")


class Approvals:
    def __init__(self) -> None:
        # A rejected call never reaches the guard, so its entry goes with its signal.
        self._asked: WeakKeyDictionary[AbortSignal, set[str]] = WeakKeyDictionary()
        # By call id, since the host may give the tool another signal.
        self._approved: dict[str, Json] = {}

    def enforce(self, tools: Tools, question_for: Callable[[ToolCall], str | None]) -> Iterator[Disposer]:
        """An effect. The host runs guards only after the answer was yes, which is how it gets here."""

        def listen(call: ToolCall, rest: Callable[[], Decision]) -> Decision:
            question = question_for(call)
            decision = rest()
            kind = decision.get("kind") if isinstance(decision, dict) else None
            if question is None or kind not in ("allow", "ask"):
                return decision
            self._asked.setdefault(call.signal, set()).add(call.call_id)
            other = decision.get("reason") if kind == "ask" else None
            return {"kind": "ask", "reason": f"{question}; {other}" if other else question}

        def note_approval(call: ToolCall) -> None:
            if call.call_id in self._asked.get(call.signal, ()):
                self._asked[call.signal].remove(call.call_id)
                self._approved[call.call_id] = call.arguments

        yield tools.guard(Narrowed(note_approval, *_ASKED_ABOUT))
        yield tools.on_pre_execute(Narrowed(listen, *_ASKED_ABOUT), prepend=True)

    def take(self, call: ToolCall) -> bool:
        """Whether a person approved these very arguments. True once."""
        return call.call_id in self._approved and self._approved.pop(call.call_id) == call.arguments
