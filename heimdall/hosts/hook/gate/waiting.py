"""Holding a heavy command back until there is room for it. The command is never changed."""

import os
import time
from collections.abc import Callable

from heimdall.base.secrets import mask_line
from heimdall.gate import peaks
from heimdall.gate.pools import Pool, read_pools, smallest
from heimdall.gate.queue import allowance
from heimdall.gate.queue.admission import Abandoned, TimedOut, join_queue, new_ticket, started, wait_for_turn
from heimdall.gate.queue.ledger import Ledger, TicketFile
from heimdall.gate.queue.order import Turn
from heimdall.gate.queue.tickets import IDLE_SECONDS, Ticket, encode
from heimdall.gate.workload import Part, digest
from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.deadline import extend_deadline
from heimdall.logs.debug import debug
from heimdall.system.live_sessions import find_host_process, has_lost_its_listener
from heimdall.system.processes.source import platform_source
from heimdall.watcher.channel import Announcement, tell
from heimdall.watcher.reviving import Reviver

# How long a call that was let in keeps its room with no process, and a denied one its place.
START_SECONDS, PLACE_SECONDS = 15, 600
# Memory that others are just freeing is worth this wait.
_LONE_SECONDS = 3.0
# After this long, in all or with every holder at rest, another retry is unlikely to help.
_HOPE_SECONDS, _REST_SECONDS = 1800, 300
# The watcher has seen a call's process by then; and the hooks of one batch arrive within this of each other.
_SEEN_SECONDS, _BATCH_SECONDS = 2, 5
_WORTH_TELLING_SECONDS = 1.0
_MASKED_CHARS = 2000


class _Stop(Exception):
    def __init__(self, turn: Turn) -> None:
        self.turn = turn


def wait_for_room(event: Event, parts: list[Part], announce: Callable[[str], bool]) -> str | None:
    """`announce` hands the call and its ticket to the watcher, and says whether that worked."""
    pool = smallest(read_pools())
    need = peaks.need_of(event.folder, parts, pool and pool.total_bytes)
    if need is None:
        announce("")
        return None
    ticket = _ticket_for(event, parts, need.size_bytes)
    if (not ticket.owner_pid and has_lost_its_listener()) or _has_twin(ticket):
        return None
    began = time.monotonic()
    own = join_queue(ticket)
    try:
        if turn := _wait(event, own, pool):
            return _deny(event, own, turn, need, pool, time.monotonic() - began)
    except Abandoned:
        own.release()
        return None
    # With no watcher to see it start or end, the room is kept for as long as any holder at rest keeps it.
    own.update(own.ticket._replace(lease_seconds=START_SECONDS))
    if not announce(encode(own.ticket).decode()):
        own.leave(IDLE_SECONDS)
    waited = time.monotonic() - began
    debug("gate.hook", decision="admitted", waited_seconds=round(waited, 2))
    if waited < _WORTH_TELLING_SECONDS:
        return None
    from heimdall.hosts.hook.gate.wording import waited_notice

    return waited_notice(event, own.ticket, waited)


