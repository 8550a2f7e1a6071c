"""The RAM gate's say on a session, a prompt and a tool call."""

from heimdall.base.text import plural, shell_quote
from heimdall.gate.heavy import gated_form
from heimdall.gate.verdict import GREEN, RED, YELLOW, Verdict, current_verdict, headline, one_line
from heimdall.hosts.formats.answers import Denial
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import wrap_status
from heimdall.hosts.hook.gate import subagents
from heimdall.hosts.hook.session_state import SessionState, take_notice
from heimdall.hosts.installation import commands_folder, on_path

MAX_QUOTED_COMMAND_CHARS = 8000


def unless_green(_: Event) -> str | None:
    verdict = current_verdict()
    return _status(verdict) if verdict.zone in (YELLOW, RED) else None


def verdict_now(event: Event) -> str:
    take_notice(event)  # This is newer.
    return _status(current_verdict())


def judge_subagent(event: Event) -> str | None:
    verdict = current_verdict()
    # Counted in every zone: those launched while RAM was green still run when it turns red.
    at_work = subagents.admit(event, verdict.parallel_cap if verdict.zone == RED else None)
    if at_work is None:
        return _tell_the_cap(event, verdict)
    return Denial(
        f"{_denied(verdict)} The parallel cap is {verdict.parallel_cap}, and this session has "
        f"{plural(at_work, 'sub-agent')} at work. Wait for one to finish, or do the work yourself. "
        f"To see the zone and what holds the RAM, run:\n{_gate(event)} --no-record"
    )


def judge_heavy_command(event: Event) -> str | None:
    verdict = current_verdict()
    if verdict.zone != RED:
        return _tell_the_cap(event, verdict)
    line = event.shell_command
    advice = f"{_denied(verdict)} A build, a test run or another agent could crash the machine now."
    if len(line) > MAX_QUOTED_COMMAND_CHARS:
        return Denial(f"{advice} Save this command as job.sh, then run:\n{_gate(event)} run -- sh job.sh")
    gated = gated_form(line, _gate(event), "bash" if on_path("bash") else "sh")
    return Denial(f"{advice} Run this instead; it waits until there is room:\n{gated}")


def _status(verdict: Verdict) -> str:
    return wrap_status(f"RAM is {one_line(verdict)}")


def _denied(verdict: Verdict) -> str:
    return f"Denied by Heimdall's RAM gate. {headline(verdict)}."


def _tell_the_cap(event: Event, verdict: Verdict) -> str | None:
    if verdict.zone == GREEN or verdict.pct is None:
        return None
    if not event.host.hooks.drops_pre_tool_context:
        return _status(verdict)
    with SessionState(event.host.name, event.session) as state:
        state.notice = wrap_status(f"At the last build or sub-agent, RAM was {one_line(verdict)}")
    return None


def _gate(event: Event) -> str:
    """The short name only where the agent's shell will find it."""
    if on_path("heimdall-gate") and not event.host.hooks.uses_login_shell:
        return "heimdall-gate"
    return f"{shell_quote(commands_folder())}/heimdall-gate"
