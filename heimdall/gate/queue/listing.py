"""The queue as people read it: who holds memory, who is paused, and who waits."""

import time

from heimdall.base.record import Record
from heimdall.gate.queue.admission import room_now
from heimdall.gate.queue.ledger import Ledger
from heimdall.gate.queue.order import Room, in_turn
from heimdall.gate.queue.paused import PausedJob, paused_jobs
from heimdall.gate.queue.tickets import Ticket


class Entry(Record):
    state: str  # running, paused, waiting or suspended
    ticket: Ticket
    paused: PausedJob | None = None

    @property
    def seconds(self) -> int:
        return max(int(time.time()) - self.ticket.since, 0)

    @property
    def pid(self) -> int | None:
        """A pid from another namespace would name the wrong process here."""
        ticket = self.ticket
        has_left = ticket.lease_seconds and not ticket.job_pid  # Its hook has answered.
        return (ticket.job_pid or ticket.wrapper_pid) if ticket.is_local and not has_left else None


class Queue(Record):
    holders: list[Entry]
    waiters: list[Entry]
    reservations: list[Ticket]
    room: Room | None  # for a new job

    @property
    def entries(self) -> list[Entry]:
        return self.holders + self.waiters


def read_queue() -> Queue:
    with Ledger() as ledger:
        tickets = ledger.tickets()
    running = [ticket for ticket in tickets if ticket.is_running]
    waiters = [Entry("waiting", t) for t in in_turn(tickets)] + [Entry("suspended", t) for t in ledger.suspended]
    return Queue(_holders(running), waiters, running, room_now(tickets))


def _holders(running: list[Ticket]) -> list[Entry]:
    """A paused job need not have a reservation."""
    paused = []
    for job in paused_jobs():
        own = next((t for t in running if t.pid_space == job.pid_space and t.job_pid in job.pids), None)
        running = [ticket for ticket in running if ticket is not own]
        ticket = own or Ticket(job.key, 0, 0, job.command, job.folder, 0, job.pid_space, job.wrapper_pid)
        ticket = ticket._replace(is_running=True, since=job.since, used_bytes=job.size_bytes)
        ticket = ticket._replace(job_pid=ticket.job_pid or job.pids[0], session=ticket.session or job.session)
        paused.append(Entry("paused", ticket, job))
    return [Entry("running", ticket) for ticket in running] + paused
