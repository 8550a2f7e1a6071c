"""`--history`: recent kills, pauses and deletions, from the audit log."""

from __future__ import annotations

from itertools import groupby

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.units import format_size
from heimdall.cli.cleanup.request import Request
from heimdall.cli.views import output
from heimdall.logs.audit import audit_path, read_entries
from heimdall.system.mounts import require_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Entry = dict[str, Any]

_SHOWN_LINES = 50
_SHOWN_OF_A_BATCH = 10


def run(request: Request) -> int:
    output.check_settings()
    require_answer(audit_path())
    try:
        entries = read_entries()
    except OSError as error:
        raise HeimdallError(f"the audit log cannot be read ({describe(error)})") from None
    if request.as_json:
        output.say_json({"history": entries})
    elif not entries:
        output.say("Nothing has been ended or deleted yet.")
    else:
        output.say(*(map(_describe, entries) if request.verbose else _recent(entries)))
    return 0


def _recent(entries: list[Entry]) -> list[str]:
    """The last lines, with a large batch cut short. A worktree that can be brought back is always shown."""
    lines: list[tuple[str, bool]] = []
    for _, batch in groupby(entries, key=lambda entry: (_when(entry), entry.get("event"), entry.get("kind"))):
        members = list(batch)
        shown = members if "restore" in members[0] else members[:_SHOWN_OF_A_BATCH]
        lines += [(_describe(entry), "restore" in entry) for entry in shown]
        if more := len(members) - len(shown):
            lines.append((f"{'':18}and {more} more like these; --verbose lists all", False))
    restorable = [line for line, can_restore in lines[:-_SHOWN_LINES] if can_restore][-_SHOWN_LINES:]
    return restorable + [line for line, _ in lines[-_SHOWN_LINES:]]


def _when(entry: Entry) -> str:
    return str(entry.get("timestamp", ""))[:16].replace("T", " ")


def _describe(entry: Entry) -> str:
    what = entry.get("path") or f"pid {entry.get('pid')} ({entry.get('command_line')})"
    size = f", {format_size(entry['bytes'])}" if isinstance(entry.get("bytes"), int) else ""
    if isinstance(entry.get("held_bytes"), int) and entry["held_bytes"]:
        size += f" freed and {format_size(entry['held_bytes'])} held"
    undo = (
        f". While it is held, `{entry['undo']}` restores all of it; git restores its commit" if "undo" in entry else ""
    )
    restore = f". Bring it back: {entry['restore']}" if "restore" in entry else ""
    return f"{_when(entry)}Z {entry['event']} {entry.get('kind')} {what}{size}: {entry.get('reason')}{undo}{restore}"
