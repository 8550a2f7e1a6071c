"""What every deleting rule consults: the clock, who holds what, and the names that are never taken."""

import os
import stat
import time

from heimdall.health.protect import read_protect_list
from heimdall.known.hosts import ALL_HOSTS
from heimdall.system.processes.holders import Holders
from heimdall.system.processes.table import ProcessTable, scan_processes

NEVER_NAMES = frozenset(
    {"team.json", "team.shared.json", "sigil-choice", ".run-count", "identity", "persona.json", "cp-endpoint.json"}
    | {"remote.json", "status.json", ".srcver"}
)
NEVER_FOLDERS = frozenset({"pki", "signing", "ledger", "gh-app"})
NO_PROCESS_TABLE = "the process table cannot be seen, so it may be in use"
_SANDBOX_INITS = ("bwrap", "firejail", "nsjail", *(name for host in ALL_HOSTS for name in host.signature.sandbox_inits))


def _is_in_agents_sandbox(table: ProcessTable) -> bool:
    """Such a sandbox shares the user's files but hides the user's processes, which would all look dead."""
    init = table.by_pid.get(1)
    if init is None or not init.name.startswith(_SANDBOX_INITS):
        return False
    from heimdall.health.strays.evidence import ALLOWED_KEYS

    return bool(table.source.environment(table.caller, ALLOWED_KEYS))


class Survey:
    def __init__(self, table: ProcessTable | None = None, is_final: bool = False) -> None:
        """The final look, just before an action, spares no cost."""
        self.is_final = is_final
        self.table = table or scan_processes()
        self.protect = read_protect_list()
        self.now = time.time()
        self.uid = os.geteuid()
        self.sees_all = self.table.is_visible and not _is_in_agents_sandbox(self.table)
        self._holders: Holders | None = None
        self.live_sessions: set[str] | None = None  # read from the pidfiles when first needed

    @property
    def holders(self) -> Holders:
        if self._holders is None:
            self._holders = Holders(self.table, with_mappings=self.is_final)
        return self._holders

    def objection(self, path: str, info: os.stat_result) -> str | None:
        """Why this file may not be changed at all."""
        if not stat.S_ISREG(info.st_mode):
            return "it is a symlink" if stat.S_ISLNK(info.st_mode) else "it is not a regular file"
        if info.st_uid != self.uid:
            return "it is another user's"
        name = path.rpartition("/")[2].lower()
        if name in NEVER_NAMES or name.endswith(".seed"):
            return "files of this name hold identity or state"
        return self.protect.objection(path)

    def use_of(self, path: str, whole_tree: bool = False) -> str | None:
        """Why this counts as in use."""
        if not self.sees_all:
            return NO_PROCESS_TABLE
        holders = self._holders or self.holders
        holder = holders.of_tree(path) if whole_tree else holders.of_file(path)
        return f"it is in use by pid {holder.pid} ({holder.name})" if holder else None
