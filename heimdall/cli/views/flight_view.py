"""Incidents, and what is filling up, as JSON and as text."""

from heimdall.base.record import Record
from heimdall.base.text import quoted
from heimdall.base.units import format_duration, format_size, local_second, utc_stamp
from heimdall.cli.views.charts import sparkline
from heimdall.cli.views.tables import Gauge, Section
from heimdall.health.flight.filling import Filling, find_filling
from heimdall.health.flight.incidents import CRASH, Incident, mention, recent_incidents
from heimdall.settings import home_as_tilde
from heimdall.system.session_records import host_and_session


class Outlook(Record):
    incidents: list[Incident]
    filling: list[Filling]


def look_back_and_ahead() -> Outlook:
    return Outlook(recent_incidents(), find_filling())


def document(outlook: Outlook) -> dict[str, object]:
    return {"recent_incidents": len(outlook.incidents), "filling": [filling._asdict() for filling in outlook.filling]}


def sections(outlook: Outlook) -> list[Section]:
    """They change no grade."""
    gauges = [Gauge("filling", filling.text) for filling in outlook.filling]
    gauges += [Gauge("incident", mention(outlook.incidents))] if outlook.incidents else []
    return [Section("lately", "note", gauges)] if gauges else []


def incident_document(incident: Incident) -> dict[str, object]:
    host, session = host_and_session(incident.session)
    fields = {name: None if value == "" else value for name, value in incident._asdict().items()}
    stamp = utc_stamp(incident.time)
    return fields | {"time": stamp, "host": host or None, "session": session or None}


def incident_lines(incident: Incident) -> list[str]:
    chart = sparkline(incident.used_pcts)
    span = f"{format_size(incident.total_bytes)}, over {format_duration(incident.chart_seconds)}"
    whose = [f"session {incident.session}"] * bool(incident.session)
    whose += [f"in {home_as_tilde(incident.folder)}"] * bool(incident.folder)
    rows = {
        "memory": chart and f"{chart} up to {max(incident.used_pcts)}% of {span}",
        "growth": incident.bytes_per_second and f"{format_size(incident.bytes_per_second)}/s",
        "whose": ", ".join(whose) or (incident.command and "no agent's session"),
        "cut off": incident.kind == CRASH and incident.beside,
        "beside": incident.kind != CRASH and incident.beside and f"{quoted(incident.beside)}, which went first",
        "outcome": incident.outcome,
        "change": incident.advice,
    }
    when = local_second(incident.time)
    return [f"{when}  {incident.headline}", *(f"  {label:<9}{text}" for label, text in rows.items() if text)]
