"""Which agent sessions are live, which process hosts each, and which folders they use. The hook keeps the record."""

from __future__ import annotations

import os
import time

from heimdall import settings
from heimdall.base.errors import describe
from heimdall.base.files import write_atomically
from heimdall.base.locks import FolderLock
from heimdall.base.project import checkout_root
from heimdall.base.record import Record
from heimdall.known.commands import Command, started_command
from heimdall.logs.debug import debug
from heimdall.system.mounts import answers
from heimdall.system.processes.source import lineage, platform_source, running
from heimdall.system.processes.space import boot_and_namespace, session_space
from heimdall.system.processes.table import ProcessTable, may_be_running
from heimdall.system.session_marks import leave_marks, read_marks, remove_marks
from heimdall.system.session_records import ENDING, LiveSession, encode, read_record, record_path, records_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.system.processes.record import Process

# A session whose host cannot be checked counts as live for this long after its last event.
UNCHECKED_SECONDS = 14 * 86400
_MOST_FOLDERS = 64


class LiveSessions(Record):
    sessions: list[LiveSession]  # with those whose host cannot be checked
    doubt: str | None = None  # why there may be others


def read_live_sessions() -> LiveSessions:
    """For a caller that can see the process table. Within a sandbox, hosts outside it count as live."""
    folder = records_folder()
    if not answers(folder):
        return LiveSessions([], f"{folder} is on a mount that does not answer")
    sessions, doubt = [entry for entry, age_seconds in read_marks().values() if _may_live(entry, age_seconds)], None
    try:
        paths = _record_paths()
    except OSError as error:
        return LiveSessions([], f"{folder} cannot be read ({describe(error)})")
    for path in paths:
        try:
            sessions += _living(path)
        except FileNotFoundError:
            continue
        except (OSError, ValueError):
            doubt = doubt if _is_forgotten(path) else f"the session record {path} cannot be read"
    return LiveSessions(sessions, doubt)


def hosts_of(host: str, session: str) -> list[Process]:
    """The processes that run this session now, in our pid namespace."""
    try:
        entries, _ = read_record(record_path(host, session))
    except (OSError, ValueError):
        return []
    found = (running(entry.pid, entry.start) for entry in entries if entry.space == session_space())
    return [process for process in found if process]


def note_use(host: str, session: str, folder: str, subagent: str) -> None:
    """Call it from the hook, as the next two. Raises OSError when it cannot be stored."""

    def add(entry: LiveSession) -> LiveSession:
        folders = entry.folders
        if len(folders) >= _MOST_FOLDERS:
            # A folder's checkout lies in the same worktree as it does.
            folders = [root for used in folders if (root := checkout_root(used))]
        return entry._replace(folders=_with(folders, folder), subagents=_with(entry.subagents, subagent))

    own = _own_entry(host, session)
    if not own.pid and has_lost_its_listener():
        debug("hook.live", session=session, decision="not recorded", reason="its host has died")
        return
    try:
        _change(own, add)
    except OSError:
        leave_marks(own, folder, subagent)
        raise


def note_subagent_stop(host: str, session: str, subagent: str) -> None:
    own = _own_entry(host, session)
    if subagent:
        remove_marks(own, subagent)
    if own.pid or not has_lost_its_listener():
        _change(own, lambda entry: entry._replace(subagents=[s for s in entry.subagents if s != subagent]))


def note_end(host: str, session: str) -> None:
    remove_marks(own := _own_entry(host, session))
    if os.path.lexists(record_path(host, session)):
        _change(own, lambda entry: None)


def forget_the_dead() -> None:
    """Remove the records that hosts left behind by dying, or by sending no event at their end."""
    with _lock():
        for path in _record_paths():
            try:
                is_over = not _living(path)
            except (OSError, ValueError):
                is_over = _is_forgotten(path) and os.path.isfile(path)
            if is_over:
                os.unlink(path)
        for path, mark in read_marks().items():
            if not _may_live(*mark):
                os.unlink(path)


def find_host_process() -> Process | None:
    """The process that started this hook. None if it cannot be told, or has died."""
    source, parent = platform_source(), os.getppid()
    ancestors = lineage(parent, source.read)
    table = ProcessTable(ancestors, source, os.getpid())
    if agent := table.nearest_agent(parent):
        return agent
    # What adopts the hook of a dead host would pass for an unknown host, and keep the session live for ever.
    lasting = (ancestor for ancestor in ancestors if not _is_go_between(table.command(ancestor)))
    return None if has_lost_its_listener() else next(lasting, None)


def has_lost_its_listener() -> bool:
    """Whether nobody can read this hook's answer. A dying host closes its end before its children are adopted."""
    import select

    poll = select.poll()
    poll.register(1, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))


def _is_go_between(command: Command) -> bool:
    """Hosts start a hook through these. They end with the hook, so they are never the host."""
    return command.interpreter == "sh" or started_command(command.program, command.argv[1:]) is not None


def _record_paths() -> list[str]:
    folder = records_folder()
    try:
        return [f"{folder}/{name}" for name in sorted(os.listdir(folder)) if name.endswith(ENDING)]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _living(path: str) -> list[LiveSession]:
    entries, age_seconds = read_record(path)
    return [entry for entry in entries if _may_live(entry, age_seconds)]


def _may_live(entry: LiveSession, age_seconds: float) -> bool:
    space, is_this_machine = session_space(), entry.machine == os.uname().nodename
    if entry.pid and entry.space == space and may_be_running(entry.pid, entry.start):
        return True
    # A Mac has no boot id, so there only the name says that the pid was one of this machine's.
    if entry.pid and entry.space == space and (space or is_this_machine):
        return False
    boots = {boot_and_namespace(entry.space)[0], boot_and_namespace(space)[0]}
    has_rebooted = is_this_machine and len(boots - {""}) == 2
    return not has_rebooted and age_seconds < UNCHECKED_SECONDS


def _is_forgotten(path: str) -> bool:
    try:
        return time.time() - os.lstat(path).st_mtime >= UNCHECKED_SECONDS
    except OSError:
        return False


def _with(known: list[str], new: str) -> list[str]:
    return [name for name in dict.fromkeys((*known, new)) if name]


def _own_entry(host: str, session: str) -> LiveSession:
    process = find_host_process()
    pid, start = (process.pid, process.start) if process else (0, 0)
    return LiveSession(host, session, os.uname().nodename, session_space(), pid, start, [], [])


def _change(own: LiveSession, change: Callable[[LiveSession], LiveSession | None]) -> None:
    """Change the entry of the host process that started this hook, and leave those of other live ones."""
    path = record_path(own.host, own.session)
    with _lock():
        try:
            entries, age_seconds = read_record(path)
        except (FileNotFoundError, ValueError):
            entries, age_seconds = [], 0
        kept = []
        for entry in entries:
            if (entry.space, entry.pid, entry.start) == (own.space, own.pid, own.start):
                own = entry
            elif _may_live(entry, age_seconds):
                kept.append(entry)
        if changed := change(own):
            kept.append(changed)
        if kept:
            write_atomically(path, encode(kept))
        elif os.path.lexists(path):
            os.unlink(path)
    decision = "recorded" if changed else "ended"
    debug("hook.live", session=own.session, decision=decision, reason=f"its host is pid {own.pid or 'unknown'}")


def _lock() -> FolderLock:
    """Among writers: a record is replaced in one step. Without locks, a lost use is recorded at its next event."""
    settings.make_private_folder(records_folder())
    return FolderLock(records_folder(), follows_link=False)
