"""Whether a live agent session uses a worktree: by the hook's record, and by the hosts' own lists and markers."""

import os

from heimdall.base import fastjson
from heimdall.base.files import is_within, read_text_or_none
from heimdall.health.strays.session_owners import read_owners
from heimdall.known.hosts import ALL_HOSTS, is_worktree_of_subagent
from heimdall.logs.debug import debug
from heimdall.system.host_lists import read_listed_sessions
from heimdall.system.live_sessions import read_live_sessions
from heimdall.system.mounts import answers
from heimdall.system.processes.table import may_be_running
from heimdall.system.session_marks import digest


class SessionUse:
    def __init__(self) -> None:
        self._live = read_live_sessions()
        self._listed = [entry for entry in read_listed_sessions() or () if may_be_running(entry.pid, entry.start)]

    def of_worktree(self, path: str, git_dir: str) -> str | None:
        """Why it counts as in use."""
        reason = self._recorded_use(path) or self._listed_use(path) or self._marked_use(path, git_dir)
        if not reason and self._live.doubt:
            reason = f"a live session may use it: {self._live.doubt}"
        debug("reclaim.session", path=path, decision="in use" if reason else "free", reason=reason or "no live session")
        return reason

    def _recorded_use(self, path: str) -> str | None:
        for live in self._live.sessions:
            who = f"the live {live.host} session {live.session} (pid {live.pid or 'unknown'})"
            if digest(path) in live.folders or any(_lies_in(folder, path) for folder in live.folders):
                return f"it is in use by {who}"
            if any(is_worktree_of_subagent(os.path.basename(path), subagent) for subagent in live.subagents):
                return f"it is in use by a sub-agent of {who}"
        return None

    def _listed_use(self, path: str) -> str | None:
        for entry in self._listed:
            if (
                entry.folder.startswith("/")
                and answers(entry.folder)
                and _lies_in(os.path.realpath(entry.folder), path)
            ):
                return f"it is in use by the live session {entry.session} (pid {entry.pid})"
        return None

    def _marked_use(self, path: str, git_dir: str) -> str | None:
        for host in ALL_HOSTS:
            marker = host.folders.owner_marker
            text = marker and read_text_or_none(f"{git_dir if marker.is_in_git_folder else path}/{marker.name}")
            if marker and text and self._is_live(session := _named_session(text, marker.key)):
                return f"its {marker.name} names the live {host.name} session {session}"
        return None

    def _is_live(self, session: str) -> bool:
        if any(live.session == session for live in self._live.sessions):
            return True
        return any(may_be_running(owner.pid, owner.start) for owner in read_owners().get(session, ()))


def _lies_in(folder: str, worktree: str) -> bool:
    """On macOS a host may spell a folder in another case than git does."""
    return is_within(folder, worktree) or (is_within(folder.lower(), worktree.lower()) and _is_alias(folder, worktree))


def _is_alias(folder: str, worktree: str) -> bool:
    try:
        return os.path.samefile(folder[: len(worktree)], worktree)
    except OSError:
        return False


def _named_session(text: str, key: str) -> str:
    try:
        return str(fastjson.loads(text)[key]) if key else text.strip()
    except (ValueError, LookupError, TypeError):
        return ""
