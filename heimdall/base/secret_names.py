"""Judging whether a name stands for a secret, and whether the value given to it is one."""

from __future__ import annotations

from heimdall.base.secrets import MASK

# How sure a name makes us: any value, a value that looks made up, only a long random value, none.
SECRET, LIKELY, POSSIBLE, HARMLESS = 3, 2, 1, 0


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SECRET_ENDINGS = ("password", "passwd", "passphrase", "secret", "apikey", "authtoken", "accesstoken", "secretkey")
_SECRET_KEYS = _words(
    "api access secret private signing encryption master license account auth client app application subscription "
    "admin service role session hmac jwt crypto aes shared storage openai anthropic gemini stripe"
)
_PLAIN_KEYS = _words("cache primary foreign sort partition public pub idempotency object s3 row hash lookup host")
_PLAIN_TOKENS = _words("next page max min eos bos pad unk sep cls mask start end stop per cancellation continuation")
_NOT_HOLDERS = _words("no has is use ask show hide reset require requires allow skip with without prompt change")
_NOT_VALUES = _words(
    "none null nil undefined true false yes no on off required optional str string bytes int bool any text varchar "
    "secretstr empty blank unset set missing invalid incorrect wrong expired revoked rotated hidden redacted masked "
    "changed updated unchanged unknown ok valid enabled disabled todo tbd n/a env prompt ask include omit same-origin "
    "bearer basic oauth oauth2 sha256 sha-256 sha512 argon2 argon2id bcrypt base64 utf-8 ed25519 hs256 rs256 inherit "
    "read write"
)
_REFERENCE_STARTS = ("$", "{", "<", "%(", "%s", "!", "~/", "./", "../", "...", "your_", "your-", "op://", "arn:")
_CODE_STARTS = ("self.", "this.", "os.", "process.", "env.", "config.", "settings.", "args.", "var.", "secrets.")


def split_name(name: str) -> list[str]:
    spaced = "".join(
        " " + char if char.isupper() and before.islower() else char if char.isalnum() else " "
        for before, char in zip(" " + name, name, strict=False)
    )
    return spaced.lower().split()


def secrecy(name: str) -> int:
    """The last word decides: `db_password` holds a secret, while `password_file` and `max_tokens` do not."""
    words = split_name(name)
    while words and (words[-1].isdigit() or words[-1] in ("base", "value", "data", "b64", "prod", "dev", "test")):
        words.pop()
    if not words or (len(words) > 1 and words[0] in _NOT_HOLDERS):
        return HARMLESS
    last, before = words[-1].rstrip("0123456789"), words[-2] if len(words) > 1 else ""
    if last.endswith(_SECRET_ENDINGS):
        return SECRET
    if last == "key":
        if before in _SECRET_KEYS:
            return SECRET
        return HARMLESS if before in _PLAIN_KEYS else LIKELY if before and name.isupper() else POSSIBLE
    if last.endswith("token"):
        return HARMLESS if before in _PLAIN_TOKENS else SECRET if before or name.isupper() else LIKELY
    if last in ("pass", "pwd", "pw", "pat"):
        return SECRET if before and name.isupper() else LIKELY
    if last in ("auth", "credential", "credentials", "requirepass", "masterauth"):
        return LIKELY
    return POSSIBLE if last in ("sig", "signature") else HARMLESS


def is_placeholder(value: str) -> bool:
    """A stand-in for a secret, or a word about one."""
    lowered = value.lower()
    if lowered in _NOT_VALUES or not lowered.strip("*x.") or value.startswith(MASK[:-1]):
        return True
    if value[0] in "$!":  # `$2b$12$...` and `$ecr3t!` are values.
        return value[1:2] in "{(" or (
            value[1:].isidentifier() and (value.isupper() or value[1:].isalpha() or "_" in value)
        )
    return lowered.startswith(_REFERENCE_STARTS) or is_path(value)


def is_path(value: str) -> bool:
    return value.startswith("/") and value.count("/") > 1 and (value.islower() or "." in value)


def is_code(value: str) -> bool:
    """An unquoted value that fetches the secret from somewhere else."""
    head = value.replace("[", "(").partition("(")[0]
    if value.startswith(_CODE_STARTS) or not head:
        return True
    plain = head.replace(".", "").replace("_", "").replace("::", "").isalpha()
    return plain and (head != value or "." in head)


def looks_made_up(value: str, shortest: int) -> bool:
    """Not a word, a number or a name built of words."""
    if len(value) < shortest or " " in value:
        return False
    if any(char in "!@#$%^&*+" for char in value[:-1]):
        return True
    parts = value.replace("_", "-").replace(".", "-").replace("/", "-").split("-")
    return any(
        len(part) >= 5 and not part.isdigit() and (not part.isalpha() or len(split_name(part)) * 4 > len(part) >= 12)
        for part in parts
    )


def is_hash_or_uuid(value: str) -> bool:
    return len(value) in (36, 40, 64) and not value.lower().strip("0123456789abcdef-")
