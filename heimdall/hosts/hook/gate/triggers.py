"""Whether a command or a prompt concerns the gate. Most do not, and those load nothing that reads RAM."""

from __future__ import annotations

from heimdall.hosts.formats.events import Event


def on_command(event: Event) -> str | None:
    from heimdall.gate.heavy import heavy_commands

    if not heavy_commands(event.shell_command):
        return None
    from heimdall.hosts.hook.gate.verdicts import judge_heavy_command

    return judge_heavy_command(event)


def on_prompt(event: Event) -> str | None:
    from heimdall.hosts.formats.prompts import asks_about_ram, typed_prompt
    from heimdall.hosts.hook.session_state import SessionState

    notice = ""
    state = SessionState(event.host.name, event.session)
    if event.host.hooks.drops_pre_tool_context and state.exists():
        with state:
            notice, state.notice = state.notice, ""
    if not asks_about_ram(typed_prompt(event)):
        return notice
    from heimdall.hosts.hook.gate.verdicts import verdict_now

    return verdict_now()
