"""Who uses a pile, by more than open files: most programs close what they have read, and come back for more."""

import os

from heimdall.base.files import is_within
from heimdall.reclaim.survey import Survey
from heimdall.system.live_sessions import read_live_sessions
from heimdall.system.processes.holders import real_path_for
from heimdall.system.processes.record import Process

# Where a process looks for programs and modules. These survive where it has overwritten its command line.
_SEARCH_PATHS = ("PATH", "NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "CLASSPATH")


class Users:
    def __init__(self, survey: Survey) -> None:
        table = survey.table
        self._holders = survey.holders
        self._hosts = {agent: process for process in table if (agent := table.agent(process))}
        for live in read_live_sessions().sessions:
            if (process := table.by_pid.get(live.pid)) and process.start == live.start:
                self._hosts.setdefault(live.host, process)
        self._named: dict[str, Process] = {}
        real: dict[str, str | None] = {}
        for process in (process for process in table if process.pid != table.caller):
            variables = table.source.environment(process.pid, _SEARCH_PATHS) or {}
            for word in _paths_among([*table.command(process).argv, *variables.values()]):
                if word not in real or not word.startswith("/"):
                    real[word] = real_path_for(table, process, word)
                if path := real[word]:
                    self._named.setdefault(path, process)

    def of_tree(self, folder: str) -> Process | None:
        """A process that holds something in the folder, or was told of something there."""
        named = (process for path, process in self._named.items() if is_within(path, folder))
        return self._holders.of_tree(folder) or next(named, None)

    def of_host(self, name: str) -> Process | None:
        return self._hosts.get(name)


def _paths_among(words: list[str]) -> set[str]:
    """Whole words, the parts of a title, options' values, and the members of a list."""
    parts = {*words, *(part for word in words for part in word.split())}
    parts |= {part.partition("=")[2] for part in parts}
    parts |= {member for part in parts for member in part.split(os.pathsep)}
    return {part for part in parts if "/" in part and len(part) < 4096}
