"""`heimdall-gate status`: who holds memory and who waits for it."""

import time

from heimdall.base.text import shorten
from heimdall.base.units import format_duration, format_size
from heimdall.cli.gate import render
from heimdall.cli.views import output
from heimdall.cli.views.tables import show_table
from heimdall.gate.queue.admission import room_now
from heimdall.gate.queue.ledger import Ledger
from heimdall.gate.queue.order import in_turn, reserved_bytes, unused_bytes
from heimdall.gate.queue.paused import paused_jobs
from heimdall.gate.queue.tickets import IDLE_SECONDS, Ticket

_HEADERS = ("STATE", "PID", "NEED", "USED", "FOR", "SESSION", "COMMAND")
_SESSION_WIDTH = 48


def status(as_json: bool) -> int:
    output.check_settings("HMD_GATE_")
    with Ledger() as ledger:
        tickets = ledger.tickets()
    running = [ticket for ticket in tickets if ticket.is_running]
    holders = _holders(running)
    waiters = [("waiting", ticket) for ticket in in_turn(tickets)] + [("suspended", t) for t in ledger.suspended]
    room = room_now(tickets)
    if as_json:
        output.say_json(
            {
                "holders": [_document(*holder) for holder in holders],
                "waiters": [_document(*waiter) for waiter in waiters],
                "reserved_bytes": reserved_bytes(running),
                "reserved_unused_bytes": unused_bytes(running),
                "room_bytes": room and room.size_bytes,
            }
        )
        return 0
    if rows := [_row(*entry) for entry in holders + waiters]:
        show_table(_HEADERS, rows)
    else:
        output.say("No gated jobs.")
    if any(state == "paused" for state, _ in holders):
        output.say("A paused job goes on when there is room. `heimdall-gate resume [PID]` continues it now.")
    output.say(f"For a new job: {render.room_text(room)}.")
    return 0


def _holders(running: list[Ticket]) -> list[tuple[str, Ticket]]:
    """A paused job need not have a reservation."""
    paused = []
    for job in paused_jobs():
        own = next((t for t in running if t.pid_space == job.pid_space and t.job_pid in job.pids), None)
        running = [ticket for ticket in running if ticket is not own]
        ticket = own or Ticket(job.key, 0, 0, job.command, job.folder, 0, job.pid_space, job.wrapper_pid)
        ticket = ticket._replace(is_running=True, since=job.since, used_bytes=job.size_bytes)
        paused.append(ticket._replace(job_pid=ticket.job_pid or job.pids[0], session=ticket.session or job.session))
    return [("running", ticket) for ticket in running] + [("paused", ticket) for ticket in paused]


def _seconds(ticket: Ticket) -> int:
    return max(int(time.time()) - ticket.since, 0)


def _pid(ticket: Ticket) -> int | None:
    """A pid from another namespace would name the wrong process here."""
    has_left = ticket.lease_seconds and not ticket.job_pid  # Its hook has answered.
    return (ticket.job_pid or ticket.wrapper_pid) if ticket.is_local and not has_left else None


def _document(state: str, ticket: Ticket) -> dict[str, object]:
    return {
        "state": state,
        "pid": _pid(ticket),
        "wrapper_pid": (ticket.wrapper_pid or None) if ticket.is_local else None,
        "need_bytes": ticket.need_bytes,
        "used_bytes": ticket.used_bytes if ticket.is_running else 0,
        "seconds": _seconds(ticket),
        "nested": bool(ticket.parent),
        "command": ticket.command,
        "folder": ticket.folder,
        "host": ticket.session.partition(" ")[0] or None,
        "session": ticket.session.partition(" ")[2] or None,
        "idle": ticket.is_running and ticket.idle_seconds(time.time()) >= IDLE_SECONDS,
    }


def _row(state: str, ticket: Ticket) -> tuple[str, ...]:
    return (
        state,
        str(_pid(ticket) or "-"),
        format_size(ticket.need_bytes),
        format_size(ticket.used_bytes) if ticket.is_running else "-",
        format_duration(_seconds(ticket)),
        shorten(ticket.session, _SESSION_WIDTH) or "-",
        shorten(ticket.command, render.COMMAND_WIDTH),
    )
