"""Heimdall's entries under `hooks` in a host's settings."""

import json
import shlex
from typing import NamedTuple

from heimdall.base.text import whole_number
from heimdall.hosts.formats.events import SHORT_WAIT_SECONDS
from heimdall.hosts.installation import HOOK
from heimdall.hosts.setup.files.json_text import JsonText
from heimdall.hosts.setup.files.settings_file import SettingsFile
from heimdall.known.hosts import AGENT, POST_TOOL, PRE_TOOL, SHELL, TOOL_FAILURE, Host

# Keeps a hook silent and successful when Heimdall is gone: Gemini CLI takes the shell's 127 for a denial.
SAFETY_NET = " 2>/dev/null || true"
TIMEOUT_SECONDS = 10
# The pre-tool hook may wait for RAM. It answers a little before the timeout, which would let the call run.
_WAITING_TIMEOUT_SECONDS = 120
_ANSWER_SECONDS = 10
_LEAST_DEFAULT_TIMEOUT_SECONDS = 60


class Entry(NamedTuple):
    event: str
    group: int
    position: int
    program: str
    wait_seconds: int | None = None

    @property
    def path(self) -> tuple[str, str, int, str, int]:
        return "hooks", self.event, self.group, "hooks", self.position

    @property
    def matcher_path(self) -> tuple[str, str, int, str]:
        return *self.path[:3], "matcher"


def hook_command(program: str, host: Host, wait_seconds: int | None = None) -> str:
    wait = "" if wait_seconds is None else f" --wait {wait_seconds}"
    return f"{shlex.quote(program)} --host {host.name}{wait}{SAFETY_NET}"


def longest_wait(host: Host, timeout: object) -> int:
    """How long a pre-tool hook with this `timeout` setting may wait for RAM."""
    units, most = host.setup.timeout_units_per_second, _timeout(host, PRE_TOOL)
    is_capped = PRE_TOOL in dict(host.setup.longest_wait_seconds)
    given = timeout if isinstance(timeout, int | float) and timeout > 0 else _LEAST_DEFAULT_TIMEOUT_SECONDS * units
    # Such a host also takes a small number for seconds, or else no hook would ever have answered.
    seconds = given if given < units else given / units
    seconds = min(seconds, most / units) if is_capped else seconds
    return int(max(seconds - _ANSWER_SECONDS, min(seconds * 0.6, SHORT_WAIT_SECONDS)))


def usual_wait(host: Host) -> int:
    return longest_wait(host, _timeout(host, PRE_TOOL))


def wanted_groups(program: str, host: Host) -> dict[str, dict[str, object]]:
    """The group of hooks to add, by event."""
    afterwards = host.hooks.tools_of(SHELL) if host.hooks.has_subagent_events else host.hooks.tools_of(SHELL, AGENT)
    tools = {PRE_TOOL: list(host.hooks.tools), POST_TOOL: afterwards, TOOL_FAILURE: afterwards}
    return {
        event: {
            **({"matcher": _matcher(host, tools[kind])} if kind in tools else {}),
            "hooks": [{"type": "command", "command": _command(program, host, kind), "timeout": _timeout(host, kind)}],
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
                if found := _read_command(document.get(("hooks", event, group, "hooks", position, "command")), host):
                    entries.append(Entry(event, group, position, *found))
    return entries


def add_hooks(file: SettingsFile, program: str, host: Host) -> None:
    """An entry that is there keeps the matcher and timeout that its user may have tuned."""
    present, wanted = find_entries(file, host), wanted_groups(program, host)
    for entry in present:
        matcher = entry.matcher_path
        is_alone = len(file.get(entry.path[:-1])) == 1
        if entry.event == host.hooks.events.get(POST_TOOL) and is_alone and file.get(matcher) == _first_matcher(host):
            file.replace(matcher, str(wanted[entry.event]["matcher"]))
        timeout, wait_seconds = (*entry.path, "timeout"), None
        if entry.event == host.hooks.events.get(PRE_TOOL):
            usual = TIMEOUT_SECONDS * host.setup.timeout_units_per_second
            if entry.wait_seconds is None and file.get(timeout) == usual:
                file.replace(timeout, _timeout(host, PRE_TOOL))  # An earlier release chose that.
            wait_seconds = longest_wait(host, file.get(timeout))
        if (entry.program, entry.wait_seconds) != (program, wait_seconds):
            file.replace((*entry.path, "command"), hook_command(program, host, wait_seconds))
    for event, group in wanted.items():
        if not any(entry.event == event for entry in present):
            file.put(("hooks", event), group)


def remove_hooks(file: SettingsFile, host: Host) -> None:
    for entry in reversed(find_entries(file, host)):
        is_alone = len(file.get(entry.path[:-1])) == 1
        file.take(entry.path[:3] if is_alone else entry.path)


def _command(program: str, host: Host, kind: str) -> str:
    return hook_command(program, host, usual_wait(host) if kind == PRE_TOOL else None)


def _read_command(command: object, host: Host) -> tuple[str, int | None] | None:
    """The program and the wait, if an install worded this command."""
    try:
        program, *options = shlex.split(str(command).removesuffix(SAFETY_NET))
    except ValueError:
        return None
    wait_seconds = whole_number(options[-1]) if options else None
    is_ours = program.endswith(f"/{HOOK}") and hook_command(program, host, wait_seconds) == command
    return (program, wait_seconds) if is_ours else None


def _indexes(value: object) -> range:
    return range(len(value) if isinstance(value, list) else 0)


def _matcher(host: Host, tools: list[str]) -> str:
    return f"^({'|'.join(tools)})$" if host.setup.searches_matchers else "|".join(tools)


def _first_matcher(host: Host) -> str:
    """That of the post-tool hook, as the first release wrote it."""
    return _matcher(host, host.hooks.tools_of(AGENT))


def _timeout(host: Host, kind: str) -> int:
    usual = _WAITING_TIMEOUT_SECONDS if kind == PRE_TOOL else TIMEOUT_SECONDS
    return dict(host.setup.longest_wait_seconds).get(kind, usual) * host.setup.timeout_units_per_second
