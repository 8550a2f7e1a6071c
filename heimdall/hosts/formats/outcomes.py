"""How a shell command ended, from the event after it. Every such call comes here, so little is loaded."""

from __future__ import annotations

from heimdall.base.text import whole_number
from heimdall.known.hosts import TOOL_FAILURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.hosts.formats.events import Event

    # The exit code and the output. The code is None for a command that was interrupted or still runs.
    Outcome = tuple[int | None, str]

_LAST_FIELDS = ("Exit Code: ", "Signal: ", "Error: (none)", "Process Group PGID: ", "Background PIDs: ")
_TRANSCRIPT_BYTES = 2 << 20


def outcome_of(event: Event) -> Outcome:
    if event.payload.get("is_interrupt") is True or not event.host.hooks.outcome_format:
        return None, ""
    return _READERS[event.host.hooks.outcome_format](event)


def _code(text: str) -> int | None:
    return whole_number(text.strip().removeprefix("-"))


def _from_event(event: Event) -> Outcome:
    """A failure has an event of its own, whose text starts with the code."""
    if event.kind == TOOL_FAILURE:
        first, _, output = event.text("error").partition("\n")
        return _code(first.removeprefix("Exit code ")), output
    response = event.payload.get("tool_response")
    fields = response if isinstance(response, dict) else {}
    if fields.get("interrupted") or fields.get("backgroundTaskId"):
        return None, ""
    return 0, f"{fields.get('stdout') or ''}\n{fields.get('stderr') or ''}"


def _from_fields(event: Event) -> Outcome:
    """The output stands between labelled lines. That of the code may be left out when it is 0."""
    response = event.payload.get("tool_response")
    text = event.text("error") or str((response.get("llmContent") if isinstance(response, dict) else response) or "")
    text = text.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").rstrip()
    code = "" if event.kind == TOOL_FAILURE else "0"
    for _ in _LAST_FIELDS:
        rest, _, last = text.rpartition("\n")
        if not last.startswith(_LAST_FIELDS):
            break
        text = rest
        if last.startswith(_LAST_FIELDS[0]):
            code = last.removeprefix(_LAST_FIELDS[0])
            text = text.removesuffix("\nError: (none)")
            break
    _, has_output, output = f"\n{text}".partition("\nOutput: ")
    return (_code(code), output) if has_output else (None, "")


def _from_transcript(event: Event) -> Outcome:
    """The event has only the output, and the transcript's row for the call is written before it."""
    from heimdall.hosts.formats.transcripts.rows import at, lines_from_the_end, parse_row

    call = event.call
    mark = call.encode(errors="replace")
    try:
        for line in lines_from_the_end(event.transcript, _TRANSCRIPT_BYTES) if call else ():
            item = at(parse_row(line), "payload", "item") if mark in line and b'"exit_code"' in line else None
            if at(item, "id") == call:
                code = at(item, "exit_code")
                return code if type(code) is int else None, event.text("tool_response")
    except (OSError, ValueError):
        pass
    return None, ""


def _from_last_line(event: Event) -> Outcome:
    result = event.payload.get("tool_result")
    output, _, last = (
        str(result.get("text_result_for_llm") if isinstance(result, dict) else "").rstrip().rpartition("<")
    )
    _, has_ended, code = last.removesuffix(">").rpartition(" with exit code ")
    return (_code(code), output) if has_ended else (None, "")


def _from_exit_code(event: Event) -> Outcome:
    code = event.payload.get("exit_code")
    return code if type(code) is int else None, event.text("tool_response")


_READERS: dict[str, Callable[[Event], Outcome]] = {
    "event": _from_event,
    "fields": _from_fields,
    "transcript": _from_transcript,
    "last line": _from_last_line,
    "exit code": _from_exit_code,
}
