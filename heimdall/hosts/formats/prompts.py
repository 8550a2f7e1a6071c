"""What the user typed, as against what a host made, and whether it asks about RAM."""

from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import without_added_context

_NOTIFICATIONS = ("<task-notification", "<subagent_notification", "<teammate-message")
_HOST_MADE = (
    *_NOTIFICATIONS,
    "<system-reminder",
    "<session_context",
    "<local-command-",
    "<command-name",
    "<command-message",
    "[Request interrupted",
)
_CUES = (
    " memory check ",
    " safe to scale ",
    " ram pressure ",
    " swarm ",
    " swarms ",
    " meta memory guardian ",
    " agents in parallel ",
    " subagents in parallel ",
)
_PLURAL_AGENTS = (b"agents", b"subagents")
_BEFORE_AGENTS = {b"spawn": 4, b"spawning": 4, b"parallel": 2}  # how many words back each may stand
_SPACE_FOR_PUNCTUATION = bytes(code if chr(code).isalnum() else 32 for code in range(128)).lower().ljust(256)
_CUE_CHARS = 20_000


def typed_prompt(event: Event) -> str:
    """Empty for a prompt that the host or a parent agent made."""
    if event.subagent:
        return ""
    text = without_added_context(event.text("submitted_prompt") or event.text("prompt"))
    text = unquoted(text) if event.host.hooks.quotes_prompts else text
    return "" if is_host_made(text) else text


def unquoted(prompt: str) -> str:
    text = prompt.strip()
    is_quoted = " " in text and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', "")
    return text[1:-1].replace('\\"', '"') if is_quoted else text


def is_host_made(text: str) -> bool:
    return not text or text.isspace() or text[:200].lstrip().startswith(_HOST_MADE)


def is_notification(event: Event) -> bool:
    """Whether background work is reporting back to the main agent."""
    return not event.subagent and event.text("prompt")[:200].lstrip().startswith(_NOTIFICATIONS)


def may_be_stop_reason(event: Event) -> bool:
    return event.host.hooks.prompts_with_stop_reason and not event.text("submitted_prompt")


def asks_about_ram(prompt: str) -> bool:
    """In a long prompt the request comes before or after what was pasted."""
    if len(prompt) > 2 * _CUE_CHARS:
        prompt = f"{prompt[:_CUE_CHARS]} {prompt[-_CUE_CHARS:]}"
    words = prompt.encode("ascii", "replace").translate(_SPACE_FOR_PUNCTUATION).split()
    line = f" {b' '.join(words).decode()} "
    return any(cue in line for cue in _CUES) or any(
        lead in words[max(index - reach, 0) : index]
        for index, word in enumerate(words)
        if word in _PLURAL_AGENTS
        for lead, reach in _BEFORE_AGENTS.items()
    )
