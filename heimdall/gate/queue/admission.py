"""Asking for memory: a look at the room that there is now, and waiting in the queue for it."""

from __future__ import annotations

import os
import time

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.text import shorten
from heimdall.gate.pools import Pool, read_pools
from heimdall.gate.queue.ledger import Ledger, TicketFile, prepare_folder
from heimdall.gate.queue.order import Room, Turn, assess
from heimdall.gate.queue.paused import paused_jobs
from heimdall.gate.queue.tickets import COMMAND_WIDTH, IDLE_SECONDS, Ticket
from heimdall.logs.debug import debug
from heimdall.system.processes.source import lineage, platform_source
from heimdall.system.processes.space import pid_space

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LONE_WAIT_SECONDS = 60.0
TIMED_OUT = 75

_POLL_SECONDS = 0.04
_SLOW_POLL_SECONDS = 0.25
_SLOW_AFTER_SECONDS = 30.0
_HEARTBEAT_SECONDS = 1.0
_REVIEW_SECONDS_A_PLACE, _MOST_REVIEW_SECONDS = 0.5, 20.0
_BUSY_SHARE = 0.2  # of the time that a waiter may spend looking


class TimedOut(HeimdallError):
    def __init__(self, turn: Turn, waited_seconds: float) -> None:
        super().__init__("timed out waiting for memory", TIMED_OUT)
        self.turn, self.waited_seconds = turn, waited_seconds


class Abandoned(HeimdallError):
    def __init__(self) -> None:
        super().__init__("the agent that asked for this command has ended, so it was not started", TIMED_OUT)


def room_now(tickets: list[Ticket]) -> Room | None:
    """What a new caller would find. Nothing is reserved."""
    pools = read_pools()
    return assess(_last_in_line(Ticket("", 0, 0), tickets, pools), tickets, pools, time.time()).room


def new_ticket(need_bytes: int, command: str, folder: str) -> Ticket:
    """`command` has its secrets masked."""
    command, folder = shorten(command, COMMAND_WIDTH), shorten(folder, COMMAND_WIDTH)
    return Ticket(os.urandom(8).hex(), 0, need_bytes, command, folder, int(time.time()), pid_space(), os.getpid())


def join_queue(ticket: Ticket) -> TicketFile:
    """Take a number, or for a retry the one that it had. When there is room, the ticket is running at once."""
    prepare_folder()
    with Ledger() as ledger:
        ledger.lock()
        tickets = ledger.tickets()
        present = tickets + ledger.suspended
        ticket = _last_in_line(ticket, present, read_pools())
        if denied := next((t for t in present if t.call == ticket.call and t.lease_seconds and not t.is_running), None):
            ledger.remove(denied)
            ticket = ticket._replace(token=denied.token, number=denied.number, since=denied.since)
        own = TicketFile(ticket)
        own.publish()
        _start_if_allowed(own, tickets)
    return own


def admit_subagent(ticket: Ticket, is_first: bool) -> tuple[bool, Room | None]:
    """Whether it fits beside those just launched, and the room. If so, or if it is its session's first, it is noted."""
    prepare_folder()
    with Ledger() as ledger:
        ledger.lock()
        tickets, pools = ledger.tickets(), read_pools()
        twins = [other for other in ledger.subagents if ticket.attempt and other.attempt == ticket.attempt]
        launched = [other for other in ledger.subagents if other not in twins or other.session != ticket.session]
        ticket = _last_in_line(ticket, tickets, pools)._replace(is_subagent=True)
        room = assess(ticket, tickets + launched, pools, time.time()).room
        fits = room is None or ticket.need_bytes <= room.size_bytes
        if (fits or is_first) and len(launched) == len(ledger.subagents):
            own = TicketFile(started(ticket))
            own.publish()
            own.leave(IDLE_SECONDS)
    return fits, room


