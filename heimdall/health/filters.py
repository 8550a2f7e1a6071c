"""The `--filter-*` modes: rows of `ps` output in, pids out."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.text import is_decimal, whole_number
from heimdall.health.own_orphans import Places, is_bare_python, own_signature
from heimdall.known.commands import Command, parse_command
from heimdall.known.hosts import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SETTING_PREFIXES = ("HMD_BAREPY_", "HMD_IDLE_")
_NO_TERMINAL = ("?", "??", "-")
_MOST_WORDS_IN_A_PATH = 8


class Row(Record):
    pid: int
    ppid: int
    command: Command
    pgid: int | None = None
    has_terminal: bool = True
    cpu_pct: float = 0.0
    age_seconds: int = 0


class Filter(Record):
    columns: tuple[str, ...]  # those before the command
    accepts: Callable[[Row, Places], bool]


def parse_etime(text: str) -> int | None:
    """Seconds in ps's `[[dd-]hh:]mm:ss`."""
    days, _, clock = text.rpartition("-")
    parts = [whole_number(part) for part in (days or "0", *["0"] * (2 - clock.count(":")), *clock.split(":"))]
    if ":" not in clock or len(parts) != 4 or None in parts or text.startswith("-"):
        return None
    return sum((part or 0) * seconds for part, seconds in zip(parts, (86400, 3600, 60, 1), strict=True))


def parse_row(line: str, columns: tuple[str, ...], places: Places) -> Row | None:
    """None for a header or a malformed row."""
    words = line.removeprefix("\ufeff").split()
    cells = dict(zip(columns, words, strict=False))
    pid, ppid, pgid = (whole_number(cells.get(name, "0")) for name in ("pid", "ppid", "pgid"))
    age = parse_etime(cells.get("etime", "0:0"))
    cpu = cells.get("%cpu", "0").replace(",", ".")
    if len(words) <= len(columns) or not pid or ppid is None or pgid is None or age is None:
        return None
    if not is_decimal(cpu):
        return None
    command = _parse_words(words[len(columns) :], places)
    return Row(pid, ppid, command, pgid, cells.get("tty") not in _NO_TERMINAL, float(cpu), age)


def _parse_words(words: list[str], places: Places) -> Command:
    """ps drops the quoting, so a script's path with spaces is put together again if that file exists."""
    command = parse_command(tuple(words))
    path = command.script or ""
    if path.startswith("/") and not places.exists(path):
        for used, word in enumerate(command.arguments[:_MOST_WORDS_IN_A_PATH], 1):
            path += f" {word}"
            if places.exists(path):
                return command._replace(script=os.path.normpath(path), arguments=command.arguments[used:])
    return command


def _is_own_orphan(row: Row, places: Places) -> bool:
    return row.ppid == 1 and own_signature(row.command, places._replace(goes_by_name=True)) is not None


def _is_bare_orphan(row: Row, places: Places) -> bool:
    return row.ppid == 1 and is_bare_python(row.command)


def _is_reapable_bare_orphan(row: Row, places: Places) -> bool:
    is_old = row.age_seconds >= settings.BAREPY_AGE_MIN_SEC.get()
    is_excluded = not settings.BAREPY_SELF_EXCLUDE.get().isdisjoint((row.pid, row.pgid))
    return _is_bare_orphan(row, places) and is_old and not row.has_terminal and not is_excluded


def _is_idle_agent(row: Row, places: Places) -> bool:
    words = [part for word in row.command.arguments for part in word.split("=", 1)]
    option = HOSTS[row.command.runs].signature.agent_option if row.command.runs in HOSTS else ""
    is_ours = bool(option) and (option, "heimdall") in zip(words, words[1:], strict=False)  # noqa: RUF007
    least_age = settings.IDLE_AGE_MIN_SEC if row.ppid == 1 else settings.IDLE_EXTREME_AGE_SEC
    is_idle = not row.has_terminal and row.cpu_pct <= settings.IDLE_CPU_EPS.get() and row.age_seconds >= least_age.get()
    is_excluded = not settings.IDLE_SELF_EXCLUDE.get().isdisjoint((row.pid, row.pgid))
    return is_ours and row.command.is_sure and is_idle and not is_excluded


FILTERS = {
    "--filter-orphans": Filter(("pid", "ppid"), _is_own_orphan),
    "--filter-bare-python-orphans": Filter(("pid", "ppid"), _is_bare_orphan),
    "--filter-reapable-python-orphans": Filter(("pid", "ppid", "pgid", "tty", "etime"), _is_reapable_bare_orphan),
    "--filter-idle-agents": Filter(("pid", "ppid", "pgid", "tty", "%cpu", "etime"), _is_idle_agent),
}


def matching_pid(flag: str, line: str, places: Places) -> int | None:
    columns, accepts = FILTERS[flag]
    row = parse_row(line, columns, places)
    return row.pid if row and accepts(row, places) else None
