"""Every variable, default and path, in one place. A host's own variables are in its record.

A variable with a bad value reads as its default. `problems` names such values, so that a report can warn and a
mutating mode can refuse to run.
"""

from __future__ import annotations

import os
import sys

from heimdall.base.text import whole_number

VARIABLES: list[Variable] = []
# In a work tree, where writes wait that a sandbox kept from the memory store.
SPOOL_FOLDER = ".heimdall-spool"


class Variable:
    """Free text. Unset and empty are the same."""

    def __init__(self, name: str, default: str, meaning: str) -> None:
        self.name, self.default, self.meaning = name, default, meaning
        VARIABLES.append(self)

    def parse(self, text: str) -> object:
        """Raises ValueError, saying what is expected."""
        return text

    def given(self) -> str:
        return os.environ.get(self.name, "")

    def problem(self) -> str | None:
        if self.given():
            try:
                self.parse(self.given())
            except ValueError as error:
                return f"{self.name}={self.given()!r} {error}"
        return None

    def is_set(self) -> bool:
        return bool(self.given()) and self.problem() is None

    def text(self) -> str:
        return self.given() if self.is_set() else self.default


class Count(Variable):
    def __init__(self, name: str, default: int, meaning: str, least: int = 0) -> None:
        super().__init__(name, str(default), meaning)
        self.least = least

    def parse(self, text: str) -> int:
        value = whole_number(text.strip())
        if value is None or value < self.least:
            raise ValueError(f"is not a whole number of {self.least} or more")
        return value

    def get(self) -> int:
        return self.parse(self.text())


class Number(Variable):
    def __init__(self, name: str, default: float, meaning: str) -> None:
        super().__init__(name, str(default), meaning)

    def parse(self, text: str) -> float:
        if whole_number(text.strip().replace(".", "", 1)) is None:
            raise ValueError("is not a number of 0 or more")
        return float(text)

    def get(self) -> float:
        return self.parse(self.text())


class Size(Variable):
    def parse(self, text: str) -> int:
        from heimdall.base.units import parse_size

        try:
            return parse_size(text)
        except ValueError:
            raise ValueError("is not a size such as 512M or 2G") from None

    def get(self) -> int:
        return self.parse(self.text())


class Switch(Variable):
    def __init__(self, name: str, meaning: str) -> None:
        super().__init__(name, "off", meaning)

    def parse(self, text: str) -> bool:
        word = text.strip().lower()
        if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
            raise ValueError("is not one of 1, true, yes, on, 0, false, no, off")
        return word in ("1", "true", "yes", "on")

    def get(self) -> bool:
        return self.parse(self.text())


class Choice(Variable):
    def __init__(self, name: str, words: tuple[str, ...], default: str, meaning: str) -> None:
        super().__init__(name, default, meaning)
        self.words = words

    def parse(self, text: str) -> str:
        if (word := text.strip().lower()) not in self.words:
            raise ValueError(f"is not one of {', '.join(self.words)}")
        return word

    def get(self) -> str:
        return self.parse(self.text())


class Pids(Variable):
    def parse(self, text: str) -> frozenset[int]:
        if any(whole_number(word) is None for word in text.split()):
            raise ValueError("is not a space-separated list of pids")
        return frozenset(map(int, text.split()))

    def get(self) -> frozenset[int]:
        return self.parse(self.text())


class Location(Variable):
    """An absolute path other than `/`. It may start with `~/`."""

    def parse(self, text: str) -> str:
        return checked_path(expand_home(text))

    def get(self) -> str:
        text = self.text()
        return self.parse(text.replace("$HEIMDALL_HOME", HOME.get(), 1) if text.startswith("$") else text)


class Locations(Variable):
    def parse(self, text: str) -> list[str]:
        return [checked_path(word) for word in text.split()]


def checked_path(text: str) -> str:
    if not text.startswith("/") or not os.path.normpath(text).strip("/"):
        raise ValueError("must be an absolute path other than /")
    return "/" + os.path.normpath(text).lstrip("/")


