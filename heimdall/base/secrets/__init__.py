"""Masking secrets in text that is about to be stored, and in command lines that are about to be shown.

The finders use `str.find`, not `re`, which a hot path cannot afford. Each is imported only when the text holds
something that it could match.
"""

from __future__ import annotations

from heimdall.base.secrets.spans import CJK_NAMES, NAME_HINTS, PROGRAM_HINTS, fold, mask_spans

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
    if any(hint in folded for hint in NAME_HINTS + PROGRAM_HINTS):
        from heimdall.base.secrets.arguments import mask_arguments

        line = " ".join(mask_arguments(argv))
    return mask_secrets(line)


def _secret_spans(text: str) -> Iterator[Span]:
    folded = fold(text)
    if "private" in folded or "://" in text or "bearer" in folded or _has_long_word(text):
        from heimdall.base.secrets.shapes import shaped_spans

        yield from shaped_spans(text, folded)
    if any(hint in folded for hint in NAME_HINTS):
        from heimdall.base.secrets.assignments import assigned_spans

        yield from assigned_spans(text, folded)
    if not text.isascii() and any(name in text for name in CJK_NAMES):
        from heimdall.base.secrets.assignments import cjk_assigned_spans

        yield from cjk_assigned_spans(text)
    if " -" in text and any(hint in folded for hint in PROGRAM_HINTS):
        from heimdall.base.secrets.arguments import quoted_command_spans

        yield from quoted_command_spans(text, folded)


def _has_long_word(text: str) -> bool:
    # Splitting a long text would cost more than the import that it saves.
    return len(text) > 4096 or any(len(word) >= _SHORTEST_TOKEN for word in text.split())
