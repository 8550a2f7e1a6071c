"""What the finders share: the mask, the hints that call for each finder, and scanning text for spans."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    Span = tuple[int, int]

MASK = "[REDACTED]"
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
ALPHANUMERIC = LETTERS + "0123456789"
URL_SAFE = ALPHANUMERIC + "_-"
BASE64 = ALPHANUMERIC + "+/="
# Every name of a secret holds one of these.
NAME_HINTS = (
    *("pass", "pwd", "secret", "token", "key", "credential", "creds", "auth", "cookie", "sig", "_pat", "_pw", "psk"),
    *("bindpw", "rootpw", ".dockerc"),
)
LOGIN_HINTS = ("login", "logon", "log in", "sign in")
# Calls that take a password without saying so.
CONNECT_HINTS = ("connect", "pdo", "mysqli", "bind", "verify", "pw")
# Chinese, Japanese and Korean for password, key and token.
CJK_NAMES = ("密码", "密碼", "口令", "密钥", "密鑰", "令牌", "パスワード", "トークン", "비밀번호")
# Every command that shows a secret by its place holds one of these: a program, a verb or a user's option.
COMMAND_HINTS = (
    *("curl", "mysql", "mariadb", "mongo", "sshpass", "-cli ", "sqlcmd", "ldap", "zip ", " login ", "7z", "rar "),
    *("passwd ", "wpa_pass", "ssh-keygen", "openssl ", "-password ", "rabbitmqctl", "net user", "sqlplus", "mc alias"),
    *("secret ", "secrets ", "secretsmanager", "securestring", " kv put", " -u", " -a ", " --user", " --auth"),
    *("useradd ", "usermod "),
)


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


def occurrences(text: str, part: str) -> Iterator[int]:
    position = 0
    while (found := text.find(part, position)) >= 0:
        position = found + len(part)
        yield found


def name_ends(folded: str, hints: Iterable[str]) -> list[int]:
    """Where each name that holds one of `hints` ends, in order."""
    ends = set()
    for hint in hints:
        position = 0
        while (found := folded.find(hint, position)) >= 0:
            position = run_end(folded, found + len(hint), URL_SAFE)
            ends.add(position)
    return sorted(ends)


def words_between(text: str, start: int, end: int) -> list[tuple[int, str]]:
    """Each word, after its index in `text`."""
    words = []
    for word in text[start:end].split():
        start = text.index(word, start)
        words.append((start, word))
        start += len(word)
    return words


def closing_quote(text: str, quote: str, start: int, most: int) -> int:
    """Where the string whose content begins at `start` ends on its line, or -1."""
    close = text.find(quote, start, start + most)
    while close > start and text[close - 1] == "\\" and text[close - 2] != "\\":
        close = text.find(quote, close + 1, start + most)
    return -1 if close < 0 or text.find("\n", start, close) >= 0 else close