HOME = Location("HEIMDALL_HOME", "~/.heimdall", "Heimdall's own folder")
KEEPER_DIR = Location("HEIMDALL_KEEPER_DIR", "$HEIMDALL_HOME/presence-keeper", "Presence keepers' pidfiles")
LOG = Variable("HEIMDALL_LOG", "", "`debug` prints each decision, its reason and tracebacks on stderr")
MEMORY_DB = Variable("HEIMDALL_MEMORY_DB", "", "The memory store, in place of the project's `memory.db`")
NO_CLEANUP = Switch("HEIMDALL_NO_CLEANUP", "Turns off `--auto`, `--advise` and `heimdall-gc`")
AUTO_STRAYS = Switch("HEIMDALL_AUTO_STRAYS", "Lets `--auto`, which the hook starts, end proven strays")
NO_MEMORY = Switch("HEIMDALL_NO_MEMORY", "The hook stores and recalls nothing")
NO_GATE = Switch("HEIMDALL_NO_GATE", "The hook holds no command back")
NO_BRAKE = Switch("HEIMDALL_NO_BRAKE", "No job is paused, ended or warned of when memory runs out")
NO_GUARD = Switch("HEIMDALL_NO_GUARD", "The memory guard passes every write")
PAUSE, WARN, END = "pause", "warn", "end"
BRAKE = Choice(
    "HEIMDALL_BRAKE",
    (PAUSE, WARN, END),
    WARN if sys.platform == "darwin" else PAUSE,
    "What the brake does when memory runs out: `pause`, `warn` (the default on macOS) or `end`",
)

DISK_WARN_PCT = Number("HMD_SYSMON_DISK_WARN_PCT", 85, "Disk bytes or inodes used: warn")
DISK_CRIT_PCT = Number("HMD_SYSMON_DISK_CRIT_PCT", 93, "Disk bytes or inodes used: crit")
SWAP_WARN_PCT = Number("HMD_SYSMON_SWAP_WARN_PCT", 40, "Swap used: warn")
SWAP_CRIT_PCT = Number("HMD_SYSMON_SWAP_CRIT_PCT", 70, "Swap used: crit")
WIRED_WARN_PCT = Number("HMD_SYSMON_WIRED_WARN_PCT", 55, "Wired RAM: warn")
AVAIL_WARN_PCT = Number("HMD_SYSMON_AVAIL_WARN_PCT", 15, "Available RAM at or below this: warn")
AVAIL_CRIT_PCT = Number("HMD_SYSMON_AVAIL_CRIT_PCT", 5, "Available RAM at or below this: crit")
PSI_WARN = Number("HMD_SYSMON_PSI_WARN", 5, "Linux memory pressure, `full avg60`: warn")
PSI_CRIT = Number("HMD_SYSMON_PSI_CRIT", 20, "Linux memory pressure, `full avg60`: crit")
LEVEL_WARN = Count("HMD_SYSMON_PRESSURE_LEVEL_WARN", 2, "macOS memory pressure level: warn")
LEVEL_CRIT = Count("HMD_SYSMON_PRESSURE_LEVEL_CRIT", 4, "macOS memory pressure level: crit")
ORPHAN_WARN = Count("HMD_SYSMON_ORPHAN_WARN", 20, "Heimdall's own orphans: warn")
ORPHAN_CRIT = Count("HMD_SYSMON_ORPHAN_CRIT", 80, "Heimdall's own orphans: crit, and where `--auto` reaps")
RUNAWAY_ANY = Count("HMD_SYSMON_RUNAWAY_ANY", 120, "Processes of one interpreter: crit")
BAREPY_WARN = Count("HMD_SYSMON_BAREPY_WARN", 40, "Unattributed `python3 -` orphans: warn")
BAREPY_CRIT = Count("HMD_SYSMON_BAREPY_CRIT", 120, "Unattributed `python3 -` orphans: crit")
STRAY_WARN_PCT = Number("HMD_SYSMON_STRAY_WARN_PCT", 10, "Share of RAM held by stray helpers and agents: warn")
STRAY_CRIT_PCT = Number("HMD_SYSMON_STRAY_CRIT_PCT", 25, "Share of RAM held by stray helpers and agents: crit")