def wait_for_turn(
    own: TicketFile,
    timeout_seconds: float | None,
    on_wait: Callable[[Turn], None],
    lone_seconds: float = LONE_WAIT_SECONDS,
) -> None:
    """Return once the ticket is running. With no timeout, give up after `lone_seconds` with no gated job ahead.

    `on_wait` may end the wait by raising.
    """
    began = time.monotonic()
    deadline = began + (lone_seconds if timeout_seconds is None else timeout_seconds)
    while not own.ticket.is_running:
        with Ledger() as ledger:
            ledger.lock()
            look_began = time.monotonic()
            if own.ticket.is_abandoned():
                raise Abandoned
            if own.is_lost():
                own.release()
                own.publish()
            turn = _start_if_allowed(own, ledger.tickets())
        if turn.may_start:
            return
        now = time.monotonic()
        if timeout_seconds is None and (turn.running or turn.waiting or turn.paused):
            deadline = now + lone_seconds
        if now >= deadline:
            raise TimedOut(turn, now - began)
        on_wait(turn)
        step = _POLL_SECONDS if now - began < _SLOW_AFTER_SECONDS else _SLOW_POLL_SECONDS
        if turn.behind:
            _wait_behind(turn.behind, own, step, deadline)
        else:
            time.sleep(min(max(step, (now - look_began) / _BUSY_SHARE), _HEARTBEAT_SECONDS, deadline - now))


def started(ticket: Ticket) -> Ticket:
    return ticket._replace(is_running=True, since=int(time.time()), used_bytes=0)


def _wait_behind(line: list[Ticket], own: TicketFile, step_seconds: float, deadline: float) -> None:
    """Watch one caller, half way up the line, and less often from further back: a long queue must not fill a CPU."""
    watched = line[len(line) // 2]
    step_seconds = min(max(step_seconds, _POLL_SECONDS * len(line) / 4), _HEARTBEAT_SECONDS)
    until = min(time.monotonic() + min(len(line) * _REVIEW_SECONDS_A_PLACE, _MOST_REVIEW_SECONDS), deadline)
    last_beat = time.monotonic()
    with Ledger() as ledger:
        while (now := time.monotonic()) < until:
            if now - last_beat >= _HEARTBEAT_SECONDS:
                own.update(own.ticket)
                last_beat = now
            time.sleep(min(step_seconds, until - now))
            if not ledger.is_waiting(watched):
                return


def _last_in_line(ticket: Ticket, tickets: list[Ticket], pools: list[Pool]) -> Ticket:
    return ticket._replace(
        number=max((other.number for other in tickets), default=0) + 1,
        cgroups=pools[-1].cgroups if pools else (),
        parent=_enclosing_job([other for other in tickets if other.is_running]),
    )


def _enclosing_job(running: list[Ticket]) -> str:
    """By ancestry, since a job may clear the environment; else by the variable, since it may leave its ancestors."""
    jobs = {(ticket.job_pid, ticket.job_start): ticket.token for ticket in running if ticket.is_local}
    for process in lineage(os.getpid(), platform_source().read) if jobs else ():
        if token := jobs.get((process.pid, process.start)):
            return token
    return next((ticket.token for ticket in running if ticket.token == settings.GATE_HOLDER.given()), "")


def _start_if_allowed(own: TicketFile, tickets: list[Ticket]) -> Turn:
    pools, now = read_pools(), time.time()
    turn = assess(own.ticket, tickets, pools, now, paused_jobs())
    if turn.may_start and not assess(own.ticket, [t._replace(used_bytes=0) for t in tickets], pools, now).may_start:
        turn = _assess_afresh(own.ticket, tickets, pools)
    decision, ahead = "start" if turn.may_start else "wait", [t.command for t in turn.running + turn.waiting]
    debug("gate.turn", decision=decision, need_bytes=own.ticket.need_bytes, room=turn.room, ahead=ahead)
    own.update(started(own.ticket) if turn.may_start else own.ticket)
    return turn


def _assess_afresh(caller: Ticket, tickets: list[Ticket], pools: list[Pool]) -> Turn:
    """The room rests on what jobs last reported using. One that has just freed memory may be about to take it again."""
    from heimdall.gate.queue.usage import with_current_usage

    tickets = with_current_usage(tickets)
    # Either reading may have caught a job between two sizes, so both must agree.
    turn = assess(caller, tickets, pools, time.time())
    return assess(caller, tickets, read_pools(), time.time()) if turn.may_start else turn
