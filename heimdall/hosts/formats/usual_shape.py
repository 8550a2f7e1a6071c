"""A payload in the shape that most hosts use. It loads only for a host that departs from it."""

from __future__ import annotations

from heimdall.known.hosts import STOP, SUBAGENT_START, Hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def in_usual_shape(hooks: Hooks, payload: dict[str, Any]) -> dict[str, Any]:
    payload = dict(payload)
    if isinstance(arguments := payload.get("tool_input"), dict):
        payload["tool_input"] = {
            usual: arguments[own] for own, usual in hooks.argument_names if own in arguments
        } | arguments
    if hooks.subagents_are_sessions and payload.get("agent_id"):
        # Only a sub-agent's start comes with no name.
        name = payload.setdefault("hook_event_name", hooks.events[SUBAGENT_START])
        payload["session_id"] = payload.get("parent_agent_id") or payload.get("session_id") or payload.get("sessionId")
        if name == hooks.events[STOP]:
            payload["hook_event_name"] = ""  # It does not end the parent's turn.
    return payload
