"""One look at the machine, turned into rows. It changes nothing, and is too slow for the thread that reads keys."""

import time
from collections.abc import Callable

from heimdall.base.errors import describe
from heimdall.base.record import Record
from heimdall.cli.gate.render import room_text
from heimdall.cli.sysmon.agents import NO_SESSIONS
from heimdall.cli.sysmon.watch import items
from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.session_items import SessionItems
from heimdall.cli.sysmon.watch.tabs import HEALTH, INCIDENTS, QUEUE, SESSIONS, STRAYS, Tab
from heimdall.cli.sysmon.watch.trends import Trends
from heimdall.cli.views import health_view
from heimdall.gate.queue.listing import Queue, read_queue
from heimdall.health.checkup import Health, check_health
from heimdall.health.flight.incidents import read_incidents
from heimdall.health.strays.listing import measure
from heimdall.health.strays.rules import find_strays
from heimdall.system.processes.record import Process
from heimdall.system.processes.sessions import find_sessions
from heimdall.system.processes.table import ProcessTable, scan_processes


class Page(Record):
    items: list[Item]
    if_empty: str = ""
    is_known: bool = True


class Snapshot(Record):
    time: float
    health: Health
    used_pcts: list[int | None]  # of RAM, at each look so far
    room: str  # for a new job
    pages: dict[Tab, Page]


class _MeasuredOnce(ProcessTable):
    """A footprint costs a walk of the page tables, and grades, sessions and trees all ask for it."""

    def __init__(self, table: ProcessTable) -> None:
        vars(self).update(vars(table))
        self._measured_once: dict[int, int | None] = {}

    def footprint_bytes(self, process: Process) -> int | None:
        if process.pid not in self._measured_once:
            self._measured_once[process.pid] = super().footprint_bytes(process)
        return self._measured_once[process.pid]


class Sampler:
    def __init__(self) -> None:
        self._trends = Trends()
        self._sessions = SessionItems(self._trends)

    def look(self) -> Snapshot:
        table = _MeasuredOnce(scan_processes())
        self._trends.begin(table, time.monotonic())
        health, queue = check_health(table, brief=True), read_queue()
        ram_bytes = health.checkup.memory.total_bytes
        pages = {
            SESSIONS: _of_processes(
                table,
                "Sessions",
                NO_SESSIONS,
                lambda: self._sessions.of(find_sessions(table, None, ram_bytes), table, _held(queue)),
            ),
            QUEUE: Page([items.queue_item(entry, table) for entry in queue.entries], "No gated or paused jobs."),
            STRAYS: _of_processes(table, "Strays", "No strays.", lambda: _strays(table)),
            INCIDENTS: _incidents(),
            HEALTH: Page(items.health_items(health_view.sections(health))),
        }
        used_pcts = self._trends.series("RAM", health.checkup.memory.used_pct)
        return Snapshot(time.time(), health, used_pcts, room_text(queue.room), pages)


def _of_processes(table: ProcessTable, what: str, if_empty: str, find: Callable[[], list[Item]]) -> Page:
    return Page(find(), if_empty) if table.is_visible else Page([], f"{what} are unknown.", is_known=False)


def _held(queue: Queue) -> dict[int, str]:
    paused = (pid for entry in queue.holders if entry.paused and entry.paused.is_local for pid in entry.paused.pids)
    return {entry.pid: "waiting" for entry in queue.waiters if entry.pid} | dict.fromkeys(paused, "paused")


def _strays(table: ProcessTable) -> list[Item]:
    return list(map(items.stray_item, measure(table, find_strays(table)).groups))


def _incidents() -> Page:
    try:
        return Page(list(map(items.incident_item, read_incidents())), "No incidents are recorded.")
    except OSError as error:
        return Page([], f"The flight record cannot be read ({describe(error)}).", is_known=False)