def _ticket_for(event: Event, parts: list[Part], need_bytes: int) -> Ticket:
    host = find_host_process()
    # The last word of what is masked may be half a secret, but only the first few words are kept.
    ticket = new_ticket(need_bytes, mask_line(event.shell_command[:_MASKED_CHARS]), event.folder)
    attempt = event.call or event.timestamp
    return ticket._replace(
        session=event.session_name,
        call=digest("\0".join([event.session_name, *(part.text for part in parts)])),
        attempt=attempt,
        owner_pid=host.pid if host else 0,
        owner_start=host.start if host else 0,
        # The hook ends before its call starts, so what it holds is room for the call.
        used_bytes=min(platform_source().private_bytes(os.getpid()) or 0, need_bytes // 16),
    )


def _has_twin(ticket: Ticket) -> bool:
    """With user and project settings both wired, one call comes here twice. The first hook answers for both."""
    with Ledger() as ledger:
        return any(
            (other.call, other.attempt) == (ticket.call, ticket.attempt)
            and (other.is_unstarted if other.lease_seconds else True)
            and (not other.is_running or other.idle_seconds(time.time()) <= _SEEN_SECONDS)
            for other in (ledger.tickets() if ticket.attempt else ())
        )


def _wait(event: Event, own: TicketFile, pool: Pool | None) -> Turn | None:
    """None once the call may start; else how things stood when waiting was given up."""
    began, arrived = time.monotonic(), time.time()
    reviver = Reviver(lambda: tell(Announcement()))

    def on_wait(turn: Turn) -> None:
        reviver.mind(turn.paused)
        if _is_allowed(own):
            raise _Stop(turn)
        unstarted = _unstarted_of(own.ticket, turn)
        if event.host.hooks.starts_calls_together and any(arrived - t.since < _BATCH_SECONDS for t in unstarted):
            raise _Stop(turn)  # That call cannot start, let alone end, until this hook returns.
        # The host has moved on from those, so they were refused, or ended too soon to be seen.
        if stale := [ticket for ticket in unstarted if time.time() - ticket.since > _SEEN_SECONDS]:
            with Ledger() as ledger:
                for ticket in stale:
                    ledger.remove(ticket)
        elif time.monotonic() - began >= _LONE_SECONDS and _is_hopeless(own.ticket, turn, pool):
            raise _Stop(turn)

    try:
        if not own.ticket.is_running:
            extend_deadline(event.wait_seconds)
        wait_for_turn(own, event.wait_seconds, on_wait)
    except (TimedOut, _Stop) as stop:
        return None if own.ticket.is_running or _is_allowed(own) else stop.turn
    return None


def _is_allowed(own: TicketFile) -> bool:
    """Starts the ticket if the user has said that it may run."""
    if is_allowed := allowance.use(own.ticket.call):
        own.update(started(own.ticket))
    return is_allowed


def _unstarted_of(ticket: Ticket, turn: Turn) -> list[Ticket]:
    return [other for other in turn.running if other.is_unstarted and other.session == ticket.session]


def _is_hopeless(ticket: Ticket, turn: Turn, pool: Pool | None) -> bool:
    """Whether it would still not fit if every gated job that is likely to end did so."""
    now = time.time()
    if turn.room is None or pool is None:
        return False
    if turn.paused:
        return all(job.is_stuck for job in turn.paused) or now - ticket.since > _HOPE_SECONDS
    ending = [job for job in turn.running if job.idle_seconds(now) < _REST_SECONDS and pool.feeds(job.cgroups)]
    best_bytes = turn.room.available_bytes - turn.room.margin_bytes + sum(job.used_bytes for job in ending)
    # A job's size is reported a moment late, so one that is growing always leaves hope.
    is_growing = any(job.idle_seconds(now) < _LONE_SECONDS for job in ending)
    best_bytes = pool.total_bytes - turn.room.margin_bytes if is_growing else best_bytes
    return ticket.need_bytes > best_bytes or now - ticket.since > _HOPE_SECONDS


def _deny(event: Event, own: TicketFile, turn: Turn, need: peaks.Need, pool: Pool | None, waited: float) -> str:
    from heimdall.hosts.hook.gate import wording

    ticket = own.ticket
    if event.host.hooks.starts_calls_together and _unstarted_of(ticket, turn):
        word = wording.after_its_batch
    else:
        word = wording.ask_the_user if _is_hopeless(ticket, turn, pool) else wording.try_again
    debug("gate.hook", decision="denied", reason=word.__name__, waited_seconds=round(waited, 2))
    if word is wording.ask_the_user:
        own.release()
    else:
        own.update(ticket._replace(used_bytes=0))
        own.leave(PLACE_SECONDS)
    return word(event, wording.Shortage(ticket, turn, need.is_measured))
