"""Whether a sub-agent may be launched: by the zone's cap, and by the room beside those just launched."""

import os

from heimdall import settings
from heimdall.base.text import plural
from heimdall.base.units import format_size
from heimdall.gate.queue.admission import admit_subagent, new_ticket
from heimdall.gate.verdict import GREEN, RED, current_verdict, headline, one_line
from heimdall.hosts.formats.answers import Denial, Said
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import wrap_status
from heimdall.hosts.hook.gate import subagents
from heimdall.hosts.hook.gate.wording import DENIED, gate_command
from heimdall.hosts.hook.session_state import SessionState, tell_user


def judge_subagent(event: Event) -> str | None:
    verdict = current_verdict()
    # Counted in every zone: those launched while RAM was green still run when it turns red.
    cap = verdict.parallel_cap if verdict.zone == RED else None
    call = event.call or os.urandom(6).hex()
    is_admitted, at_work = subagents.admit(event, call, cap)
    limit = f"The parallel cap is {cap}"
    if is_admitted:
        size_bytes = settings.GATE_AGENT_SIZE.get()
        ticket = new_ticket(size_bytes, "a sub-agent", event.folder)
        ticket = ticket._replace(session=event.session_name, attempt=call)
        fits, room = admit_subagent(ticket, is_first=not at_work)
        room_text = format_size(room and room.size_bytes)
        limit = f"There is room for {room_text} where a sub-agent needs {format_size(size_bytes)}"
        if fits:
            return None if verdict.zone == GREEN or verdict.pct is None else _tell(event, one_line(verdict))
        if not at_work:
            # Denied its only sub-agent, a session would do the same work itself.
            return _tell(event, f"{headline(verdict)}. {limit}: launch no more until this one has finished.", limit)
        subagents.withdraw(event, call)
    return Denial(
        f"{DENIED}. {headline(verdict)}. {limit}, and this session has "
        f"{plural(at_work, 'sub-agent')} at work. Wait for one to finish, or do the work yourself. "
        f"To see the zone and what holds the RAM, run:\n{gate_command(event)} --no-record"
    )


def _tell(event: Event, state_of_ram: str, for_user: str = "") -> str:
    said = Said("" if event.host.hooks.drops_pre_tool_context else wrap_status(f"RAM is {state_of_ram}"))
    if not said:
        with SessionState(event.host.name, event.session) as state:
            state.notice = wrap_status(f"At the last sub-agent, RAM was {state_of_ram}")
    return tell_user(event, said, f"Heimdall: RAM is short. {for_user}.") if for_user else said
