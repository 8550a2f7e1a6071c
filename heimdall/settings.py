"""Every setting, default and path, in one place. A host's own variables are in its record.

A setting comes from its variable, else from `config.toml`, else from its default. A bad value is passed over.
`problems` names such values, so that a report can warn and a mutating mode can refuse to run.
"""

from __future__ import annotations

import os
import sys

from heimdall.base.record import Record
from heimdall.base.text import is_decimal, shorten, whole_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from heimdall.base.config_file import ConfigFile, Entry

VARIABLES: list[Variable] = []
# How the names of our own variables start.
PREFIXES = ("HEIMDALL_", "HMD_")
# In a work tree, where writes wait that a sandbox kept from the memory store.
SPOOL_FOLDER, SPOOL_ENDING = ".heimdall-spool", ".json"
# In Heimdall's own folder, and used by more than one package or module.
WATCHER_FOLDER, FLIGHT_FOLDER, HOOK_FOLDER = "watcher", "flight", "hook"
# At a project's root.
STORE_NAME = "memory.db"
# For an event or a write that names no session.
DEFAULT_SESSION = "default_session"
# Whether a path can be touched without hanging. The commands that must outlive a dead mount put their probe here.
can_touch: Callable[[str], bool] = bool
_config: ConfigFile | None = None
_has_looked = False
_MOST_TYPOS = 50
_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


class Given(Record):
    variable: Variable  # the one under whose name it was given
    value: object
    entry: Entry | None  # None for the environment
    fault: str | None


class Variable:
    """Free text. Unset and empty are the same."""

    empty_is_a_value = False

    def __init__(self, name: str, default: str, meaning: str) -> None:
        self.name, self.default, self.meaning = name, default, meaning
        self.may_be_in_file = name.startswith(PREFIXES)
        self.older: tuple[Variable, ...] = ()
        VARIABLES.append(self)

    def parse(self, value: object) -> object:
        """A variable's text, or a TOML value. Raises ValueError, saying what is expected."""
        if not isinstance(value, str) or "\0" in value:
            raise ValueError("is not text in quotes")
        return value

    def get(self) -> object:
        return self.parse(self.value())

    def given(self) -> str:
        return str(found.value) if (found := self.winner()) else ""

    def value(self) -> object:
        return found.value if (found := self.winner()) else self.default

    def is_set(self) -> bool:
        return self.winner() is not None

    def winner(self) -> Given | None:
        for given in self._all_given():
            if not given.fault:
                return given
        return None

    def problem(self) -> str | None:
        """What is wrong with the value that would have won."""
        for given in self._all_given():
            return given.fault
        return None

    def is_in_doubt(self, word: str = "") -> bool:
        """Whether another value may be meant: this one is bad, or a broken file (with `word` in it) may hold it."""
        if self.problem() or self.is_misspelt():
            return True
        config = None if self.is_set() else config_file()
        return bool(config and config.fault and (not word or config.may_mention(word)))

    def is_misspelt(self) -> bool:
        """Whether it is not given, and the file has an unknown key that is closest to this name."""
        if self.is_set() or not (config := config_file()):
            return False
        if not (unknown := [name for name in config.entries if name not in FILE_SETTINGS][:_MOST_TYPOS]):
            return False
        from heimdall.base.spelling import is_close, nearest

        close = (name for name in unknown if is_close(name, self.name, PREFIXES))
        return any(nearest(name, list(FILE_SETTINGS), PREFIXES) == self.name for name in close)

    def fault_in(self, value: object, entry: Entry | None) -> str | None:
        place = f"{config.place(entry.line)}: " if entry and (config := config_file()) else ""
        if entry and entry.table:
            return f"{place}{self.name} is under the table [{shorten(entry.table, 40)}], and must come before any table"
        try:
            if value != "":
                self.parse(value)
        except ValueError as error:
            return f"{place}{self.name} = {_shown(value)} {error}" if entry else f"{self.name}={value!r} {error}"
        return None

    def _all_given(self) -> Iterator[Given]:
        """Strongest first, so that the file is read only when it could matter."""
        for variable in (self, *self.older):
            text = os.environ.get(variable.name)
            if text or (text == "" and self.empty_is_a_value):
                yield Given(variable, text, None, variable.fault_in(text, None))
        if self.may_be_in_file and (config := config_file()):
            for variable in (self, *self.older):
                entry = config.entries.get(variable.name)
                if entry and (entry.value != "" or self.empty_is_a_value):
                    yield Given(variable, entry.value, entry, variable.fault_in(entry.value, entry))


class Count(Variable):
    def __init__(self, name: str, default: int, meaning: str, least: int = 0) -> None:
        super().__init__(name, str(default), meaning)
        self.least = least

    def parse(self, value: object) -> int:
        number = whole_number(_word(value))
        if number is None or number < self.least:
            raise ValueError(f"is not a whole number of {self.least} or more")
        return number

    def get(self) -> int:
        return self.parse(self.value())


