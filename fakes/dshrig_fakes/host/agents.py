"""Agents, and the approvals that are routed through them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from dshrig.seams.tools import ApprovalAnswer, ApprovalRequest, ToolCall

REFUSALS = {
    "rejected": 'the user rejected tool "{}"',
    "cancelled": 'approval for tool "{}" was cancelled',
    "unavailable": 'tool "{}" requires approval, but no approval channel is available',
}


@dataclass(frozen=True)
class Agent:
    # Also that of its session.
    id: str = field(default_factory=lambda: str(uuid4()))


@dataclass
class Approvals:
    is_always_mounted: bool
    answerers: list[Callable[[ApprovalRequest], ApprovalAnswer]] = field(default_factory=list)

    def refusal(self, call: ToolCall, reason: str | None) -> str | None:
        """Why a call that needs approval may not run. None if it may."""
        answerers = list(self.answerers)
        if not answerers and not self.is_always_mounted:
            return f'tool "{call.name}" requires approval (not yet supported)' if reason is None else reason
        if call.agent is None:
            return f'tool "{call.name}" requires approval, but the call has no agent to route it through'
        answer = answerers[0](ApprovalRequest(call.name, reason)) if answerers else "unavailable"
        return None if answer == "allowed-once" else REFUSALS[answer].format(call.name)
