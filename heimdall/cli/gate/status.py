"""`heimdall-gate status`: who holds memory and who waits for it."""

from __future__ import annotations

import time

from heimdall.base.text import printable, shorten
from heimdall.base.units import format_duration, format_size
from heimdall.cli import output
from heimdall.cli.gate import render
from heimdall.gate.admission import room_now
from heimdall.gate.ledger import Ledger
from heimdall.gate.tickets import Ticket
from heimdall.gate.turn import in_turn, reserved_bytes, unused_bytes

_ROW = "{:<9}  {:>7}  {:>8}  {:>8}  {:>7}  {}"


def status(as_json: bool) -> int:
    output.check_settings("HMD_GATE_")
    with Ledger() as ledger:
        tickets = ledger.tickets()
    running = [ticket for ticket in tickets if ticket.is_running]
    holders = [("running", ticket) for ticket in running]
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
    rows = [_row(*entry) for entry in holders + waiters]
    heading = _ROW.format("STATE", "PID", "NEED", "USED", "FOR", "COMMAND") if rows else "No gated jobs."
    output.say(heading, *rows, f"For a new job: {render.room_text(room)}.")
    return 0


def _seconds(ticket: Ticket) -> int:
    return max(int(time.time()) - ticket.since, 0)


def _document(state: str, ticket: Ticket) -> dict[str, object]:
    """A pid from another namespace would name the wrong process here."""
    return {
        "state": state,
        "pid": (ticket.job_pid or ticket.wrapper_pid) if ticket.is_local else None,
        "wrapper_pid": ticket.wrapper_pid if ticket.is_local else None,
        "need_bytes": ticket.need_bytes,
        "used_bytes": ticket.used_bytes,
        "seconds": _seconds(ticket),
        "nested": bool(ticket.parent),
        "command": ticket.command,
        "folder": ticket.folder,
    }


def _row(state: str, ticket: Ticket) -> str:
    return _ROW.format(
        state,
        (ticket.job_pid or ticket.wrapper_pid) if ticket.is_local else "-",
        format_size(ticket.need_bytes),
        format_size(ticket.used_bytes) if ticket.is_running else "-",
        format_duration(_seconds(ticket)),
        shorten(printable(ticket.command), render.COMMAND_WIDTH),
    )
