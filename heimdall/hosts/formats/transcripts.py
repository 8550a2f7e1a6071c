"""The tokens of the latest turn, read backwards from the end of a host's transcript."""

from __future__ import annotations

import os
import stat

from heimdall.base import fastjson
from heimdall.hosts.formats.prompts import is_host_made

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    # The model call that a row is about, and its tokens. Hosts repeat rows; a call counts once.
    Usage = tuple[object, int]

MOST_BYTES = 16 << 20
_BLOCK_BYTES = 1 << 17
_CLAUDE_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def turn_usage(transcript_format: str, path: str) -> tuple[int | None, str]:
    """Input, cached and output tokens of the latest turn's model calls, or None if nothing says; and the first call."""
    if not transcript_format:
        return None, ""
    is_prompt, usage_of = _FORMATS[transcript_format]
    calls: dict[str, int] = {}
    try:
        for number, row in enumerate(_latest_turn(_rows_from_the_end(path), is_prompt)):
            call, tokens = usage_of(row)
            if tokens:
                calls.setdefault(str(call or number), tokens)
    except (OSError, ValueError):
        pass  # The transcript may not exist yet, and the exchange matters more than its size.
    return (sum(calls.values()), next(reversed(calls))) if calls else (None, "")


def _latest_turn(rows: Iterator[object], is_prompt: Callable[[object], bool]) -> Iterator[object]:
    """Back to the user's last prompt or, where rows name their turn, to that turn's first."""
    for row in rows:
        if is_prompt(row):
            break
        yield row
    else:
        return
    turn, between = _at(row, "payload", "turn_id"), list[object]()
    for row in rows if turn else ():
        its_turn = _at(row, "payload", "turn_id")
        if its_turn not in (turn, None) or _at(row, "payload", "type") in ("task_started", "task_complete"):
            return
        between.append(row)
        if is_prompt(row):
            yield from between
            between.clear()


def _rows_from_the_end(path: str) -> Iterator[object]:
    for line in _lines_from_the_end(path):
        line = line.strip().removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"{") and line.endswith(b"}"):
            try:
                yield fastjson.loads(line.decode(errors="replace"))
            except ValueError:
                continue


def _lines_from_the_end(path: str) -> Iterator[bytes]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        info = os.fstat(descriptor)
        end = info.st_size if stat.S_ISREG(info.st_mode) else 0
        earliest = max(end - MOST_BYTES, 0)
        pieces: list[bytes] = []
        while end > earliest:
            start = max(end - _BLOCK_BYTES, earliest)
            head, *lines = os.pread(descriptor, end - start, start).split(b"\n")
            for line in reversed(lines):
                yield b"".join([line, *reversed(pieces)])
                pieces.clear()
            pieces.append(head)
            end = start
        yield b"".join(reversed(pieces))
    finally:
        os.close(descriptor)


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _count(usage: object, *keys: str) -> int:
    counts = (_at(usage, key) for key in keys)
    return sum(count for count in counts if type(count) is int and 0 <= count < 1 << 40)


def _is_typed(content: object) -> bool:
    """Whether a user row holds a person's words, and not a tool's result or the host's own text."""
    parts = content if isinstance(content, list) else [{"text": content}]
    if any(_at(part, "type") == "tool_result" or _at(part, "functionResponse") for part in parts):
        return False
    return any(isinstance(text := _at(part, "text"), str) and not is_host_made(text) for part in parts)


def _is_claude_prompt(row: object) -> bool:
    is_aside = any(_at(row, flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    content = _at(row, "message", "content")
    # The host words a slash command itself, but it starts a turn all the same.
    is_command = isinstance(content, str) and content.startswith("<command-")
    return _at(row, "type") == "user" and not is_aside and (is_command or _is_typed(content))


def _claude_usage(row: object) -> Usage:
    usage = _at(row, "message", "usage") if _at(row, "type") == "assistant" else None
    return _at(row, "message", "id"), _count(usage, *_CLAUDE_COUNTS)


def _is_qwen_prompt(row: object) -> bool:
    is_user = _at(row, "type") == "user" and _at(row, "provenance") in ("real_user", None)
    return is_user and _at(row, "subtype") != "mid_turn_user_message" and _is_typed(_at(row, "message", "parts"))


def _qwen_usage(row: object) -> Usage:
    usage = _at(row, "usageMetadata") if _at(row, "type") == "assistant" else None
    return _at(row, "uuid"), _count(usage, "totalTokenCount") or _count(
        usage, "promptTokenCount", "candidatesTokenCount"
    )


def _is_gemini_prompt(row: object) -> bool:
    return _at(row, "type") == "user" and _is_typed(_at(row, "content"))


def _gemini_usage(row: object) -> Usage:
    usage = _at(row, "tokens") if _at(row, "type") == "gemini" else None
    return _at(row, "id"), _count(usage, "total") or _count(usage, "input", "output")


def _is_codex_prompt(row: object) -> bool:
    return bool(_at(row, "payload", "item", "type") == "UserMessage" or _at(row, "payload", "type") == "user_message")


def _codex_usage(row: object) -> Usage:
    """The running total tells one call from the next."""
    info = _at(row, "payload", "info") if _at(row, "payload", "type") == "token_count" else None
    return _at(info, "total_token_usage"), _count(_at(info, "last_token_usage"), "total_tokens")


_FORMATS: dict[str, tuple[Callable[[object], bool], Callable[[object], Usage]]] = {
    "claude": (_is_claude_prompt, _claude_usage),
    "qwen": (_is_qwen_prompt, _qwen_usage),
    "gemini": (_is_gemini_prompt, _gemini_usage),
    "codex": (_is_codex_prompt, _codex_usage),
}