OLD_AVAIL_WARN_PCT = Number("HMD_CLEANUP_MEM_AVAIL_WARN_PCT", 15, "Older name of `HMD_SYSMON_AVAIL_WARN_PCT`")
ADVISE_SWAP_PCT = Number("HMD_CLEANUP_REBOOT_SWAP_PCT", 80, "Swap used at which `--advise` speaks")
ADVISE_WIRED_PCT = Number("HMD_CLEANUP_REBOOT_WIRED_PCT", 80, "Wired RAM at which `--advise` speaks")
ADVISE_BAREPY = Count("HMD_CLEANUP_BAREPY_ADVISE_MIN", 40, "Unattributed orphans at which `--advise` speaks")

TMP_ROOTS = Locations("HMD_GC_TMP_ROOTS", "/tmp $TMPDIR", "Space-separated temp folders to sweep; empty means none")
TEMP_TTL_MIN = Number("HMD_GC_TEMP_TTL_MIN", 60, "Age at which an `hmd-*` temp file goes")
CACHE_TTL_HOURS = Number("HMD_GC_CACHE_TTL_HOURS", 24, "Age at which a cache entry goes")
STOP_HOOK_TTL_HOURS = Number("HMD_GC_STOP_HOOK_TTL_HOURS", 24, "Age at which a stop-hook marker goes")
LOG_MAX_BYTES = Size("HMD_GC_LOG_MAX_BYTES", "1048576", "Size above which a log is shortened")
LOG_TAIL_LINES = Count("HMD_GC_LOG_TAIL_LINES", 200, "Lines that a shortened log keeps")
LOG_TTL_HOURS = Number("HMD_GC_LOG_TTL_HOURS", 168, "Age at which a small log goes")
WORKTREE_MIN_AGE_MIN = Number("HMD_GC_WORKTREE_MIN_AGE_MIN", 60, "Idle time before a worktree may go")
UNDO_DAYS = Number("HMD_GC_UNDO_DAYS", 7, "Days for which a removed worktree is held for `--undo`")
CC_VERSIONS = Location("HMD_GC_CC_VERSIONS", "~/.local/share/claude/versions", "Claude Code's versions")
CC_BIN = Location("HMD_GC_CC_BIN", "~/.local/bin/claude", "Claude Code's launcher")
CC_LOCKS = Location("HMD_GC_CC_LOCKS", "~/.local/state/claude/locks", "Claude Code's version locks")
CC_KEEP = Count("HMD_GC_CC_KEEP", 2, "Unused Claude Code versions to keep")

BAREPY_AGE_MIN_SEC = Number("HMD_BAREPY_AGE_MIN_SEC", 3600, "Least age for `--filter-reapable-python-orphans`")
BAREPY_SELF_EXCLUDE = Pids("HMD_BAREPY_SELF_EXCLUDE", "", "Pids and groups which that filter leaves out")
IDLE_AGE_MIN_SEC = Number("HMD_IDLE_AGE_MIN_SEC", 1800, "Least age of an orphan for `--filter-idle-agents`")
IDLE_EXTREME_AGE_SEC = Number("HMD_IDLE_EXTREME_AGE_SEC", 259200, "Least age there of an agent with a parent")
IDLE_CPU_EPS = Number("HMD_IDLE_CPU_EPS", 0, "Most %CPU that counts as idle there")
IDLE_SELF_EXCLUDE = Pids("HMD_IDLE_SELF_EXCLUDE", "", "Pids and groups which that filter leaves out")
STRAY_AGE_MIN_SEC = Number("HMD_STRAY_AGE_MIN_SEC", 600, "Least age of a stray")

