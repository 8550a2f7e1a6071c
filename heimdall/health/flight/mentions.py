"""Each incident is mentioned at one session's start, and no more."""

from heimdall.base.journal import append_lines, take_lines
from heimdall.health.flight.incidents import Incident, mention, recent_incidents
from heimdall.health.flight.samples import flight_folder

_MAX_BYTES = 64 << 10


def take_unmentioned() -> str | None:
    """Raises OSError where it cannot note that it has done so."""
    if not (recent := recent_incidents()):
        return None
    fresh: list[Incident] = []

    def keep(lines: list[bytes]) -> bytes:
        known = set(lines)
        fresh.extend(incident for incident in recent if ascii(incident.id).encode() not in known)
        return "".join(f"{incident.id!a}\n" for incident in recent).encode()

    path = f"{flight_folder()}/mentioned"
    append_lines(path, b"", _MAX_BYTES)  # Two sessions may start at once, and the file is their lock.
    take_lines(path, _MAX_BYTES, keep)
    return mention(fresh) if fresh else None
