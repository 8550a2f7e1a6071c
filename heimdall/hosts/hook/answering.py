"""From what an event's handlers say to one answer."""

from __future__ import annotations

from heimdall.hosts.formats import answers
from heimdall.hosts.hook import trails
from heimdall.hosts.hook.deadline import Parts
from heimdall.known.hosts import PRE_TOOL
from heimdall.settings import NO_MEMORY, opted_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.hosts.formats.events import Event

    # A handler's part, its usual reason for speaking, and what it says.
    Saying = tuple[str, str, str]

MAX_CONTEXT_CHARS = 3999
_RECORD_SECONDS = 0.2


def compose(event: Event, said: list[Saying]) -> dict[str, object] | None:
    message = "\n".join(text.for_user for *_, text in said if isinstance(text, answers.Said) and text.for_user)
    shown: dict[str, object] = {"systemMessage": message} if message else {}
    said = [saying for saying in said if len(saying[-1])]
    denials = [saying for saying in said if isinstance(saying[-1], answers.Denial)][:1]
    news = [saying for saying in said if isinstance(saying[-1], answers.News)]
    if not (chosen := denials + news if denials else _within_the_limit(said)):
        return shown or None
    recording = Parts(_RECORD_SECONDS)
    recording.start("why", _record, event, chosen)
    recording.finish()
    text = "\n".join(text[:] for *_, text in chosen)
    if denials:
        return answers.deny(event.name, text) | shown
    is_at_the_top = event.host.hooks.wants_context_at_the_top and event.kind != PRE_TOOL
    return (answers.bare_context(text) if is_at_the_top else answers.context(event.name, text)) | shown


def _within_the_limit(said: list[Saying]) -> list[Saying]:
    """Whole blocks only: one that was cut would lose its closing marker."""
    chosen, room = [], MAX_CONTEXT_CHARS + 1
    for saying in said:
        if len(saying[-1]) < room:
            chosen.append(saying)
            room -= len(saying[-1]) + 1
    return chosen


def _record(event: Event, chosen: list[Saying]) -> None:
    for part, why, text in () if opted_out(NO_MEMORY) else chosen:
        reason = (text.reason if isinstance(text, answers.Said) else "") or why
        trails.add(trails.TOLD, event, event=event.name, part=part, reason=reason, text=text[:])
