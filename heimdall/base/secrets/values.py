"""Judging a value by its looks: a stand-in, code, a version, or something made up."""

from heimdall.base.secrets.names import HARMLESS, PUNCTUATION_TO_SPACES, secrecy, split_name
from heimdall.base.secrets.spans import MASK
from heimdall.base.text import word_set

_NOT_VALUES = word_set(
    "none null nil undefined true false yes no on off required optional str string bytes int bool any text varchar "
    "secretstr empty blank unset set missing invalid incorrect wrong expired revoked rotated hidden redacted masked "
    "changed updated unchanged unknown ok valid enabled disabled todo tbd n/a env prompt ask include omit same-origin "
    "bearer basic oauth oauth2 sha256 sha-256 sha512 argon2 argon2id bcrypt base64 utf-8 ed25519 hs256 rs256 inherit "
    "read write object removed hashed encrypted"
)
_REFERENCE_STARTS = ("{", "%(", "%s", "~/", "./", "../", "...", "your_", "your-", "arn:")
_CODE_MARKS = frozenset("\"'`\\{}")
_SYMBOLS = frozenset("!@#$%^&+")
_CODE_STARTS = ("self.", "this.", "os.", "process.", "env.", "config.", "settings.", "args.", "var.", "secrets.")
_TERMS = (
    *("base64", "base32", "base58", "b64", "sha256", "sha384", "sha512", "sha1", "md5", "aes128", "aes256", "rsa2048"),
    *(
        "rsa4096",
        "hs256",
        "hs512",
        "rs256",
        "es256",
        "ed25519",
        "x25519",
        "x509",
        "pkcs12",
        "pkcs8",
        "pbkdf2",
        "argon2",
    ),
    *("oauth2", "oauth1", "auth0", "2fa", "utf8", "utf16", "int8", "int32", "int64", "ipv4", "ipv6", "socks5", "i18n"),
    *("1password", "k8s", "http2", "wpa2", "wpa3", "python3", "sqlite3", "argon2"),
)
_UNITS = word_set("bit bits byte bytes char chars ms s sec secs min mins minutes h hours day days")


def is_placeholder(value: str) -> bool:
    """A stand-in for a secret, or a word about one."""
    lowered = value.lower()
    if lowered in _NOT_VALUES or not lowered.strip("*x.") or value.startswith(MASK[:-1]) or is_version(value):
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
    head = value.replace("?.", ".").replace("->", ".").replace("[", "(").partition("(")[0]
    if value.startswith(_CODE_STARTS) or not head or _is_typed_or_negated(value):
        return True
    parts = head.replace("::", ".").split(".")
    if not all(part.isidentifier() for part in parts):
        return False
    if "(" in value or "[" in value:
        return not looks_made_up(head, 5)
    return len(parts) > 1 and secrecy(parts[-1]) != HARMLESS


def looks_made_up(value: str, shortest: int) -> bool:
    """Not a word, a number or a name built of words."""
    if len(value) < shortest or " " in value:
        return False
    if not _SYMBOLS.isdisjoint(value[:-1]):
        return True
    if len(value) >= 16 and value.isalpha() and 0.3 < sum(map(str.isupper, value)) / len(value) < 0.8:
        return True
    parts = {part for part in value.translate(PUNCTUATION_TO_SPACES).split() if not _is_term(part)}
    if len(value) >= 20 and sum(part.isalnum() and not (part.isalpha() or part.isdigit()) for part in parts) > 2:
        return True
    return any(
        len(part) >= 5 and not part.isdigit() and (not part.isalpha() or len(split_name(part)) * 4 > len(part) >= 12)
        for part in parts
    )


def is_hash_or_uuid(value: str) -> bool:
    return len(value) in (36, 40, 64) and not value.lower().strip("0123456789abcdef-")


def is_random(value: str, shortest: int) -> bool:
    return looks_made_up(value, shortest) and not is_hash_or_uuid(value)


def is_too_long_for_a_word(value: str) -> bool:
    is_word = value.endswith(("ion", "ed", "ing", "ly", "ent", "ble", "s")) or _is_term(value)
    return len(value) >= 12 and value.isalnum() and not is_word


def stands_out(value: str, shortest: int = 6) -> bool:
    """Made up, and not one of the other things that look it: for places where no name vouches for a value."""
    is_chosen = looks_made_up(value, shortest) or (shortest <= 8 <= len(value) and _is_words_and_number(value))
    if not is_chosen or not value.isascii() or is_placeholder(value) or is_code(value):
        return False
    if reads_as_prose(value) or not _CODE_MARKS.isdisjoint(value):
        return False
    stem, dot, ending = value.partition(":")[0].rpartition(".")
    is_file_host_or_address = bool(stem and dot) and ending.isalpha() and ending.islower() and len(ending) <= 8
    return not is_file_host_or_address and not value.startswith(("-", "#", "%"))


def reads_as_prose(value: str) -> bool:
    """`wrong!`, and an adjective such as `sha224-hashed`."""
    last = value.rstrip("!?").rpartition("-")[2]
    is_adjective = last.endswith(("ed", "ing", "ble", "only", "safe", "long", "compliant", "specific", "style", "like"))
    return last.isalpha() and last.islower() and (is_adjective or "-" not in value)


def is_version(value: str) -> bool:
    """`9.0.2`, `^4.24`, `>=1.0 <2`, `5.0.0-beta.25` and `workspace:^`."""
    if value.startswith(("workspace:", "npm:", "catalog:", "github:", "file:", "link:")) or value == "latest":
        return True
    bare = value.lstrip("^~<>= v")
    number = bare.replace("-", " ").replace("+", " ").replace(",", " ").partition(" ")[0]
    parts = number.split(".")
    is_number = all(part in ("x", "*") or (part.isdigit() and len(part) <= 4) for part in parts[:2])
    is_whole = len(parts) > 1 or (value[0] in "^~<>" and bare == number)
    return is_number and is_whole and len(parts) <= 4 and all(len(part) <= 6 for part in parts[2:])


def _is_words_and_number(value: str) -> bool:
    """`Blue-Sky-42`."""
    parts = value.replace("_", "-").split("-")
    has_number = any(not part.isalpha() and not _is_term(part) for part in parts)
    return len(parts) > 2 and all(map(str.isalnum, parts)) and has_number and any(map(str.istitle, parts[:-1]))


def _is_term(part: str) -> bool:
    """Its digits belong to a standard's name or to a measure: `base64`, `oauth2Token`, `256bit`."""
    if part.isalpha() or len(part) > 40:
        return False
    rest = part.lower()
    if rest.lstrip("0123456789") in _UNITS and len(rest) - len(rest.lstrip("0123456789")) <= 4:
        return True
    for term in _TERMS:
        rest = rest.replace(term, "")
    return not rest or (rest.isalpha() and len(split_name(part)) * 4 <= len(part))


def _is_typed_or_negated(value: str) -> bool:
    """`Option<String>`, `&str`, `*Token` and `!user.token`."""
    outer, bracket, inner = value.partition("<")
    if bracket and outer.isalpha() and outer[0].isupper() and inner[:1].isalpha():
        return inner.replace("<", "").replace(">", "").replace("u8", "u").isalpha()
    return value[0] in "&*!" and value[1:].replace(".", "").replace("_", "").isalpha()
