"""The guard as a pre-tool hook: a payload on stdin, and a denial or nothing on stdout."""

import sys

from heimdall import cli, settings
from heimdall.base.errors import HeimdallError, describe
from heimdall.base.text import shorten
from heimdall.cli.views import output
from heimdall.hosts.formats.events import EVENT_KINDS, Event, guess_host
from heimdall.hosts.formats.payload import read_payload
from heimdall.hosts.hook import guard
from heimdall.known.hosts import FILE_TOOLS, PRE_TOOL
from heimdall.logs.debug import debug

_PRE_TOOL_NAMES = [name for name, kind in EVENT_KINDS.items() if kind == PRE_TOOL]
_DEFAULT_MARKERS = {"memory_guard.py": "docs/TODO.md"}


def run_hook(marker: str | None) -> int:
    """With a `marker`, only a project that has that file is guarded."""
    marker = _DEFAULT_MARKERS.get(cli.program) if marker is None else marker
    if sys.stdin.isatty():
        output.warn(f"with no command, this is a hook that reads a payload on stdin; try `{cli.program} --help`")
        return 0
    try:
        _answer(read_payload(sys.stdin.fileno()), marker)
    except BrokenPipeError:
        pass  # The host has gone, so there is nobody to tell.
    except (HeimdallError, OSError, MemoryError) as error:
        output.warn(f"{describe(error)}; letting the call pass")
    return 0


def _answer(payload: dict[str, object], marker: str | None) -> None:
    output.check_settings(settings.NO_GUARD.name)
    name = payload["hook_event_name"] = str(payload.get("hook_event_name") or _PRE_TOOL_NAMES[0])
    event = Event(guess_host(payload), payload)
    if event.kind != PRE_TOOL:
        raise HeimdallError(f"the event {shorten(repr(name), 60)} is not {' or '.join(_PRE_TOOL_NAMES)}")
    if event.tool not in FILE_TOOLS:
        raise HeimdallError(f"the tool {shorten(repr(payload.get('tool_name')), 60)} is not one that writes files")
    if marker and not guard.project_has(marker, event):
        debug("guard.write", decision="passed", reason=f"the project has no {marker}")
    elif settings.opted_out(settings.NO_GUARD):
        debug("guard.write", decision="passed", reason="the guard is turned off")
    elif reason := guard.judge_write(event):
        from heimdall.hosts.formats.answers import deny

        output.say_json(deny(event.name, str(reason)))
