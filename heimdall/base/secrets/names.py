"""Judging whether a name stands for a secret, and whether the value given to it is one."""

from heimdall.base.secrets.spans import MASK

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
_SECRET_TOKENS = _SECRET_KEYS | _words("refresh bearer id oauth security bot personal github gitlab npm slack vault")
_PLAIN_TOKENS = _words("next page max min eos bos pad unk sep cls mask start end stop per cancellation continuation")
_NOT_HOLDERS = _words("no has is use ask show hide reset require requires allow skip with without prompt change")
_NOT_VALUES = _words(
    "none null nil undefined true false yes no on off required optional str string bytes int bool any text varchar "
    "secretstr empty blank unset set missing invalid incorrect wrong expired revoked rotated hidden redacted masked "
    "changed updated unchanged unknown ok valid enabled disabled todo tbd n/a env prompt ask include omit same-origin "
    "bearer basic oauth oauth2 sha256 sha-256 sha512 argon2 argon2id bcrypt base64 utf-8 ed25519 hs256 rs256 inherit "
    "read write object removed hashed encrypted"
)
_REFERENCE_STARTS = ("{", "%(", "%s", "~/", "./", "../", "...", "your_", "your-", "arn:")
_PUNCTUATION_TO_SPACES = str.maketrans("_-./:=,()[]*|", " " * 13)
_SYMBOLS = frozenset("!@#$%^&+")
_CODE_STARTS = ("self.", "this.", "os.", "process.", "env.", "config.", "settings.", "args.", "var.", "secrets.")


def split_name(name: str) -> list[str]:
    if not (name.islower() or name.isupper()):
        pairs = zip(" " + name, name, strict=False)
        name = "".join(" " + char if char.isupper() and before.islower() else char for before, char in pairs)
    return name.translate(_PUNCTUATION_TO_SPACES).lower().split()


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
        is_credential = before in _SECRET_TOKENS or name.isupper()
        return HARMLESS if before in _PLAIN_TOKENS else SECRET if is_credential else LIKELY
    if last in ("pass", "pwd", "pw"):
        return SECRET if before and name.isupper() else LIKELY
    if last in ("pat", "passin", "passout", "auth", "credential", "credentials", "requirepass", "masterauth"):
        return LIKELY
    return POSSIBLE if last in ("sig", "signature") else HARMLESS


def is_placeholder(value: str) -> bool:
    """A stand-in for a secret, or a word about one."""
    lowered = value.lower()
    if lowered in _NOT_VALUES or not lowered.strip("*x.") or value.startswith(MASK[:-1]):
        return True
    if value[0] == "$":  # `$2b$12$...` and `$ecr3t` are values.
        name = value[1:]
        return name[:1] in "{(" or (name.isidentifier() and (name.isupper() or name.isalpha() or "_" in name))
    if value[0] in "!<":  # A YAML tag, or `<your key>`.
        return value[1:].rstrip(">").replace("-", "").replace("_", "").replace(" ", "").isalpha() or ">" in value
    is_path = value[0] == "/" and (value.islower() or value.startswith("/Users/") or "." in value)
    is_url = value.partition("://")[0].isalpha() and "://" in value
    return is_path or is_url or lowered.startswith(_REFERENCE_STARTS)


def is_code(value: str) -> bool:
    """An unquoted value that fetches the secret from somewhere else: a call, an index or an attribute."""
    head = value.replace("[", "(").partition("(")[0]
    if value.startswith(_CODE_STARTS) or not head:
        return True
    parts = head.replace("::", ".").split(".")
    if not all(part.isidentifier() for part in parts):
        return False
    if head != value:
        return not looks_made_up(head.replace("64", ""), 5)
    return len(parts) > 1 and secrecy(parts[-1]) != HARMLESS


def looks_made_up(value: str, shortest: int) -> bool:
    """Not a word, a number or a name built of words."""
    if len(value) < shortest or " " in value:
        return False
    if not _SYMBOLS.isdisjoint(value[:-1]):
        return True
    parts = set(value.translate(_PUNCTUATION_TO_SPACES).split())
    if len(value) >= 20 and sum(part.isalnum() and not (part.isalpha() or part.isdigit()) for part in parts) > 2:
        return True
    return any(
        len(part) >= 5 and not part.isdigit() and (not part.isalpha() or len(split_name(part)) * 4 > len(part) >= 12)
        for part in parts
    )


def is_hash_or_uuid(value: str) -> bool:
    return len(value) in (36, 40, 64) and not value.lower().strip("0123456789abcdef-")
