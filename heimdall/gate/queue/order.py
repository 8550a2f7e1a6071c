"""Whose turn it is and whether there is room: pure functions of the tickets and the pools.

A caller inside a running job is *nested*. That job cannot end before the call does, so a nested caller goes before
all others, and never waits for memory that is reserved by a job which is itself waiting on the gate.

A caller passes an earlier one that does not fit. Once that one has been patient, and only those who passed it stand in
its way, nobody else passes it.
"""

from __future__ import annotations

from heimdall.base.record import Record
from heimdall.gate.pools import Pool
from heimdall.gate.queue.tickets import Ticket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from heimdall.gate.queue.paused import PausedJob

PATIENCE_SECONDS = 15
# A job that passed and has been at rest for this long may never end, so nobody is held back for its sake.
_ENDLESS_SECONDS = 75


class Room(Record):
    """In the pool that has the least."""

    available_bytes: int
    margin_bytes: int
    promised_bytes: int  # to jobs that have not used it yet, and to waiters that come first

    @property
    def size_bytes(self) -> int:
        return max(self.available_bytes - self.margin_bytes - self.promised_bytes, 0)


class Turn(Record):
    room: Room | None  # None when memory cannot be read
    running: list[Ticket]  # jobs that can end without this caller
    waiting: list[Ticket]  # callers that come first
    behind: list[Ticket]  # those of them that must start before this one
    may_start: bool
    paused: Sequence[PausedJob] = ()  # by the brake, for lack of the memory that this caller wants


def assess(
    caller: Ticket, tickets: list[Ticket], pools: list[Pool], now: float = 0, paused: Sequence[PausedJob] = ()
) -> Turn:
    """`tickets` may include the caller's."""
    others = [ticket for ticket in tickets if ticket.token != caller.token]
    running = {ticket.token: ticket for ticket in others if ticket.is_running}
    waiters = in_turn([*others, caller])
    earlier = waiters[: waiters.index(caller)]
    is_nested = caller.parent in running
    stalled = _enclosing_jobs(waiters, running) if is_nested else set()
    ahead = [ticket for ticket in running.values() if ticket.token not in stalled]
    claims = [ticket for ticket in ahead if not ticket.is_idle(now)]
    # The enclosing job was let in with a margin, and has spent a little of it on making this call.
    pools = [pool._replace(margin_bytes=0) for pool in pools] if is_nested else pools
    # One that needs no more than the caller fits whenever the caller does, so its place is never taken.
    alike = {t for t in earlier if t.cgroups == caller.cgroups and (t.need_bytes <= caller.need_bytes or not pools)}
    waiting: list[Ticket] = []
    for waiter in earlier:
        own_pools = [pool for pool in pools if pool.feeds(waiter.cgroups)]
        if waiter in alike or _comes_first(waiter, ahead, claims + waiting, own_pools, now):
            waiting.append(waiter)
    room = _room(claims + waiting, pools)
    behind = [ticket for ticket in waiting if ticket in alike and not ticket.lease_seconds]
    # With no reading there is no telling what fits, so jobs take turns.
    fits = caller.unused_bytes <= room.size_bytes if room else not claims
    first = [job for job in paused if not is_nested and any([*pool.cgroups] == job.cgroups for pool in pools)]
    return Turn(room, ahead, waiting, behind, fits and not behind and not first, first)


def _comes_first(waiter: Ticket, running: list[Ticket], claims: list[Ticket], pools: list[Pool], now: float) -> bool:
    """Whether it fits now, or has been patient and would fit if those that passed it ended."""
    is_patient = now - waiter.since >= PATIENCE_SECONDS
    later = (ticket for ticket in running if is_patient and ticket.number > waiter.number)
    passers = [ticket for ticket in later if ticket.idle_seconds(now) < _ENDLESS_SECONDS]
    room = _room([t for t in claims if t not in passers and t.token != waiter.parent], pools, ending=passers)
    return room is None or waiter.unused_bytes <= room.size_bytes


def _room(claims: list[Ticket], pools: list[Pool], ending: list[Ticket] | None = None) -> Room | None:
    rooms = (
        Room(
            pool.available_bytes + sum(ticket.used_bytes for ticket in ending or () if pool.feeds(ticket.cgroups)),
            pool.margin_bytes,
            unused_bytes([ticket for ticket in claims if pool.feeds(ticket.cgroups)]),
        )
        for pool in pools
    )
    return min(rooms, key=lambda room: room.size_bytes, default=None)


def in_turn(tickets: list[Ticket]) -> list[Ticket]:
    """The waiters among them, first to last."""
    running = {ticket.token for ticket in tickets if ticket.is_running}
    waiters = (ticket for ticket in tickets if not ticket.is_running)
    return sorted(waiters, key=lambda ticket: (ticket.parent not in running, ticket.number, ticket.token))


def reserved_bytes(tickets: list[Ticket]) -> int:
    return unused_bytes([ticket._replace(used_bytes=0) for ticket in tickets])


def unused_bytes(tickets: list[Ticket]) -> int:
    """What these tickets may still take. A nested job's share comes out of its parent's, so it counts once."""
    nested_bytes = dict.fromkeys((ticket.token for ticket in tickets), 0)
    total = 0
    for ticket in sorted(tickets, key=lambda ticket: -ticket.number):
        share = max(ticket.unused_bytes, nested_bytes.pop(ticket.token, 0))
        if ticket.parent in nested_bytes:
            nested_bytes[ticket.parent] += share
        else:
            total += share
    return total


def _enclosing_jobs(waiters: list[Ticket], running: dict[str, Ticket]) -> set[str]:
    tokens: set[str] = set()
    for waiter in waiters:
        token = waiter.parent
        while token in running and token not in tokens:
            tokens.add(token)
            token = running[token].parent
    return tokens