class Number(Variable):
    def __init__(self, name: str, default: float, meaning: str) -> None:
        super().__init__(name, str(default), meaning)

    def parse(self, value: object) -> float:
        if not is_decimal(_word(value)):
            raise ValueError("is not a number of 0 or more")
        return float(_word(value))

    def get(self) -> float:
        return self.parse(self.value())


class Size(Variable):
    def parse(self, value: object) -> int:
        from heimdall.base.units import parse_size

        try:
            return parse_size(_word(value))
        except ValueError:
            raise ValueError("is not a size such as 512M or 2G") from None

    def get(self) -> int:
        return self.parse(self.value())


class Switch(Variable):
    def __init__(self, name: str, meaning: str) -> None:
        super().__init__(name, "off", meaning)

    def parse(self, value: object) -> bool:
        word = _word(value)
        if word not in _ON + _OFF:
            raise ValueError(f"is not one of {', '.join(_ON + _OFF)}")
        return word in _ON

    def get(self) -> bool:
        return self.parse(self.value())


class Choice(Variable):
    def __init__(self, name: str, words: tuple[str, ...], default: str, meaning: str) -> None:
        super().__init__(name, default, meaning)
        self.words = words

    def parse(self, value: object) -> str:
        if (word := _word(value)) not in self.words:
            raise ValueError(f"is not one of {', '.join(self.words)}")
        return word

    def get(self) -> str:
        return self.parse(self.value())


class Pids(Variable):
    def parse(self, value: object) -> frozenset[int]:
        words = list(map(_word, _items(value)))
        if any(whole_number(word) is None for word in words):
            raise ValueError(f"is not a {'space-separated ' if isinstance(value, str) else ''}list of pids")
        return frozenset(map(int, words))

    def get(self) -> frozenset[int]:
        return self.parse(self.value())


class File(Variable):
    def parse(self, value: object) -> object:
        if isinstance(value, str) and value.startswith("$"):
            raise ValueError("starts with a variable, which is not expanded; write ~/ for your home folder")
        return super().parse(value)


class Location(Variable):
    """An absolute path other than `/`. It may start with `~/`."""

    def parse(self, value: object) -> str:
        return _folder(value)

    def get(self) -> str:
        if found := self.winner():
            return self.parse(found.value)
        text = self.default
        return self.parse(text.replace("$HEIMDALL_HOME", HOME.get(), 1) if text.startswith("$") else text)


class Locations(Variable):
    empty_is_a_value = True

    def parse(self, value: object) -> list[str]:
        return list(map(_folder, _items(value)))

    def get(self) -> list[str]:
        return self.parse(self.value())


def _word(value: object) -> str:
    """A value as a variable would spell it, in lower case. Empty for one that has no such spelling."""
    if isinstance(value, str):
        return value.strip().lower()
    if not isinstance(value, int | float) or not 0 <= value < 1e19:
        return ""
    return f"{value:.12f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value).lower()


def _items(value: object) -> list[object]:
    return [*value.split()] if isinstance(value, str) else value if isinstance(value, list) else [value]


def _folder(value: object) -> str:
    return checked_path(expand_home(value) if isinstance(value, str) and "\0" not in value else "")


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return _word(value)
    try:
        return shorten(repr(value) if isinstance(value, str) else str(value), 80)
    except (ValueError, RecursionError):  # Python will not spell out just any number or nesting.
        return "..."


def checked_path(text: str) -> str:
    if not text.startswith("/") or not os.path.normpath(text).strip("/"):
        raise ValueError("must be an absolute path other than /")
    return "/" + os.path.normpath(text).lstrip("/")


HOME = Location("HEIMDALL_HOME", "~/.heimdall", "Heimdall's own folder")
KEEPER_DIR = Location(
    "HEIMDALL_KEEPER_DIR", "$HEIMDALL_HOME/presence-keeper", "Pidfiles of the shell tools' `heimdall-presence` loops"
)
LOG = Variable("HEIMDALL_LOG", "", "`debug` prints each decision, its reason and tracebacks on stderr")
MEMORY_DB = File("HEIMDALL_MEMORY_DB", "", "The memory store, in place of the project's `memory.db`")
NO_CLEANUP = Switch("HEIMDALL_NO_CLEANUP", "Turns off `--auto`, `--advise` and `heimdall-gc`")
AUTO_STRAYS = Switch("HEIMDALL_AUTO_STRAYS", "Lets `--auto`, which the hook starts, end proven strays")
NO_MEMORY = Switch("HEIMDALL_NO_MEMORY", "The hook stores and recalls nothing")
NO_GATE = Switch("HEIMDALL_NO_GATE", "The hook holds no command back")
NO_BRAKE = Switch("HEIMDALL_NO_BRAKE", "No job is paused, ended or warned of when memory runs out")
NO_GUARD = Switch("HEIMDALL_NO_GUARD", "The memory guard passes every write")
OPT_OUTS = (NO_CLEANUP, NO_MEMORY, NO_GATE, NO_BRAKE, NO_GUARD)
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
AVAIL_WARN_PCT.older = (OLD_AVAIL_WARN_PCT,)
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
# The one says where the file is, and the other is no setting.
HOME.may_be_in_file = GATE_HOLDER.may_be_in_file = False
FILE_SETTINGS = {variable.name: variable for variable in VARIABLES if variable.may_be_in_file}

