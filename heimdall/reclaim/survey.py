"""What every deleting rule consults: the clock, who holds what, and the names that are never taken."""

from __future__ import annotations

import os
import stat
import time

from heimdall.reclaim.protection import Protection
from heimdall.system.processes.holders import Holders
from heimdall.system.processes.table import ProcessTable, scan_processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.health.session_use import SessionUse

NEVER_NAMES = frozenset(
    {"team.json", "team.shared.json", "sigil-choice", ".run-count", "identity", "persona.json", "cp-endpoint.json"}
    | {"remote.json", "status.json", ".srcver"}
)
NEVER_FOLDERS = frozenset({"pki", "signing", "ledger", "gh-app"})
NO_PROCESS_TABLE = "the process table cannot be seen, so it may be in use"


class Survey:
    def __init__(self, table: ProcessTable | None = None, is_final: bool = False) -> None:
        """The final look, just before an action, spares no cost."""
        self.is_final = is_final
        self.table = table or scan_processes()
        self.protect = Protection()
        self.now = time.time()
        self.uid = os.geteuid()
        self.sees_all = self.table.is_visible
        self._holders: Holders | None = None
        self._session_use: SessionUse | None = None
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
        return self.protect.objection(path) if self.sees_all else NO_PROCESS_TABLE

    def use_of(self, path: str, whole_tree: bool = False) -> str | None:
        """Why this counts as in use."""
        if not self.sees_all:
            return NO_PROCESS_TABLE
        holders = self._holders or self.holders
        holder = holders.of_tree(path) if whole_tree else holders.of_file(path)
        if holder:
            return f"it is in use by pid {holder.pid} ({holder.name})"
        return f"what pid {holders.unread[0]} holds cannot be read, so it may be in use" if holders.unread else None

    def session_in(self, worktree: str, git_dir: str) -> str | None:
        """Why a worktree counts as a live session's, wherever that session's processes are."""
        if self._session_use is None:
            from heimdall.health.session_use import SessionUse

            self._session_use = SessionUse()
        return self._session_use.of_worktree(worktree, git_dir)
