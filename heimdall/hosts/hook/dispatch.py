"""From an event to its handlers, and from what they say to one answer."""

from __future__ import annotations

import os

from heimdall.base.loading import load
from heimdall.base.record import Record
from heimdall.hosts.formats.events import EVENT_KINDS, Event
from heimdall.hosts.hook.deadline import Parts
from heimdall.known import hosts as on
from heimdall.logs.debug import debug
from heimdall.settings import (
    FLIGHT_FOLDER,
    NO_CLEANUP,
    NO_GATE,
    NO_GUARD,
    NO_MEMORY,
    SPOOL_FOLDER,
    Switch,
    home_path,
    opted_out,
)
from heimdall.system.session_records import notices_box

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DEADLINE_SECONDS = 4.0
# With the timeouts that setup installs, hosts wait for this event for as little as two seconds.
SESSION_END_SECONDS = 1.7
_KINDS = dict.fromkeys(EVENT_KINDS.values())
ANY_EVENT = "any"


class Handler(Record):
    event: str | None  # None for one that Heimdall has no name for
    part: str  # its name in the failure log
    function: str  # text, so that its module loads only when it runs; it takes the event and returns what to say
    off: Switch | None = None
    tools: tuple[str, ...] = ()  # only for these kinds of tool
    only_if: Callable[[Event], object] | None = None  # spares most events the loading of the function
    may_fail: bool = False
    why: str = ""  # it speaks, unless what it says gives a reason of its own


def _asks_about_ram(event: Event) -> bool:
    from heimdall.hosts.formats.prompts import asks_about_ram, typed_prompt

    return asks_about_ram(typed_prompt(event))


def _has_notices(event: Event) -> bool:
    return os.access(notices_box(event.host.name, event.session), os.F_OK)


def _has_a_flight_record(_: Event) -> bool:
    return os.access(home_path(FLIGHT_FOLDER), os.F_OK)


def _has_a_spool_in_a_worktree(checkout: str) -> bool:
    """`project.linked_worktrees` without its import, for the top of a main checkout."""
    records = f"{checkout}/.git/worktrees"
    for name in os.listdir(records) if os.access(f"{records}/", os.R_OK) else ():
        try:
            with open(f"{records}/{name}/gitdir", "rb", buffering=0) as pointer:
                tree = os.fsdecode(pointer.read(4096)).rpartition("/")[0]
        except OSError:
            continue
        if tree and os.access(os.path.join(records, name, tree, SPOOL_FOLDER), os.F_OK):
            return True
    return False


def _is_near_a_spool(event: Event) -> bool:
    folder = event.text("cwd").replace("\0", "") or os.getcwd()
    if _has_a_spool_in_a_worktree(folder):
        return True
    while folder and not os.access(f"{folder}/{SPOOL_FOLDER}", os.F_OK):
        folder = folder.rpartition("/")[0]
    return bool(folder)


