"""The rows of each tab. A row carries what a key would act on, so no later refresh can change that."""

import time
from collections.abc import Hashable, Sequence

from heimdall.base.record import Record
from heimdall.base.text import plural, quoted
from heimdall.base.units import format_size
from heimdall.cli.views import flight_view
from heimdall.cli.views.tables import COLOURS, Section
from heimdall.gate.queue.listing import Entry
from heimdall.gate.queue.usage import job_roots
from heimdall.health.flight.incidents import PAUSED, Incident
from heimdall.health.strays.listing import Group
from heimdall.health.strays.rules import Stray
from heimdall.settings import home_as_tilde
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable

Value = str | float | None  # None is unknown
_STATE_COLOURS = {"running": "green", "paused": "yellow", "waiting": "cyan"}
_MOST_PIDS = 12


class Item(Record):
    key: Hashable  # the same from one refresh to the next
    values: dict[str, Value]  # by column; one that does not apply is left out
    name: str = ""  # what a question or a message calls it
    details: Sequence[str] = ()
    colour: str = ""
    children: Sequence["Item"] = ()
    roots: Sequence[Process] = ()  # the tops of the trees that it stands for
    strays: Sequence[Stray] = ()


def queue_item(entry: Entry, table: ProcessTable) -> Item:
    ticket = entry.ticket
    values: dict[str, Value] = {"STATE": entry.state, "FOR": entry.seconds, "COMMAND": ticket.command}
    known = {"PID": entry.pid, "NEED": ticket.need_bytes, "USED": ticket.used_bytes, "SESSION": ticket.session}
    values |= {column: value for column, value in known.items() if value}
    details = [ticket.command, *[f"in {home_as_tilde(ticket.folder)}"] * bool(ticket.folder)]
    if entry.paused:
        who = "by hand, until that view ends" if entry.paused.is_by_hand else "by the brake, until there is room"
        details.append(f"{plural(len(entry.paused.members), 'process', 'processes')} paused {who}")
    if not ticket.is_local:
        details.append("It runs in another container or sandbox.")
    name = f"the job {quoted(ticket.command, 60)}" + (f" (pid {entry.pid})" if entry.pid else "")
    return Item(ticket.token, values, name, details, _STATE_COLOURS.get(entry.state, ""), roots=_roots(entry, table))


def _roots(entry: Entry, table: ProcessTable) -> list[Process]:
    ticket = entry.ticket
    if not ticket.is_local:
        return []
    if not ticket.is_running:
        # Ending a hook that waits would let its call through.
        return [process] if not ticket.session and (process := table.by_pid.get(ticket.wrapper_pid)) else []
    found = {process.pid: process for process in job_roots(ticket, table)}
    members = entry.paused.members if entry.paused else ()
    found |= {pid: process for pid, start in members if (process := table.find(pid, start))}
    return [process for process in found.values() if process.ppid not in found]


def stray_item(group: Group) -> Item:
    strays = group.strays
    oldest = min((stray.root for stray in strays), key=lambda root: (root.start, root.pid))
    pids = [str(pid) for pid in sorted(stray.root.pid for stray in strays)]
    values: dict[str, Value] = {
        "PROOF": group.confidence,
        "MEMORY": group.size_bytes,
        "PROCS": sum(len(stray.members) for stray in strays),
        "STRAY": group.label,
    }
    details = [*(f"- {fact}" for fact in strays[0].evidence), "pid " + " ".join(pids[:_MOST_PIDS])]
    details[-1] += f" and {len(pids) - _MOST_PIDS} more" if len(pids) > _MOST_PIDS else ""
    name = f"the {group.confidence} {'stray' if len(strays) == 1 else 'strays'} {group.label}"
    colour = "red" if group.is_proven else "yellow"
    return Item((oldest.pid, oldest.start), values, name, details, colour, strays=strays)


def incident_item(incident: Incident) -> Item:
    values: dict[str, Value] = {
        "AGO": time.time() - incident.time,
        "KIND": incident.kind.replace("_", " "),
        "SIZE": incident.size_bytes,
        "INCIDENT": incident.headline,
    }
    values |= {"SESSION": incident.session} if incident.session else {}
    details = [line.strip() for line in flight_view.incident_lines(incident)]
    return Item(incident.id, values, "an incident", details, "yellow" if incident.kind == PAUSED else "red")


def health_items(sections: Sequence[Section]) -> list[Item]:
    return [
        Item(
            (section.name, position),
            {"SECTION": section.name, "GRADE": section.status.upper(), "GAUGE": gauge.label, "READING": gauge.text},
            "a reading",
            [gauge.text],
            COLOURS.get(section.status, ""),
        )
        for section in sections
        for position, gauge in enumerate(section.gauges)
    ]


def size_of(item: Item) -> str:
    size = item.values.get("MEMORY", item.values.get("USED"))
    return format_size(size) if isinstance(size, int) else ""
