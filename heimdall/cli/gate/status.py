"""`heimdall-gate status`: who holds memory and who waits for it."""

import time

from heimdall.base.text import quoted, shorten
from heimdall.base.units import format_duration, format_size
from heimdall.cli.gate import render
from heimdall.cli.views import output
from heimdall.cli.views.tables import show_table
from heimdall.gate.queue.listing import Entry, read_queue
from heimdall.gate.queue.order import reserved_bytes, unused_bytes
from heimdall.system.session_records import host_and_session

_HEADERS = ("STATE", "PID", "NEED", "USED", "FOR", "SESSION", "COMMAND")
_SESSION_WIDTH = 48


def status(as_json: bool) -> int:
    output.check_settings("HMD_GATE_")
    queue = read_queue()
    if as_json:
        output.say_json(
            {
                "holders": list(map(_document, queue.holders)),
                "waiters": list(map(_document, queue.waiters)),
                "reserved_bytes": reserved_bytes(queue.reservations),
                "reserved_unused_bytes": unused_bytes(queue.reservations),
                "room_bytes": queue.room and queue.room.size_bytes,
            }
        )
        return 0
    if queue.entries:
        show_table(_HEADERS, list(map(_row, queue.entries)))
    else:
        output.say("No gated jobs.")
    paused = [entry.paused for entry in queue.holders if entry.paused]
    if not all(job.is_by_hand for job in paused):
        output.say("A paused job goes on when there is room. `heimdall-gate resume [PID]` continues it now.")
    for job in (job for job in paused if job.should_be_ended):
        output.say(f"No room will come for {quoted(job.command)} by waiting. To end it: {job.kill_command}")
    if any(job.is_by_hand for job in paused):
        output.say("A job paused in `heimdall-sysmon --watch` waits for that to end, or for `heimdall-gate resume`.")
    output.say(f"For a new job: {render.room_text(queue.room)}.")
    return 0


def _document(entry: Entry) -> dict[str, object]:
    ticket = entry.ticket
    host, session = host_and_session(ticket.session)
    return {
        "state": entry.state,
        "pid": entry.pid,
        "wrapper_pid": (ticket.wrapper_pid or None) if ticket.is_local else None,
        "need_bytes": ticket.need_bytes,
        "used_bytes": ticket.used_bytes if ticket.is_running else 0,
        "seconds": entry.seconds,
        "nested": bool(ticket.parent),
        "command": ticket.command,
        "folder": ticket.folder,
        "host": host or None,
        "session": session or None,
        "idle": ticket.is_running and ticket.is_idle(time.time()),
    }


def _row(entry: Entry) -> tuple[str, ...]:
    ticket = entry.ticket
    return (
        entry.state,
        str(entry.pid or "-"),
        format_size(ticket.need_bytes),
        format_size(ticket.used_bytes) if ticket.is_running else "-",
        format_duration(entry.seconds),
        shorten(ticket.session, _SESSION_WIDTH) or "-",
        shorten(ticket.command, render.COMMAND_WIDTH),
    )
