"""After each shell command. One that worked is noted only while a failure may still be looking for its fix."""

from __future__ import annotations

from heimdall.hosts.formats.outcomes import outcome_of
from heimdall.hosts.hook.lessons.noting import note_call, recent_failures
from heimdall.logs.debug import debug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.hosts.formats.events import Event
    from heimdall.hosts.hook.trails import Entry

_END_CHARS = 2000
_ERROR_LABELS = ("Error: ", "error: ", "fatal: ", "npm error ", "npm ERR! ", ": command not found")


def after_shell(event: Event) -> str | None:
    code, output = outcome_of(event)
    debug("hook.outcome", exit_code=code)
    if code is None or event.shell_command.rstrip().endswith(" &"):
        return None
    failures = recent_failures(event)
    if code or _fails_behind_a_pipe(event, output[-_END_CHARS:], failures):
        from heimdall.hosts.hook.lessons.failing import after_failure

        return after_failure(event, output)
    if failures:
        note_call(event)
    return None


def _fails_behind_a_pipe(event: Event, end: str, failures: list[Entry]) -> bool:
    """`npm ci 2>&1 | tail` has the exit code of `tail`, and `|| true` or `; echo` hides one too."""
    signs = (*_ERROR_LABELS, *(failure["cause"] for failure in failures))
    return any(mark in event.shell_command for mark in "|;\n") and any(sign in end for sign in signs)
