"""Heimdall's entries under `hooks` in a host's settings."""

import json
import shlex
from typing import NamedTuple

from heimdall.hosts.setup.files.json_text import JsonText
from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.known.hosts import AGENT, POST_TOOL, PRE_TOOL, Host

# Keeps a hook silent and successful when Heimdall is gone: Gemini CLI takes the shell's 127 for a denial.
SAFETY_NET = " 2>/dev/null || true"
TIMEOUT_SECONDS = 10


class Entry(NamedTuple):
    event: str
    group: int
    position: int
    program: str

    @property
    def path(self) -> tuple[str, str, int, str, int]:
        return "hooks", self.event, self.group, "hooks", self.position


def hook_command(program: str, host: Host) -> str:
    return shlex.quote(program) + _command_tail(host)


def wanted_groups(program: str, host: Host) -> dict[str, dict[str, object]]:
    """The group of hooks to add, by event."""
    tools = {PRE_TOOL: list(host.hooks.tools), POST_TOOL: host.hooks.tools_of(AGENT)}
    return {
        event: {
            **({"matcher": _matcher(host, tools[kind])} if kind in tools else {}),
            "hooks": [{"type": "command", "command": hook_command(program, host), "timeout": _timeout(host, kind)}],
        }
        for kind, event in host.hooks.events.items()
    }


def hooks_snippet(program: str, host: Host) -> str:
    groups = wanted_groups(program, host)
    return json.dumps({"hooks": {event: [group] for event, group in groups.items()}}, indent=2, ensure_ascii=False)


def find_entries(document: JsonText, host: Host) -> list[Entry]:
    """The hooks that an install wrote, wherever Heimdall was then. One that a user worded is theirs."""
    events = document.get(("hooks",))
    entries = []
    for event in events if isinstance(events, dict) else ():
        for group in _indexes(document.get(("hooks", event))):
            for position in _indexes(document.get(("hooks", event, group, "hooks"))):
                if program := _program_of(document.get(("hooks", event, group, "hooks", position, "command")), host):
                    entries.append(Entry(event, group, position, program))
    return entries


def add_hooks(file: SettingsFile, program: str, host: Host) -> None:
    """An entry that is there keeps the matcher and timeout that its user may have tuned."""
    present = find_entries(file, host)
    for entry in present:
        if entry.program != program:
            file.replace((*entry.path, "command"), hook_command(program, host))
    for event, group in wanted_groups(program, host).items():
        if not any(entry.event == event for entry in present):
            file.put(("hooks", event), group)


def remove_hooks(file: SettingsFile, host: Host) -> None:
    for entry in reversed(find_entries(file, host)):
        is_alone = len(file.get(entry.path[:-1])) == 1
        file.take(entry.path[:3] if is_alone else entry.path)


def _command_tail(host: Host) -> str:
    return f" --host {host.name}{SAFETY_NET}"


def _program_of(command: object, host: Host) -> str | None:
    if not isinstance(command, str) or not command.endswith(_command_tail(host)):
        return None
    try:
        (program,) = shlex.split(command.removesuffix(_command_tail(host)))
    except ValueError:
        return None
    return program if program.endswith("/heimdall-hook") and hook_command(program, host) == command else None


def _indexes(value: object) -> range:
    return range(len(value) if isinstance(value, list) else 0)


def _matcher(host: Host, tools: list[str]) -> str:
    return f"^({'|'.join(tools)})$" if host.setup.searches_matchers else "|".join(tools)


def _timeout(host: Host, kind: str) -> int:
    return dict(host.setup.longest_wait_seconds).get(kind, TIMEOUT_SECONDS) * host.setup.timeout_units_per_second
