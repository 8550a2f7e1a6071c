"""Masking secrets in text that is about to be stored, and in command lines that are about to be shown.

The finders use `str.find`, not `re`, which a hot path cannot afford. Each is imported only when the text holds
something that it could match.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    Span = tuple[int, int]

MASK = "[REDACTED]"
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
ALPHANUMERIC = LETTERS + "0123456789"
# Every name of a secret holds one of these.
NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "sig", "_pat", "_pw")
# Chinese, Japanese and Korean for password, key and token.
CJK_NAMES = ("密码", "密碼", "口令", "密钥", "密鑰", "令牌", "パスワード", "トークン", "비밀번호")
# Every program with a secret option of its own holds one of these.
PROGRAM_HINTS = ("curl", "mysql", "mariadb", "mongo", "sshpass", "redis-cli", "sqlcmd", "ldap", "zip ", " login ")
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
        from heimdall.base.secret_arguments import mask_arguments

        line = " ".join(mask_arguments(argv))
    return mask_secrets(line)


def _secret_spans(text: str) -> Iterator[Span]:
    folded = fold(text)
    if "private" in folded or "://" in text or "bearer" in folded or _has_long_word(text):
        from heimdall.base.secret_shapes import shaped_spans

        yield from shaped_spans(text, folded)
    if any(hint in folded for hint in NAME_HINTS):
        from heimdall.base.secret_assignments import assigned_spans

        yield from assigned_spans(text, folded)
    if not text.isascii() and any(name in text for name in CJK_NAMES):
        from heimdall.base.secret_assignments import cjk_assigned_spans

        yield from cjk_assigned_spans(text)
    if " -" in text and any(hint in folded for hint in PROGRAM_HINTS):
        from heimdall.base.secret_arguments import quoted_command_spans

        yield from quoted_command_spans(text, folded)


def _has_long_word(text: str) -> bool:
    # Splitting a long text would cost more than the import that it saves.
    return len(text) > 4096 or any(len(word) >= _SHORTEST_TOKEN for word in text.split())


def mask_spans(text: str, spans: Iterable[Span]) -> str:
    """Spans that touch or overlap become one mask."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += text[done:start], MASK
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def fold(text: str) -> str:
    """Lower case with every index kept, which `str.lower` does not promise. Other scripts become `?`."""
    return text.encode("ascii", "replace").lower().decode()


def run_end(text: str, start: int, chars: str, most: int | None = None) -> int:
    """Where the run of `chars` that begins at `start` ends, after `most` characters at the latest."""
    limit = len(text) if most is None else min(len(text), start + most)
    while start < limit:
        chunk = text[start : min(start + 64, limit)]
        rest = len(chunk.lstrip(chars))
        start += len(chunk) - rest
        if rest:
            break
    return start


def run_start(text: str, end: int, chars: str, most: int) -> int:
    """Where the run of `chars` that ends at `end` begins, `most` characters back at the earliest."""
    earliest = max(end - most, 0)
    return earliest + len(text[earliest:end].rstrip(chars))
