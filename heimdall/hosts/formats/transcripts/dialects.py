"""What a row means in each host's transcript."""

from __future__ import annotations

from heimdall.base.record import Record
from heimdall.hosts.formats.prompts import is_host_made, unquoted
from heimdall.hosts.formats.transcripts.rows import at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # The model call that a row is about, and its tokens. Hosts repeat rows; a call counts once.
    Usage = tuple[object, int]

_CLAUDE_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
# Parts that a host adds to a transcript's user rows. No prompt event has them by themselves.
_ADDED_PARTS = ("<environment_context", "<user_instructions", "<turn_aborted", "<ide_", "<bash-")


class Dialect(Record):
    """Each takes a row. A text is empty for a row of another kind."""

    starts_turn: Callable[[object], bool]
    prompt: Callable[[object], str]  # what the user typed, in mid-turn too
    reply: Callable[[object], str]  # the last one before the next prompt is the answer
    usage: Callable[[object], Usage]
    session: Callable[[object], str]
    is_subagents: Callable[[object], bool] = lambda _: False  # said of the whole transcript
    repeats_rows_by: str = ""  # a key: a later row with the same value takes the place of the earlier
    # Where a turn can hold several prompts: the id of a row's turn, if it has one, and whether it opens or closes one.
    turn: Callable[[object], object] = lambda _: None
    bounds_turn: Callable[[object], bool] = lambda _: False


def is_token_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 1 << 40


def _count(usage: object, *keys: str) -> int:
    return sum(filter(is_token_count, (at(usage, key) for key in keys)))


def _parts(content: object) -> list[object]:
    return content if isinstance(content, list) else [{"text": content}]


def _typed(content: object) -> str:
    """A person's words in a user row, and not a tool's result or the host's own text."""
    parts = _parts(content)
    if any(at(part, "type") == "tool_result" or at(part, "functionResponse") for part in parts):
        return ""
    texts = (text_at(part, "text") for part in parts)
    return "\n".join(text for text in texts if not is_host_made(text) and not text.lstrip().startswith(_ADDED_PARTS))


def _said(content: object) -> str:
    return "\n".join(text for part in _parts(content) if (text := text_at(part, "text")) and not at(part, "thought"))


def _is_claude(row: object, kind: str) -> bool:
    return at(row, "type") == kind and not any(at(row, flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))


def _starts_claude_turn(row: object) -> bool:
    content = at(row, "message", "content")
    # The host words a slash command itself, but it starts a turn all the same.
    is_command = isinstance(content, str) and content.startswith("<command-")
    return _is_claude(row, "user") and (is_command or bool(_typed(content)))


def _claude_prompt(row: object) -> str:
    if _is_claude(row, "attachment") and at(row, "attachment", "type") == "queued_command":
        return _typed(at(row, "attachment", "prompt"))
    content = at(row, "message", "content") if _is_claude(row, "user") else None
    if isinstance(content, str) and content.startswith("<command-"):
        name, words = (content.partition(f"<command-{tag}>")[2].partition("</")[0].strip() for tag in ("name", "args"))
        return words and f"{name} {words}"
    return _typed(content)


def _claude_reply(row: object) -> str:
    is_the_models = _is_claude(row, "assistant") and at(row, "message", "model") != "<synthetic>"
    return _said(at(row, "message", "content")) if is_the_models else ""


def _claude_usage(row: object) -> Usage:
    usage = at(row, "message", "usage") if at(row, "type") == "assistant" else None
    return at(row, "message", "id"), _count(usage, *_CLAUDE_COUNTS)


def _qwen_prompt(row: object) -> str:
    is_user = at(row, "type") == "user" and at(row, "provenance") in ("real_user", None)
    return _typed(at(row, "message", "parts")) if is_user else ""


def _qwen_usage(row: object) -> Usage:
    usage = at(row, "usageMetadata") if at(row, "type") == "assistant" else None
    total = _count(usage, "totalTokenCount")
    return at(row, "uuid"), total or _count(usage, "promptTokenCount", "candidatesTokenCount")


def _gemini_prompt(row: object) -> str:
    return _typed(at(row, "content")) if at(row, "type") == "user" else ""


def _gemini_usage(row: object) -> Usage:
    usage = at(row, "tokens") if at(row, "type") == "gemini" else None
    return at(row, "id"), _count(usage, "total") or _count(usage, "input", "output")


