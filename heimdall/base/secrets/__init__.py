"""Masking secrets in text that is about to be stored, and in command lines that are about to be shown.

The finders use `str.find`, not `re`, which a hot path cannot afford. Each is imported only when the text holds
something that it could match.
"""

from __future__ import annotations

from heimdall.base.secrets.spans import (
    CJK_NAMES,
    COMMAND_HINTS,
    CONNECT_HINTS,
    LOGIN_HINTS,
    MASK,
    NAME_HINTS,
    fold,
    mask_spans,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from heimdall.base.secrets.spans import Span

_SHORTEST_TOKEN = 16
_MOST_PASSES = 4


def mask_secrets(text: str) -> str:
    """Replace keys, tokens, passwords and `<private>` spans with `MASK`."""
    # A mask can lay bare a secret that was glued to the one it replaced.
    for _ in range(_MOST_PASSES):
        masked = mask_spans(text, _secret_spans(text))
        if masked == text:
            break
        text = masked
    return text


def mask_command(argv: Sequence[str]) -> str:
    """A process's command as one line, without its secrets. The caller escapes control characters."""
    line = " ".join(argv)
    folded = fold(line)
    if any(hint in folded for hint in NAME_HINTS + COMMAND_HINTS):
        from heimdall.base.secrets.arguments import mask_arguments

        line = " ".join(mask_arguments(argv))
    return mask_secrets(line)


def mask_line(line: str) -> str:
    """The same for a line of shell."""
    return mask_command(("sh", "-c", line)).removeprefix("sh -c ")


def mask_made_up(text: str) -> str:
    """Also every long run of random characters. For text that is of no use with a one-off value in it anyway."""
    runs = "".join(char if char.isalnum() or char in "_-+" else " " for char in text).split()
    for run in sorted({run for run in runs if len(run) >= _SHORTEST_TOKEN}, key=len, reverse=True):
        from heimdall.base.secrets.values import looks_made_up

        if looks_made_up(run, _SHORTEST_TOKEN):
            text = text.replace(run, MASK)
    return text


def _secret_spans(text: str) -> Iterator[Span]:
    folded = fold(text)
    has_name = any(hint in folded for hint in NAME_HINTS)
    has_quote = '"' in text or "'" in text
    has_login = has_name or any(hint in folded for hint in LOGIN_HINTS)
    if "private" in folded:
        from heimdall.base.secrets.private import private_spans

        yield from private_spans(text, folded)
    if "bearer" in folded or _has_long_word(text):
        from heimdall.base.secrets.vendors import token_spans

        yield from token_spans(text, folded)
    if "@" in text or text.count(":") >= 4:
        from heimdall.base.secrets.connections import connection_spans

        yield from connection_spans(text, folded)
    if has_name:
        from heimdall.base.secrets.assignments import assigned_spans

        yield from assigned_spans(text, folded)
    if not text.isascii() and any(name in text for name in CJK_NAMES):
        from heimdall.base.secrets.assignments import cjk_assigned_spans

        yield from cjk_assigned_spans(text)
    if has_login:
        from heimdall.base.secrets.prose import prose_spans

        yield from prose_spans(text, folded)
    if has_quote and ("(" in text or "[" in text) and (has_login or any(hint in folded for hint in CONNECT_HINTS)):
        from heimdall.base.secrets.calls import call_spans

        yield from call_spans(text, folded)
    if "identified " in folded or ("password" in folded and has_quote):
        from heimdall.base.secrets.sql import sql_spans

        yield from sql_spans(text, folded)
    if "password" in folded or "requirepass" in folded or "masterauth" in folded:
        from heimdall.base.secrets.config_files import netrc_spans

        yield from netrc_spans(text, folded)
    if "kind" in folded and "secret" in folded:
        from heimdall.base.secrets.config_files import manifest_spans

        yield from manifest_spans(text, folded)
    if "<<" in text or ("|" in text and ("echo " in folded or "printf " in folded or "yes " in folded)):
        from heimdall.base.secrets.pipes import piped_spans

        yield from piped_spans(text, folded)
    if any(hint in folded for hint in COMMAND_HINTS) or (" -" in text and "pass" in folded):
        from heimdall.base.secrets.arguments import quoted_command_spans

        yield from quoted_command_spans(text, folded)


def _has_long_word(text: str) -> bool:
    # Splitting a long text would cost more than the import that it saves.
    return len(text) > 4096 or any(len(word) >= _SHORTEST_TOKEN for word in text.split())
