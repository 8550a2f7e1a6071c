"""One look at the machine, graded. Every command that reports on health starts here, so they cannot disagree."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.record import Record
from heimdall.health import grades
from heimdall.health.grades import Grade, ProcessCounts
from heimdall.health.leaks import Leaks, find_leaks
from heimdall.health.own_orphans import Match, current_places, is_bare_python, match_own_orphans
from heimdall.logs.debug import debug, enabled
from heimdall.system.disks import Volume, read_volumes
from heimdall.system.memory import read_memory
from heimdall.system.memory.record import Memory
from heimdall.system.processes.parentage import find_adopted, find_orphans
from heimdall.system.processes.table import ProcessTable, scan_processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from heimdall.system.processes.record import Process
    from heimdall.system.processes.sessions import Session

SETTING_PREFIXES = ("HMD_SYSMON_", "HMD_CLEANUP_", "HMD_STRAY_")


class Sifted(Record):
    reapable: list[Match]
    spared: list[Match]  # with the reason why they may not be ended
    in_doubt: list[Match]  # those of the spared that are still a leak, and so still count


class Checkup(Record):
    volumes: list[Volume]
    memory: Memory
    counts: ProcessCounts | None
    largest_sessions: Sequence[Session] = ()  # looked up only when memory is short
    why_no_counts: str = grades.UNREAD_TABLE
    leaks: Leaks = Leaks()  # in a brief checkup, only those that can change a grade

    @property
    def volume(self) -> Volume | None:
        """The fullest."""
        return max(self.volumes, key=lambda volume: (volume.used_pct is not None, volume.fullest_pct), default=None)


class Health(Record):
    checkup: Checkup
    disk: Grade
    memory: Grade
    procs: Grade

    @property
    def sections(self) -> dict[str, Grade]:
        return {"disk": self.disk, "memory": self.memory, "procs": self.procs}

    @property
    def severity(self) -> str:
        return grades.worst([grade.status for grade in self.sections.values()])

    @property
    def exit_code(self) -> int:
        return grades.EXIT_CODES[self.severity]

    @property
    def needs_action(self) -> bool:
        """False when healthy, and when swap alone is high and the user has set no swap threshold."""
        watches_swap = settings.SWAP_WARN_PCT.is_set() or settings.SWAP_CRIT_PCT.is_set()
        memory_needs_action = self.memory.findings and (watches_swap or not grades.is_swap_symptom(self.memory))
        return bool(self.disk.findings or self.procs.findings or memory_needs_action)


def grade(checkup: Checkup) -> Health:
    return Health(
        checkup,
        grades.grade_disk(checkup.volumes),
        grades.grade_memory(checkup.memory),
        grades.grade_procs(checkup.counts, checkup.memory.total_bytes, checkup.why_no_counts),
    )


def check_health(table: ProcessTable | None = None, brief: bool = False) -> Health:
    """`brief` leaves out the work that cannot change a grade."""
    table = table or scan_processes()
    memory = read_memory()
    least_stray_pct = min(settings.STRAY_WARN_PCT.get(), settings.STRAY_CRIT_PCT.get())
    orphans = find_orphans(table)
    least_stray_bytes = least_stray_pct * (memory.total_bytes or 0) / 100 if brief else None
    leaks = find_leaks(table, find_adopted(table, orphans), least_stray_bytes, memory.total_bytes)
    counts = _count(table, orphans, leaks) if table.is_visible else None
    health = grade(Checkup(read_volumes(), memory, counts, (), table.why_unknown, leaks))
    for name, section in health.sections.items() if enabled() else ():
        reason = "; ".join(finding.text for finding in section.findings) or "every reading is within its thresholds"
        debug("health.grade", section=name, decision=section.status or "unknown", reason=reason)
    if not health.memory.findings or (brief and not health.needs_action):
        return health
    from heimdall.system.processes.sessions import largest_sessions

    return health._replace(checkup=health.checkup._replace(largest_sessions=largest_sessions(table)))


def _count(table: ProcessTable, orphans: list[Process], leaks: Leaks) -> ProcessCounts:
    own = spare_the_immune(table, match_own_orphans(table, orphans, current_places()), only_counting=True)
    counted = own.reapable + own.in_doubt
    return ProcessCounts(
        own_orphans=len(counted),
        own_orphan_bytes=sum(match.process.rss_bytes or 0 for match in counted),
        bare_pythons=sum(map(is_bare_python, map(table.command, orphans))),
        interpreters=count_interpreters(table),
        strays=len(leaks.graded_bytes),
        stray_bytes=sum(leaks.graded_bytes),
        spinning=tuple(leaks.spinning),
        doubt=own.in_doubt[0].reason if own.in_doubt else None,
    )


def count_interpreters(table: ProcessTable) -> dict[str, int]:
    counts: dict[str, int] = {}
    for process in table:
        if not process.is_zombie and (kind := table.interpreter(process)):
            counts[kind] = counts.get(kind, 0) + 1
    return counts


def spare_the_immune(table: ProcessTable, matches: list[Match], only_counting: bool = False) -> Sifted:
    own = Sifted([], [], [])
    if matches:
        from heimdall.health.never_end import Immunity
        from heimdall.health.protect import read_protect_list

        immunity = Immunity(table, read_protect_list(), only_counting)
        for match in matches:
            if objection := immunity.objection(match.process):
                own.spared.append(Match(match.process, objection))
                own.in_doubt.extend(own.spared[-1:] if immunity.is_doubt(objection) else ())
            else:
                own.reapable.append(match)
        for decision, decided in (("ours", own.reapable), ("spared", own.spared)) if enabled() else ():
            for process, reason in decided:
                debug("health.orphan", pid=process.pid, decision=decision, reason=reason)
    return own
