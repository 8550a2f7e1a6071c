"""What the finders share: the mask, the hints that call for each finder, and scanning text for spans."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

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