GATE_YELLOW_PCT = Number("HMD_GATE_YELLOW_PCT", 75, "Used RAM at which the zone is yellow")
GATE_RED_PCT = Number("HMD_GATE_RED_PCT", 90, "Used RAM at which the zone is red")
GATE_GREEN_CAP = Count("HMD_GATE_GREEN_CAP", 4, "Parallel cap in the green zone")
GATE_YELLOW_CAP = Count("HMD_GATE_YELLOW_CAP", 2, "Parallel cap in the yellow zone")
GATE_RED_CAP = Count("HMD_GATE_RED_CAP", 1, "Parallel cap in the red zone")
GATE_AGENT_SIZE = Size("HMD_GATE_AGENT_SIZE", "1G", "RAM that `--agents` counts for one agent")
GATE_DEFAULT_NEED = Size("HMD_GATE_DEFAULT_NEED", "1G", "RAM reserved for a command that was never measured")
GATE_MARGIN = Size("HMD_GATE_MARGIN", "0", "RAM never handed out; unset, it follows the size of the machine")
GATE_HOLDER = Variable("HEIMDALL_GATE_JOB", "", "Set by `heimdall-gate run` for its job, so nested calls are known")

NO_COLOR = Variable("NO_COLOR", "", "Any value turns colour off")
TMPDIR = Variable("TMPDIR", "", "The temp folder, which is graded and swept")
XDG_CONFIG_HOME = Variable("XDG_CONFIG_HOME", "", "In place of `~/.config`")
XDG_CACHE_HOME = Variable("XDG_CACHE_HOME", "", "In place of `~/.cache`")
XDG_DATA_HOME = Variable("XDG_DATA_HOME", "", "In place of `~/.local/share`")
ZDOTDIR = Variable("ZDOTDIR", "", "The folder that holds `.zshrc`")
USERPROFILE = Variable("USERPROFILE", "", "On WSL, the Windows profile folder that holds `.wslconfig`")


def problems(*prefixes: str) -> list[str]:
    """Bad values of `HOME`, `HEIMDALL_HOME`, and the variables whose names start with one of the prefixes."""
    relevant = [variable for variable in VARIABLES if variable is HOME or variable.name.startswith(prefixes)]
    found = [problem for variable in relevant if (problem := variable.problem())]
    try:
        checked_path(os.environ.get("HOME", "/unset"))
    except ValueError as error:
        found.insert(0, f"HOME={os.environ['HOME']!r} {error}")
    return found


def user_home() -> str:
    """`$HOME`, or the account's home folder when that is unset or bad."""
    try:
        return checked_path(os.environ.get("HOME", ""))
    except ValueError:
        import pwd

        try:
            return checked_path(pwd.getpwuid(os.getuid()).pw_dir)
        except (KeyError, ValueError):
            return "/nonexistent"


def expand_home(path: str) -> str:
    return user_home() + path[1:] if path == "~" or path.startswith("~/") else path


def home_as_tilde(path: str) -> str:
    home = user_home()
    return "~" + path[len(home) :] if f"{path}/".startswith(f"{home}/") else path


def home_path(*parts: str) -> str:
    """A path in Heimdall's own folder. Nothing is created."""
    return os.path.join(HOME.get(), *parts)


def opted_out(switch: Switch) -> bool:
    """`HEIMDALL_NO_X` is on, or the marker file `no-x` is in Heimdall's folder."""
    return switch.get() or os.path.lexists(marker_path(switch))


def marker_path(switch: Switch) -> str:
    return home_path(switch.name.removeprefix("HEIMDALL_").lower().replace("_", "-"))


def ends_strays_unasked() -> bool:
    """The variable, where it is set, has the last word; else the file that `install` leaves."""
    if AUTO_STRAYS.given().strip():
        return AUTO_STRAYS.get() and not AUTO_STRAYS.problem()
    return os.path.lexists(marker_path(AUTO_STRAYS))


def brake_mode() -> str:
    """Empty when it is off. A bad value may have been meant to turn it off, so with one it only warns."""
    return "" if opted_out(NO_BRAKE) else WARN if BRAKE.problem() else BRAKE.get()


def temp_folder() -> str:
    try:
        return checked_path(TMPDIR.given())
    except ValueError:
        return "/tmp"


def temp_roots() -> list[str]:
    """Where gc looks for temp files. An empty or bad list means nowhere: the default would be wider."""
    if TMP_ROOTS.name not in os.environ:
        return list(dict.fromkeys(("/tmp", temp_folder())))
    return TMP_ROOTS.parse(TMP_ROOTS.given()) if TMP_ROOTS.is_set() else []
