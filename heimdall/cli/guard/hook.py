"""The guard as a pre-tool hook: a payload on stdin, and a denial or nothing on stdout."""

from __future__ import annotations

import sys

from heimdall.base import fastjson
from heimdall.base.errors import HeimdallError, describe
from heimdall.base.text import decode, shorten
from heimdall.cli.views import output
from heimdall.hosts.formats import answers, edits
from heimdall.hosts.hook import guard

MAX_PAYLOAD_BYTES = 32 << 20


def run_hook(marker: str | None) -> int:
    """With a `marker`, only a project that has that file is guarded."""
    if sys.stdin.isatty():
        output.warn(f"with no command, this is a hook that reads a payload on stdin; try `{output.program} --help`")
        return 0
    try:
        _answer(_read_payload(), marker)
    except BrokenPipeError:
        pass  # The host has gone, so there is nobody to tell.
    except (HeimdallError, OSError, MemoryError) as error:
        output.warn(f"{describe(error)}; letting the call pass")
    return 0


def _read_payload() -> dict[str, object]:
    data = bytearray()
    # One read of the whole limit would reserve that much memory.
    while chunk := sys.stdin.buffer.read(1 << 16):
        data += chunk
        if len(data) > MAX_PAYLOAD_BYTES:
            raise HeimdallError(f"the payload is larger than the limit of {MAX_PAYLOAD_BYTES} bytes")
    text = decode(bytes(data))
    del data
    try:
        payload = fastjson.loads(text)
    except ValueError as error:
        raise HeimdallError(f"the payload is not JSON ({error})") from None
    if not isinstance(payload, dict):
        raise HeimdallError("the payload is not a JSON object")
    return payload


def _answer(payload: dict[str, object], marker: str | None) -> None:
    output.check_settings("HEIMDALL_NO_GUARD")
    event, tool = guard.event_of(payload), payload.get("tool_name")
    if event not in guard.PRE_TOOL_EVENTS:
        raise HeimdallError(f"the event {shorten(repr(event), 60)} is not {' or '.join(guard.PRE_TOOL_EVENTS)}")
    if tool not in edits.FILE_TOOLS:
        raise HeimdallError(f"the tool {shorten(repr(tool), 60)} is not one that writes files")
    if marker and not guard.project_has(marker, payload):
        return
    if reason := guard.denial_reason(payload):
        output.say_json(answers.deny(event, reason))
