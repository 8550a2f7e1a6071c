"""What every value goes through before it is stored: limits, masking, and removal of recalled text."""

from heimdall.base.errors import HeimdallError
from heimdall.base.secrets import mask_secrets
from heimdall.base.text import printable
from heimdall.memory.recalled import strip_recalled

MAX_TEXT_CHARS = 1_000_000
MAX_NAME_CHARS = 500
MAX_INTEGER = 2**63 - 1


def clean_text(text: str, what: str = "the text", limit: int = MAX_TEXT_CHARS) -> str:
    if len(text) > limit:
        raise HeimdallError(f"{what} is longer than the limit of {limit:,} characters; nothing was stored")
    return as_stored(text)


def as_stored(text: str) -> str:
    return mask_secrets(strip_recalled(storable(text)))


def clean_name(name: str, what: str) -> str:
    """A session id, category, key or entity name."""
    cleaned = clean_text(name, what, MAX_NAME_CHARS)
    if not cleaned.strip():
        raise HeimdallError(f"{what} is empty")
    return cleaned


def clean_value(key: str, value: str) -> str:
    """A named value. Its name may be all that shows it to be a secret, as in `api_key` and a random string."""
    value = clean_text(value, "the value")
    prefix = f"{key}="
    masked = mask_secrets(prefix + value)
    return masked.removeprefix(prefix) if masked.startswith(prefix) else value


def storable(text: str) -> str:
    """Valid Unicode. Bytes that an ASCII locale could not decode are read as UTF-8, or else spelled out."""
    if text.isascii():
        return text
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:
        return "".join(printable(char) if "\ud800" <= char <= "\udfff" else char for char in text)
