"""The one matcher that counting, filtering and killing share: is this command one of Heimdall's own helpers?"""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.logs.debug import debug, enabled
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.known.commands import Command
    from heimdall.system.processes.record import Process
    from heimdall.system.processes.table import ProcessTable

LEAKING_PROGRAMS = frozenset({"mock_cp.py", "presence-doctor"})
SPAWNER = "heimdall-presence"
SPAWNER_VERBS = frozenset({"keeper-loop", "roster", "beat"})
SUITE_COMMANDS = frozenset(
    {f"heimdall-{name}" for name in ("cleanup", "sysmon", "gc", "gate", "memory", "guard", "hook", "setup")}
    | {"memory_agent.py", "memory_guard.py", ".make_venv.py"}
)
# A folder called heimdall inside one of these is a user or a virtual environment of that name.
_HOLDS_HOMES = ("/home", "/Users", "/var/home", "/usr/home", "/export/home")
_HOLDS_ENVIRONMENTS = frozenset({"envs", "venv", "venvs", "virtualenvs", "versions", "pyenv"})


class Match(Record):
    process: Process
    reason: str


class Places(Record):
    home: str
    heimdall_home: str
    exists: Callable[[str], bool]
    resolve: Callable[[str], str] = str
    goes_by_name: bool = False  # any `.heimdall` and `heimdall/bin` counts. For rows that may be another machine's


def current_places() -> Places:
    return Places(
        settings.user_home(),
        settings.HOME.get(),
        lambda path: answers(path) and os.path.lexists(path),
        lambda path: os.path.realpath(path) if answers(path) else path,
    )


def own_signature(command: Command, places: Places, cwd: str | None = None) -> str | None:
    """Why this is Heimdall's own, or None. A name that merely appears among the arguments is no signature."""
    if not command.is_sure:
        return None
    if command.runs in LEAKING_PROGRAMS and (command.script is None or command.interpreter in ("python3", "sh")):
        return f"runs {command.runs}"
    if not (script := _python_script(command)):
        return None
    path = f"{cwd.rstrip('/')}/{script}" if cwd and script[0] != "/" else script
    folder = _own_folder(os.path.normpath(path), command.argv[0], places)
    if not folder or _is_suite_command(script):
        return None
    # The process may have changed folder since it started, and an argument need not be a path at all.
    return f"runs a Python script under {folder}" if path == script or places.exists(path) else None


def _python_script(command: Command) -> str | None:
    """After `python3 -`, the first argument stands for the script."""
    script = command.arguments[0] if command.script == "-" and command.arguments else command.script
    return script if script and script[0] != "-" and command.interpreter == "python3" else None


def _is_suite_command(script: str) -> bool:
    return script.rpartition("/")[2] in SUITE_COMMANDS


def _own_folder(script: str, interpreter: str, places: Places) -> str | None:
    if "heimdall" not in script and not script.startswith(places.heimdall_home):
        return None
    if not is_within(places.home, places.heimdall_home) and is_within(os.path.dirname(script), places.heimdall_home):
        return places.heimdall_home
    folders = script.split("/")[:-1]
    for depth, name in enumerate(folders, 1):
        path = "/".join(folders[:depth])
        if name == ".heimdall" and _is_ours(path, places):
            return path
        is_bin = name == "heimdall" and folders[depth : depth + 1] == ["bin"]
        if is_bin and not _is_namesake(path, interpreter, places) and _is_ours(f"{path}/bin", places):
            return f"{path}/bin"
    return None


def _is_ours(folder: str, places: Places) -> bool:
    """A name proves nothing: anyone may call a project heimdall, or give one a `.heimdall` folder."""
    if places.goes_by_name or folder == f"{places.home}/.heimdall":
        return True
    if not folder.startswith("/"):
        return False
    if folder.endswith("/bin"):
        return places.exists(f"{folder}/{SPAWNER}")
    return places.resolve(folder) == places.resolve(f"{places.home}/.heimdall")


def _is_namesake(folder: str, interpreter: str, places: Places) -> bool:
    parent = os.path.dirname(folder)
    if folder == places.home or parent in _HOLDS_HOMES or os.path.basename(parent).lstrip(".") in _HOLDS_ENVIRONMENTS:
        return True
    if os.path.dirname(interpreter) == f"{folder}/bin":
        return True
    markers = ("pyvenv.cfg", "conda-meta", "bin/activate", ".profile", ".bashrc")
    return folder.startswith("/") and any(places.exists(f"{folder}/{marker}") for marker in markers)


def is_bare_python(command: Command) -> bool:
    """Exactly `python3 -`: nothing says whose it is."""
    return command.interpreter == "python3" and command.argv[1:] == ("-",)


def is_spawner(command: Command) -> bool:
    return command.is_sure and command.runs == SPAWNER and not SPAWNER_VERBS.isdisjoint(command.arguments[:1])


def match_own_orphans(table: ProcessTable, orphans: list[Process], places: Places) -> list[Match]:
    matches, explains = [], enabled()
    for process in orphans:
        command = table.command(process)
        script = _python_script(command)
        cwd = table.source.cwd(process.pid) if script and script[0] != "/" else None
        if reason := own_signature(command, places, cwd):
            matches.append(Match._make((process, f"it is orphaned and {reason}")))
        elif explains:
            reason = "it runs nothing of Heimdall's" if command.is_sure else "an unknown option hides what it runs"
            debug("health.orphan", pid=process.pid, program=command.runs, decision="not ours", reason=reason)
    return matches
