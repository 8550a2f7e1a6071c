"""From an event to its parts, and from what they say to one answer. Each event imports only what it needs."""

from __future__ import annotations

from heimdall import settings
from heimdall.hosts.formats import answers
from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook import guard
from heimdall.hosts.hook.deadline import Denial, Parts
from heimdall.known.hosts import HOSTS

DEADLINE_SECONDS = 4.0
# With the timeouts that setup installs, hosts wait for this event for as little as two seconds.
SESSION_END_SECONDS = 1.7
MAX_CONTEXT_CHARS = 3999

_SHELL_TOOLS = {host.shell_tool for host in HOSTS.values()}
_AGENT_TOOLS = {tool for host in HOSTS.values() for tool in host.agent_tools}


def seconds_for(event: Event) -> float:
    return SESSION_END_SECONDS if event.name == "SessionEnd" else DEADLINE_SECONDS


def answer(event: Event, parts: Parts) -> dict[str, object] | None:
    _start_parts(event, parts)
    said = parts.finish()
    if denial := next((text for text in said if isinstance(text, Denial)), None):
        return answers.deny(event.name, str(denial))
    context = _within_the_limit(said)
    return answers.context(event.name, context) if context else None


def _start_parts(event: Event, parts: Parts) -> None:
    tool = event.text("tool_name")
    match event.name:
        case "PreToolUse" | "BeforeTool" if tool in _SHELL_TOOLS:
            parts.start("gate", lambda: _gate_command(event))
        case "PreToolUse" | "BeforeTool" if tool in _AGENT_TOOLS:
            parts.start("gate", lambda: _gate_subagent(event))
        case "PreToolUse" | "BeforeTool":
            parts.start("guard", lambda: _guard(event))
        case "SubagentStart" | "SubagentStop":
            parts.start("gate", lambda: _count_subagent(event))
        case "AfterTool" if tool in _AGENT_TOOLS:
            parts.start("gate", lambda: _count_subagent(event))
        case "UserPromptSubmit" | "BeforeAgent" | "Stop" | "AfterAgent":
            from heimdall.hosts.hook import turns

            (turns.stop if event.name in ("Stop", "AfterAgent") else turns.prompt)(event, parts)
        case "SessionStart" | "SessionEnd":
            from heimdall.hosts.hook import lifecycle

            (lifecycle.session_start if event.name == "SessionStart" else lifecycle.session_end)(event, parts)


def _guard(event: Event) -> str | None:
    reason = guard.denial_reason(event.payload)
    return reason and Denial(reason)


def _gate_command(event: Event) -> str | None:
    from heimdall.gate.heavy import heavy_commands

    if not heavy_commands(event.shell_command) or settings.opted_out(settings.NO_GATE):
        return None
    from heimdall.hosts.hook.gate.verdicts import judge_heavy_command

    return judge_heavy_command(event)


def _gate_subagent(event: Event) -> str | None:
    if settings.opted_out(settings.NO_GATE):
        return None
    from heimdall.hosts.hook.gate.verdicts import judge_subagent

    return judge_subagent(event)


def _count_subagent(event: Event) -> None:
    if not settings.opted_out(settings.NO_GATE):
        from heimdall.hosts.hook.gate.subagents import note_return, note_start, note_stop

        {"SubagentStart": note_start, "SubagentStop": note_stop, "AfterTool": note_return}[event.name](event)


def _within_the_limit(blocks: list[str]) -> str:
    """Whole blocks only: one that was cut would lose its closing marker."""
    context = ""
    for block in blocks:
        longer = f"{context}\n{block}" if context else block
        if len(longer) <= MAX_CONTEXT_CHARS:
            context = longer
    return context