NO_COLOR = Variable("NO_COLOR", "", "Any value turns colour off")
TMPDIR = Variable("TMPDIR", "", "The temp folder, which is graded and swept")
XDG_CONFIG_HOME = Variable("XDG_CONFIG_HOME", "", "In place of `~/.config`")
XDG_CACHE_HOME = Variable("XDG_CACHE_HOME", "", "In place of `~/.cache`")
XDG_DATA_HOME = Variable("XDG_DATA_HOME", "", "In place of `~/.local/share`")
ZDOTDIR = Variable("ZDOTDIR", "", "The folder that holds `.zshrc`")
USERPROFILE = Variable("USERPROFILE", "", "On WSL, the Windows profile folder that holds `.wslconfig`")


def config_path() -> str:
    return home_path("config.toml")


def config_file() -> ConfigFile | None:
    """Read once a run. With no file that is one `lstat`, and the reader is never loaded."""
    global _config, _has_looked
    if not _has_looked:
        path = config_path()
        if (is_in_reach := can_touch(path)) and not os.path.lexists(path):
            _config = None
        else:
            from heimdall.base.config_file import ConfigFile

            _config = ConfigFile(path).read() if is_in_reach else ConfigFile(path).give_up()
        _has_looked = True
    return _config


def read_config_again() -> None:
    """At the next use of a setting."""
    global _has_looked
    _has_looked = False


def bad_values(*prefixes: str) -> list[str]:
    """A broken file, and the bad values of the settings whose names start with one of the prefixes."""
    config = config_file()
    # Whatever needs a folder that does not answer stops by itself, and the rest must go on working.
    found = [config.fault] if config and config.fault and not config.is_out_of_reach else []
    relevant = (variable for variable in VARIABLES if variable.name.startswith(prefixes))
    return list(dict.fromkeys(found + [problem for variable in relevant if (problem := variable.problem())]))


def problems(*prefixes: str) -> list[str]:
    """`bad_values`, with those of `HOME` and `HEIMDALL_HOME`."""
    found = bad_values(HOME.name, *prefixes)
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


def make_private_folder(path: str = "") -> None:
    """Heimdall's own folder, and this one in it. `makedirs` alone would leave a parent open to others."""
    for folder in filter(None, (HOME.get(), path)):
        os.makedirs(folder, mode=0o700, exist_ok=True)


def opted_out(switch: Switch) -> bool:
    """`HEIMDALL_NO_X` is on, or the marker file `no-x` is in Heimdall's folder."""
    is_in_doubt = _may_forbid_storing() if switch is NO_MEMORY else switch is NO_CLEANUP and switch.is_misspelt()
    return switch.get() or is_in_doubt or has_marker(switch)


def _may_forbid_storing() -> bool:
    """A prompt that was stored against the user's wish, or in the wrong place, cannot be taken back."""
    return NO_MEMORY.is_in_doubt("NO_MEM") or MEMORY_DB.is_in_doubt("MEMORY_DB")


def marker_path(switch: Variable) -> str:
    return home_path(switch.name.removeprefix("HEIMDALL_").lower().replace("_", "-"))


def has_marker(switch: Variable) -> bool:
    return os.path.lexists(marker_path(switch))


def ends_strays_unasked() -> bool:
    """The setting, where it is given, has the last word; else the file that `install` leaves."""
    if AUTO_STRAYS.is_in_doubt():
        return False
    return AUTO_STRAYS.get() if AUTO_STRAYS.is_set() else has_marker(AUTO_STRAYS)


def brake_mode() -> str:
    """Empty when it is off. A bad value or a broken file may have been meant to turn it off, so then it only warns."""
    if opted_out(NO_BRAKE):
        return ""
    return WARN if BRAKE.is_in_doubt() or NO_BRAKE.is_in_doubt("NO_BRAKE") else BRAKE.get()


def temp_folder() -> str:
    try:
        return checked_path(TMPDIR.given())
    except ValueError:
        return "/tmp"


def default_temp_roots() -> list[str]:
    return list(dict.fromkeys(("/tmp", temp_folder())))


def temp_roots() -> list[str]:
    """Where gc looks for temp files. A list that is empty or in doubt means nowhere: the default would be wider."""
    if TMP_ROOTS.is_in_doubt():
        return []
    return TMP_ROOTS.get() if TMP_ROOTS.is_set() else default_temp_roots()
