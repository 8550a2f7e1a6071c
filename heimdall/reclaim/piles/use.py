"""Who uses a pile, by more than open files: most programs close what they have read, and come back for more."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.health.strays.evidence import SESSION_KEYS
from heimdall.health.strays.session_owners import read_owners
from heimdall.known.hosts import SESSION_WORDS
from heimdall.reclaim.survey import Survey
from heimdall.system.host_lists import read_listed_sessions
from heimdall.system.live_sessions import read_live_sessions
from heimdall.system.mounts import answers
from heimdall.system.processes.holders import real_path_for
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import may_be_running

# Where a process looks for programs and modules. These survive where it has overwritten its command line.
_SEARCH_PATHS = ("PATH", "NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "CLASSPATH")
_LEAST_EMBEDDED_ID = 8
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Use(Record):
    process: Process | None  # None for a session whose host cannot be seen from here


class Users:
    def __init__(self, survey: Survey) -> None:
        self._table = table = survey.table
        self._holders = survey.holders
        self._hosts = {process: agent for process in table if (agent := table.agent(process))}
        self._named: dict[str, Process] = {}
        self._sessions: dict[str, Use] = {}
        self._folders: dict[str, Use] = {}
        self._accounted: set[int] = set()  # the hosts whose sessions are known
        self._read_records()
        self._read_processes()
        self._marks = {one: use for one, use in self._sessions.items() if len(one) >= _LEAST_EMBEDDED_ID}
        # Gemini CLI ends a transcript's name with the start of the id.
        self._marks |= {f"-{one[:8]}.": use for one, use in self._sessions.items() if _UUID.match(one)}
        self._by_folder: dict[str, dict[str, Process]] = {}
        for path, process in (*self._named.items(), *self._holders.paths()):
            folder, _, name = path.rpartition("/")
            self._by_folder.setdefault(folder, {})[name] = process

    def of_tree(self, path: str) -> Use | None:
        """A process that holds something there or was told of something there, or a live session that owns it."""
        named = (process for known, process in self._named.items() if is_within(known, path))
        if process := self._holders.of_tree(path) or next(named, None):
            return Use(process)
        working = (use for folder, use in self._folders.items() if is_within(folder, path))
        return next(filter(None, map(self._of_name, path.split("/"))), None) or next(working, None)

    def working_in(self, folder: str) -> Use | None:
        return next((use for path, use in self._working_folders.items() if is_within(path, folder)), None)

    def of_folder(self, folder: str, top: str) -> tuple[str, Use] | None:
        """The folder of a live session, below `top`, that this one is or lies in."""
        reached = top
        for name in folder[len(top) + 1 :].split("/") if self._sessions else ():
            reached = f"{reached}/{name}"
            if use := self._of_name(name):
                return reached, use
        return None

    def of_names(self, names: list[str]) -> dict[str, Use]:
        """Those that hold a live session's id."""
        text = "/".join(names) if self._sessions else ""
        is_worth_it = any(mark in text for mark in self._sessions.keys() | self._marks.keys())
        return {name: use for name in names if (use := self._of_name(name))} if is_worth_it else {}

    def are_sessions(self, names: list[str]) -> bool:
        """Whether any is named after one, live or not."""
        return any(map(_UUID.match, names)) or bool(self.of_names(names))

    def of_files(self, folder: str, names: list[str]) -> dict[str, Use]:
        held = self._by_folder.get(folder)
        return self.of_names(names) | ({name: Use(held[name]) for name in held.keys() & names} if held else {})

    def of_host(self, name: str, only_unaccounted: bool) -> Use | None:
        running = (process for process, host in self._hosts.items() if host == name)
        return next((Use(p) for p in running if not (only_unaccounted and p.pid in self._accounted)), None)

    @cached_property
    def _working_folders(self) -> dict[str, Use]:
        table = self._table
        return self._folders | {cwd: Use(process) for process in table if (cwd := table.source.cwd(process.pid))}

    def _of_name(self, name: str) -> Use | None:
        embedded = (use for mark, use in self._marks.items() if mark in name)
        return self._sessions.get(name.partition(".")[0]) or next(embedded, None)

    def _read_records(self) -> None:
        for live in read_live_sessions().sessions:
            process = self._table.find(live.pid, live.start)
            self._note(live.session, process)
            self._folders |= dict.fromkeys(live.folders, Use(process))
            if process:
                self._hosts.setdefault(process, live.host)
        known = [(entry.session, entry.pid, entry.start) for entry in read_listed_sessions() or ()]
        owners = read_owners() if answers(settings.HOME.get()) else {}
        known += [(session, owner.pid, owner.start) for session in owners for owner in owners[session]]
        for session, pid, start in known:
            if may_be_running(pid, start):
                self._note(session, self._table.find(pid, start))

    def _read_processes(self) -> None:
        table, real = self._table, dict[str, str | None]()
        # A shell that was given `--pile PATH` to run does not use that path.
        askers = {p.pid for p in table.lineage(table.caller) if "--pile" in " ".join(table.command(p).argv)}
        for process in (process for process in table if process.pid != table.caller):
            variables = table.source.environment(process.pid, (*_SEARCH_PATHS, *SESSION_KEYS)) or {}
            argv = () if process.pid in askers else table.command(process).argv
            for word in _paths_among([*argv, *(variables.get(key, "") for key in _SEARCH_PATHS)]):
                if word not in real or not word.startswith("/"):
                    real[word] = real_path_for(table, process, word)
                if path := real[word]:
                    self._named.setdefault(path, process)
            sessions = [variables[key] for key in SESSION_KEYS if variables.get(key)]
            above = table.lineage(process.ppid) if sessions else []
            if host := next((ancestor for ancestor in above if ancestor in self._hosts), None):
                for session in sessions:
                    self._note(session, host)
            for session in _sessions_among(argv) if process in self._hosts else ():
                self._note(session, process)

    def _note(self, session: str, host: Process | None) -> None:
        if session and (host or session not in self._sessions):
            self._sessions[session] = Use(host)
        if host:
            self._accounted.update((host.pid, host.ppid))  # A launcher starts the real agent as its child.


def _sessions_among(argv: tuple[str, ...]) -> Iterator[str]:
    words = [part for word in argv for part in word.split("=", 1)]
    values = (value for option, value in pairwise(words) if option in SESSION_WORDS)
    return (value for value in values if len(value) >= _LEAST_EMBEDDED_ID and value[0] != "-" and " " not in value)


def _paths_among(words: list[str]) -> set[str]:
    """Whole words, the parts of a title, options' values, and the members of a list."""
    parts = {*words, *(part for word in words for part in word.split())}
    parts |= {part.partition("=")[2] for part in parts}
    parts |= {member for part in parts for member in part.split(os.pathsep)}
    return {part for part in parts if "/" in part and len(part) < 4096}
