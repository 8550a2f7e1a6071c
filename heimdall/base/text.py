"""Making untrusted text safe to show and to paste into a shell."""

_SHELL_SAFE = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-")
_BIDI_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")
_NAMED_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters and undecodable bytes, except those in `keep`."""
    if text.isprintable():
        return text
    return "".join(char if char in keep or not _is_control(char) else _escape(char) for char in text)


def _is_control(char: str) -> bool:
    return char < " " or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff" or char in _BIDI_CONTROLS


def _escape(char: str) -> str:
    code = ord(char) - 0xDC00 if "\udc80" <= char <= "\udcff" else ord(char)
    return _NAMED_ESCAPES.get(char) or (f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}")


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(width - 3, 0)] + "..."


def quoted(text: str, width: int = 80) -> str:
    """Somebody's text inside a sentence of ours."""
    return "`" + shorten(printable(text), width).replace("`", "'") + "`"


def shell_quote(word: str) -> str:
    """One shell word that is also safe to print: control characters use the `$'...'` form."""
    if word and _SHELL_SAFE.issuperset(word):
        return word
    if printable(word) == word:
        return "'" + word.replace("'", "'\\''") + "'"
    raw = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(byte) if chr(byte) in _SHELL_SAFE else f"\\{byte:03o}" for byte in raw) + "'"


def shell_join(*words: str) -> str:
    return " ".join(map(shell_quote, words))


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count} {noun if count == 1 else nouns or noun + 's'}"


def decode(data: bytes) -> str:
    """A text file as people save it: UTF-8 or UTF-16, with or without a BOM. Other bytes survive as surrogates."""
    if data.startswith(UTF16_BOMS):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8", "surrogateescape").removeprefix("\ufeff")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def whole_number(text: str) -> int | None:
    """Plain digits only: `int` alone also takes signs, underscores and other scripts' digits."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else None


def is_decimal(text: str) -> bool:
    """Such digits with at most one point: `float` alone also takes `nan` and exponents."""
    return whole_number(text.replace(".", "", 1)) is not None


def is_hex(text: str) -> bool:
    """In lower case. Empty text counts."""
    return not text.strip("0123456789abcdef")