# An event's handlers start in this order, and what they say keeps it.
HANDLERS = (
    # First, so that a session which has a live record has an owner too, wherever this hook is killed.
    Handler(on.SESSION_START, "owner", "cleanup:note_owner"),
    # A record that cannot be written is reported at the session's start, and not again at every call.
    *(Handler(kind, "live", "live:note_event", may_fail=kind != on.SESSION_START) for kind in (*_KINDS, None)),
    Handler(ANY_EVENT, "brake", "brake:pass_on_notices", only_if=_has_notices, why="the brake acted"),
    Handler(ANY_EVENT, "spool", "memory.safekeeping:deliver_spooled", NO_MEMORY, only_if=_is_near_a_spool),
    *(
        Handler(kind, "spool", "memory.safekeeping:deliver_from_other_worktrees", NO_MEMORY)
        for kind in (on.SESSION_START, on.PROMPT, on.SUBAGENT_START, on.SUBAGENT_STOP, on.STOP, on.SESSION_END)
    ),
    # Before anything makes a new store.
    Handler(on.SESSION_START, "store", "memory.safekeeping:warnings", NO_MEMORY, why="the store is at risk"),
    # Before old sessions expire.
    Handler(on.SESSION_START, "memory", "memory.capture:log_unanswered", NO_MEMORY),
    Handler(on.SESSION_START, "memory", "memory.capture:log_abandoned", NO_MEMORY),
    Handler(on.SESSION_START, "session", "session_state:begin"),
    Handler(on.SESSION_START, "project", "cleanup:note_repository", may_fail=True),
    Handler(on.SESSION_START, "advice", "cleanup:advise", NO_CLEANUP, why="the machine needs attention"),
    Handler(on.SESSION_START, "gate", "gate.verdicts:unless_green", NO_GATE, why="RAM is short"),
    Handler(
        on.SESSION_START, "incident", "brake:mention_incidents", only_if=_has_a_flight_record, why="memory ran out"
    ),
    Handler(on.SESSION_START, "memory", "memory.capture:start_session", NO_MEMORY),
    Handler(on.SESSION_START, "notes", "memory.mirror:mirror_notes", NO_MEMORY),
    Handler(on.SESSION_START, "brief", "memory.opening:open_session", NO_MEMORY),
    # Last, so that they compete with none of the others for the processor.
    Handler(on.SESSION_START, "watcher", "gate.calls:start_watcher"),
    Handler(on.SESSION_START, "cleanup", "cleanup:collect", NO_CLEANUP),
    Handler(on.PROMPT, "gate", "gate.verdicts:verdict_now", NO_GATE, only_if=_asks_about_ram, why="it asks about RAM"),
    Handler(on.PROMPT, "gate", "session_state:take_notice", NO_GATE, why="RAM was short"),
    Handler(on.PROMPT, "memory", "memory.exchanges:remember_prompt", NO_MEMORY),
    Handler(on.PROMPT, "notes", "memory.mirror:mirror_notes", NO_MEMORY),
    Handler(on.PROMPT, "recall", "memory.recall:passages_for", NO_MEMORY),
    Handler(on.PRE_TOOL, "gate", "gate.calls:before_shell", tools=(on.SHELL,), why="RAM is short"),
    Handler(on.PRE_TOOL, "gate", "gate.launches:judge_subagent", NO_GATE, (on.AGENT,), why="RAM is short"),
    Handler(on.PRE_TOOL, "guard", "guard:judge_write", NO_GUARD, on.FILE_TOOLS, why="a memory note has a fault"),
    # The guard reports a payload that it cannot read.
    Handler(on.PRE_TOOL, "memory", "memory.edits:note_edit", NO_MEMORY, on.FILE_TOOLS, may_fail=True),
    Handler(on.POST_TOOL, "lesson", "lessons.calls:after_shell", NO_MEMORY, (on.SHELL,)),
    Handler(on.TOOL_FAILURE, "lesson", "lessons.calls:after_shell", NO_MEMORY, (on.SHELL,)),
    Handler(on.POST_TOOL, "gate", "gate.subagents:note_return", NO_GATE, (on.AGENT,)),
    Handler(on.SUBAGENT_START, "gate", "gate.subagents:note_start", NO_GATE),
    Handler(on.SUBAGENT_STOP, "gate", "gate.subagents:note_stop", NO_GATE),
    Handler(on.STOP, "gate", "gate.subagents:note_turn_end"),
    Handler(on.STOP, "gate", "session_state:take_message", NO_GATE),
    *(Handler(kind, "gate", "gate.calls:drop_unstarted", NO_GATE) for kind in (on.STOP, on.SESSION_END)),
    Handler(on.STOP, "memory", "memory.capture:log_exchange", NO_MEMORY),
    Handler(on.SESSION_END, "session", "session_state:end"),
    Handler(on.SESSION_END, "incident", "brake:note_end", only_if=_has_a_flight_record, may_fail=True),
    Handler(on.SESSION_END, "memory", "memory.capture:log_unanswered", NO_MEMORY),
    Handler(on.SESSION_END, "memory", "memory.capture:complete_in_the_background", NO_MEMORY),
    Handler(on.SESSION_END, "cleanup", "cleanup:collect", NO_CLEANUP),
    # The follow-up does this too, and reports it if it fails.
    Handler(on.SESSION_END, "memory", "memory.capture:complete_now", NO_MEMORY, may_fail=True),
)


def seconds_for(event: Event) -> float:
    return SESSION_END_SECONDS if event.kind == on.SESSION_END else DEADLINE_SECONDS


def handlers_for(event: Event) -> list[Handler]:
    kind, tool = event.kind, event.tool
    return [row for row in HANDLERS if row.event in (kind, ANY_EVENT) and (not row.tools or tool in row.tools)]


def run(handler: Handler, event: Event) -> str | None:
    """The opt-out is read here, under the deadline, because its marker file may be on a mount that hangs."""
    if handler.off and opted_out(handler.off):
        debug("hook.handler", handler=handler.function, decision="skipped", reason=f"{handler.off.name} or its marker")
        return None
    if handler.only_if and not handler.only_if(event):
        debug("hook.handler", handler=handler.function, decision="skipped", reason=f"not {handler.only_if.__name__}")
        return None
    said: str | None = load(f"{__package__}.{handler.function}")(event)
    debug("hook.handler", handler=handler.function, decision="ran", said=said)
    return said


def answer(event: Event, parts: Parts) -> dict[str, object] | None:
    handlers = handlers_for(event)
    for handler in handlers:
        parts.start(handler.part, run, handler, event, may_fail=handler.may_fail)
    if not (said := [(handler, text) for handler, text in zip(handlers, parts.finish(), strict=True) if text]):
        return None
    from heimdall.hosts.hook.answering import compose

    return compose(event, [(handler.part, handler.why, text) for handler, text in said])
