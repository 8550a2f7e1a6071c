"""Readings of memory and disks, with who held what: a bounded file for each boot and pid namespace."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import paths_in, read_tail
from heimdall.base.journal import append_object
from heimdall.base.record import Record
from heimdall.base.units import LAST_DATE_SECONDS, used_percent
from heimdall.system import IS_MACOS
from heimdall.system.mounts import answers
from heimdall.system.processes.source import platform_source
from heimdall.system.processes.space import boot_and_namespace, session_space

FORMAT_VERSION = 1
MAX_BYTES = 1 << 20
_TAIL_BYTES = 96 << 10
_ENDING = ".samples"


class Holder(Record):
    """An agent's own process, one of its jobs, or when memory is short any large process."""

    command: str  # with its secrets masked
    pid: int
    size_bytes: int
    session: str = ""  # the host and its session
    folder: str = ""
    advice: str = ""


class Sample(Record):
    time: float
    total_bytes: int  # of the pool that is fullest
    available_bytes: int
    is_short: bool
    sessions: list[str]
    holders: list[Holder]
    disks: dict[str, int]  # free bytes, by mount point

    @property
    def used_pct(self) -> int:
        return used_percent(self.available_bytes, self.total_bytes) or 0


class Era(Record):
    """One life of the system, as far as one pid namespace sees it."""

    machine: str
    boot: str
    init: str

    @property
    def path(self) -> str:
        return f"{flight_folder()}/{'_'.join(self)}{_ENDING}"


def flight_folder() -> str:
    return settings.home_path(settings.FLIGHT_FOLDER)


def this_era() -> Era:
    boot, namespace = boot_and_namespace(session_space())
    start = str(init.start) if (init := platform_source().read(1)) else ""
    # A Mac has no boot id, but the start of its first process is a date.
    names = (os.uname().nodename, start if IS_MACOS else boot, f"{namespace}s{start}")
    return Era._make("".join(filter(str.isalnum, name.encode("ascii", "ignore").decode())) for name in names)


def recorded_eras() -> list[Era]:
    paths = paths_in(flight_folder(), _ENDING) if answers(flight_folder()) else []
    pieces = (os.path.basename(path).removesuffix(_ENDING).split("_") for path in paths)
    return [Era._make(piece) for piece in pieces if len(piece) == len(Era._fields)]


def append_sample(era: Era, sample: Sample, is_durable: bool = False) -> None:
    _append(era, {**sample._asdict(), "holders": [holder._asdict() for holder in sample.holders]}, is_durable)


def note_session_end(session: str) -> None:
    """The watcher may be dead, and a session that ended by itself was not cut off."""
    if os.path.exists((era := this_era()).path):
        _append(era, {"ended": session})


def _append(era: Era, fields: dict[str, object], is_durable: bool = False) -> None:
    append_object(era.path, {"version": FORMAT_VERSION, **fields}, MAX_BYTES, is_durable)


def last_samples(era: Era, seconds: float) -> list[Sample]:
    """Those of the record's last `seconds`, oldest first. The newest lacks the sessions that have ended since."""
    samples: list[Sample] = []
    ended: set[str] = set()
    for line in reversed(read_tail(era.path, _TAIL_BYTES).splitlines()):
        try:
            fields = fastjson.loads(line.strip(b"\0"))  # A crash can leave zeros where a line was to go.
            if "ended" in fields:
                ended.add(fields["ended"])
                continue
            sample = _sample_from(fields)
        except (ValueError, LookupError, TypeError):
            continue
        if samples and not 0 <= samples[0].time - sample.time <= seconds:
            break
        samples.append(sample if samples else sample._replace(sessions=[s for s in sample.sessions if s not in ended]))
    return samples[::-1]


def _sample_from(fields: dict[str, object]) -> Sample:
    sample = Sample._make(fields[name] for name in Sample._fields)
    holders = [Holder._make(held[name] for name in Holder._fields) for held in sample.holders]  # type: ignore[call-overload]
    is_whole = (
        tuple(map(type, sample)) == (float, int, int, bool, list, list, dict)
        and all(tuple(map(type, holder)) == (str, int, int, str, str, str) for holder in holders)
        and {*map(type, sample.sessions)} <= {str}
        and {*map(type, sample.disks.values())} <= {int}
    )
    if not (is_whole and sample.total_bytes > 0 and 0 < sample.time < LAST_DATE_SECONDS):
        raise ValueError("it is not a sample")
    return sample._replace(holders=holders)


def fastest_grower(samples: list[Sample]) -> tuple[Holder, int] | None:
    """Of those in the last sample, with what it gained. One that joined the list is not taken to have begun at 0."""
    least: dict[int, int] = {}
    for holder in (holder for sample in samples for holder in sample.holders):
        least[holder.pid] = min(holder.size_bytes, least.get(holder.pid, holder.size_bytes))
    gains = ((holder, holder.size_bytes - least[holder.pid]) for holder in samples[-1].holders)
    return max(gains, key=lambda gain: (gain[1], gain[0].size_bytes), default=None)
