"""A session's trail of calls: each failure, and the few commands after it."""

from __future__ import annotations

from heimdall.hosts.hook import trails

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.hosts.formats.events import Event

CALLS_AFTER_A_FAILURE = 20
LONGEST_COMMAND = 500
_TAIL_BYTES = 1 << 15


def note_call(event: Event, **failure: object) -> None:
    """A command that is too long to repeat, or that writes its words to a file, is noted without its text."""
    from heimdall.base.secrets import mask_line, mask_made_up

    command = _in_one_line(event.shell_command.strip())
    is_text = command.startswith(("echo ", "printf ", "cat ")) and ">" in command.replace("2>", "")
    command = "" if is_text or len(command) > LONGEST_COMMAND else mask_made_up(mask_line(command))
    trails.add(trails.CALLS, event, command=command, agent=event.subagent, **failure)


def recent_failures(event: Event) -> list[trails.Entry]:
    lines = trails.last_lines(trails.path_of(trails.CALLS, event.host.name, event.session), _TAIL_BYTES)
    failed = (trails.parse(line, cause=str) for line in lines[-CALLS_AFTER_A_FAILURE:] if b'"cause":' in line)
    return list(filter(None, failed))


def _in_one_line(command: str) -> str:
    """A secret must not be parted from its name."""
    first, *rest = command.split("\\\n")
    return first + "".join(piece.lstrip(" \t") for piece in rest)
