"""The RAM gate's say on a session and a prompt."""

from heimdall.gate.verdict import RED, YELLOW, Verdict, current_verdict, one_line
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import wrap_status
from heimdall.hosts.hook.session_state import take_notice


def unless_green(_: Event) -> str | None:
    verdict = current_verdict()
    return _status(verdict) if verdict.zone in (YELLOW, RED) else None


def verdict_now(event: Event) -> str:
    take_notice(event)  # This is newer.
    return _status(current_verdict())


def _status(verdict: Verdict) -> str:
    return wrap_status(f"RAM is {one_line(verdict)}")