def _starts_codex_turn(row: object) -> bool:
    return bool(at(row, "payload", "item", "type") == "UserMessage" or at(row, "payload", "type") == "user_message")


def _codex_prompt(row: object) -> str:
    content = at(row, "payload", "item", "content") or at(row, "payload", "message")
    return _typed(content) if _starts_codex_turn(row) else ""


def _codex_reply(row: object) -> str:
    payload = at(row, "payload")
    if at(payload, "item", "type") == "AgentMessage":
        return _said(at(payload, "item", "content"))
    return text_at(payload, "message" if at(payload, "type") == "agent_message" else "last_agent_message")


def _codex_usage(row: object) -> Usage:
    """The running total tells one call from the next."""
    info = at(row, "payload", "info") if at(row, "payload", "type") == "token_count" else None
    return at(info, "total_token_usage"), _count(at(info, "last_token_usage"), "total_tokens")


def _copilot_text(row: object, kind: str) -> str:
    """A sub-agent's rows are in its parent's transcript."""
    is_own = at(row, "type") == kind and not (at(row, "agentId") or at(row, "data", "parentToolCallId"))
    return text_at(row, "data", "content") if is_own else ""


def _copilot_prompt(row: object) -> str:
    return "" if at(row, "data", "source") else _typed(_copilot_text(row, "user.message"))


def _copilot_usage(row: object) -> Usage:
    """Its input includes what was cached."""
    usage = at(row, "data", "usage") if at(row, "type") == "session.usage_record" else None
    return at(row, "id"), _count(usage, "inputTokens", "outputTokens")


def _opencode_text(row: object, role: str) -> str:
    parts = at(row, "parts") if at(row, "role") == role and at(row, "summary") is not True else []
    return _said([part for part in parts if at(part, "type") == "text" and not at(part, "synthetic")]).strip()


def _opencode_prompt(row: object) -> str:
    return unquoted(_opencode_text(row, "user"))


def _opencode_usage(row: object) -> Usage:
    tokens = at(row, "tokens")
    return None, _count(tokens, "input", "output") + _count(at(tokens, "cache"), "read", "write")


DIALECTS = {
    "copilot": Dialect(
        lambda row: at(row, "data", "delivery") != "steering" and bool(_copilot_prompt(row)),
        _copilot_prompt,
        lambda row: _copilot_text(row, "assistant.message"),
        _copilot_usage,
        lambda row: text_at(row, "data", "sessionId") if at(row, "type") == "session.start" else "",
    ),
    "opencode": Dialect(
        lambda row: bool(_opencode_prompt(row)),
        _opencode_prompt,
        lambda row: _opencode_text(row, "assistant"),
        _opencode_usage,
        lambda _: "",
    ),
    "claude": Dialect(
        _starts_claude_turn, _claude_prompt, _claude_reply, _claude_usage, lambda row: text_at(row, "sessionId")
    ),
    "qwen": Dialect(
        lambda row: at(row, "subtype") != "mid_turn_user_message" and bool(_qwen_prompt(row)),
        _qwen_prompt,
        lambda row: _said(at(row, "message", "parts")) if at(row, "type") == "assistant" else "",
        _qwen_usage,
        lambda row: text_at(row, "sessionId"),
        is_subagents=lambda row: at(row, "isSidechain") is True,
    ),
    "gemini": Dialect(
        lambda row: bool(_gemini_prompt(row)),
        _gemini_prompt,
        lambda row: _said(at(row, "content")) if at(row, "type") == "gemini" else "",
        _gemini_usage,
        lambda row: text_at(row, "sessionId"),
        is_subagents=lambda row: at(row, "kind") == "subagent",
        repeats_rows_by="id",
    ),
    "codex": Dialect(
        _starts_codex_turn,
        _codex_prompt,
        _codex_reply,
        _codex_usage,
        lambda row: text_at(row, "payload", "id") if at(row, "type") == "session_meta" else "",
        is_subagents=lambda row: at(row, "type") == "session_meta" and bool(at(row, "payload", "source", "subagent")),
        turn=lambda row: at(row, "payload", "turn_id"),
        bounds_turn=lambda row: at(row, "payload", "type") in ("task_started", "task_complete"),
    ),
}
