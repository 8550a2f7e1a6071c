"""Every shell call: the watcher is told of it, and a heavy one first waits for room."""

from __future__ import annotations

import time

from heimdall.gate.workload import may_have_grown, parts_of_line, work_in
from heimdall.known.hosts import SESSION_END
from heimdall.logs.debug import debug
from heimdall.settings import NO_GATE, brake_mode, opted_out
from heimdall.watcher.channel import Announcement, tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.gate.workload import Part
    from heimdall.hosts.formats.events import Event


def start_watcher(event: Event) -> None:
    if (brake := brake_mode()) or not opted_out(NO_GATE):
        tell(Announcement(event.host.name, event.session, brake))


def before_shell(event: Event) -> str | None:
    is_gate_on = not opted_out(NO_GATE)
    if not (is_gate_on or brake_mode()):
        return None
    parts = work_in(parts_of_line(event.shell_command))
    # A call through `heimdall-gate run` reserves and measures for itself.
    is_gated = any(part.program == "heimdall-gate" and "run" in part.arguments[:1] for part in parts)
    work = [part for part in parts if part.program != "heimdall-gate"] if is_gated else parts
    learns = is_gate_on and not is_gated
    if is_gate_on and (may_have_grown(work) or _is_in_the_table(work)):
        from heimdall.hosts.hook.gate.waiting import wait_for_room

        return wait_for_room(event, work, lambda ticket: _announce(event, parts, learns, ticket) or is_gated)
    debug("gate.need", decision="light", reason="it is not in the table, and its tool never grew large")
    if parts:
        _announce(event, parts, learns)
    return None


def drop_unstarted(event: Event) -> None:
    """At a turn's end, a call that has not started never will. A denied one keeps its place until the session's."""
    from heimdall.gate.queue.ledger import Ledger

    with Ledger() as ledger:
        for ticket in ledger.tickets() + ledger.suspended + ledger.subagents:
            is_over = event.kind == SESSION_END or (ticket.is_unstarted and not ticket.is_subagent)
            if is_over and ticket.session == event.session_name and not ticket.job_pid:
                ledger.remove(ticket)


def _is_in_the_table(parts: list[Part]) -> bool:
    if all(part.is_plumbing for part in parts):
        return False
    from heimdall.gate.heavy import why_heavy

    return any(map(why_heavy, parts))


def _announce(event: Event, parts: list[Part], learns: bool, ticket: str = "") -> bool:
    """Whether a watcher will follow the call. `doctor` says when none can run."""
    told = Announcement(
        event.host.name,
        event.session,
        brake_mode(),
        time.monotonic(),
        event.folder,
        event.shell_command,
        parts,
        event.subagent,
        ticket if learns else "",
        learns,
    )
    try:
        tell(told)
    except OSError as error:
        debug("watcher.call", decision="unwatched", reason=str(error))
        return False
    return True
