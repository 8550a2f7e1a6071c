"""Secrets that show by the name they are given to: in shell, JSON, YAML, XML, code, headers, URLs and prose."""

from __future__ import annotations

from heimdall.base.secrets import names
from heimdall.base.secrets.spans import ALPHANUMERIC, CJK_NAMES, NAME_HINTS, run_end, run_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_NAME = ALPHANUMERIC + "_-"
_VALUE = _NAME + "!#$%&()*+,./:;<=>?@[\\]^{|}~"
_CLOSERS = ".,;:)]}>/\\"
_CREDENTIALS = _NAME + ".~+/=:"
_QUOTES = ('\\"', '"', "'", "`")
_SEPARATORS = (":=", "=>", "=", ":", "is set to ", "is now ", "is: ", "is ", "was ", "to ")
_CJK_SEPARATORS = ":=\uff1a\uff1d是为為は는 \"'“「"
_SCHEMES = ("bearer ", "basic ", "token ", "apikey ", "api-key ", "negotiate ", "ntlm ", "bot ", "key ")
_HEADER_WORDS = (
    "token",
    "tokens",
    "jwt",
    "auth",
    "header",
    "headers",
    "scheme",
    "and",
    "or",
    "is",
    "in",
    "with",
    "for",
)
_LONGEST_NAME = 64
# A value is judged by its head, so that rejecting one costs the same however long it is.
_HEAD = 128
_LONGEST_QUOTED = 4096


def assigned_spans(text: str, folded: str, in_command: bool = False) -> Iterator[Span]:
    """`in_command` says that the text is an argument, where `password=word` cannot be code or prose."""
    done = 0
    for end in sorted(_name_ends(folded)):
        if end > done and (span := _value_of_name(text, folded, end, in_command)):
            done = span[1]
            yield span


def cjk_assigned_spans(text: str) -> Iterator[Span]:
    for name in CJK_NAMES:
        position = 0
        while (found := text.find(name, position)) >= 0:
            name_end = found + len(name)
            start = run_end(text, name_end, _CJK_SEPARATORS, 4)
            position = run_end(text, start, _VALUE)
            value = text[start:position].rstrip(_CLOSERS)
            is_assigned = text[name_end:start].strip() and value and not names.is_placeholder(value)
            if is_assigned and not names.is_code(value) and _is_cjk_secret(value[:_HEAD]):
                yield start, start + len(value)


def _is_cjk_secret(value: str) -> bool:
    """A Latin word after such a name is more often a term, such as `JWT`, than the secret."""
    return names.looks_made_up(value, 7) or (value.isdigit() and len(value) >= 6)


def _name_ends(folded: str) -> set[int]:
    ends = set()
    for hint in NAME_HINTS:
        position = 0
        while (found := folded.find(hint, position)) >= 0:
            position = run_end(folded, found, _NAME)
            ends.add(position)
    return ends


def _value_of_name(text: str, folded: str, end: int, in_command: bool) -> Span | None:
    name_start = run_start(folded, end, _NAME, _LONGEST_NAME)
    name = text[name_start:end]
    separator, start = _separator(folded, name_start, end)
    if not separator:
        return None
    if name.lower().endswith(("authorization", "cookie")):
        return _header_value(text, folded, name.lower(), start) if separator.strip() in (":", "=") else None
    if name.lower() == "key" and folded.endswith(("api ", "access ", "secret ", "license "), 0, name_start):
        name = "api_key"
    if not (secrecy := names.secrecy(name)):
        return None
    in_url = separator == "=" and folded.endswith(("?", "&"), 0, name_start)
    if separator == ">":
        (start, end), quoted = (start, max(folded.find("</", start, start + _HEAD), start)), True
    elif separator == ": " and secrecy == names.SECRET and (scalar := _yaml_scalar(text, folded, name_start, start)):
        (start, end), quoted = scalar, True
    else:
        (start, end), quoted = _value_span(text, folded, start, in_url)
    value = text[start:end]
    if not value.strip() or names.is_placeholder(value) or (not quoted and not in_command and names.is_code(value)):
        return None
    if secrecy == names.POSSIBLE:
        is_secret = _is_random(value, 20) and value.count("/") <= 2 and (in_url or not value.islower())
    elif separator == " " or separator[0].isalpha():
        is_secret = _is_secret_in_prose(name, separator, value, quoted)
    elif secrecy == names.LIKELY:
        is_plain_value = separator == "=" and (in_command or in_url)
        is_secret = is_plain_value or names.looks_made_up(value, 6) or _is_too_long_for_a_word(value)
    else:
        is_secret = in_command or quoted or _is_bare_secret(name, separator, value, folded[end : end + 2])
    if not is_secret:
        return None
    is_whole = quoted or len(value) < _HEAD - len(_CLOSERS)
    return start, end if is_whole else run_end(folded, end, _VALUE)


def _is_random(value: str, shortest: int) -> bool:
    return names.looks_made_up(value, shortest) and not names.is_hash_or_uuid(value)


def _is_too_long_for_a_word(value: str) -> bool:
    return len(value) >= 12 and value.isalnum() and not value.endswith(("ion", "ed", "ing", "ly", "ent", "ble", "s"))


def _is_secret_in_prose(name: str, separator: str, value: str, quoted: bool) -> bool:
    """ "The password is X", "--token X" and "ENV API_KEY X", where X is far more often just the next word."""
    if name.lower() in ("pass", "auth", "pat") or "=" in value.rstrip("="):
        return False
    is_password = "pass" in name.lower()
    if separator != " ":
        return names.looks_made_up(value, 6) or (quoted and is_password and separator != "to ")
    if name.startswith("--") or is_password:
        return names.looks_made_up(value, 6)
    return _is_random(value, 16) and value.strip("=").replace("-", "").replace("_", "").isalnum()


def _yaml_scalar(text: str, folded: str, name_start: int, start: int) -> Span | None:
    """A value that spaces do not end: the lines under `|` or `>`, or a passphrase that fills the rest of its line."""
    line_start = run_start(folded, name_start, " -", _LONGEST_NAME)
    if line_start and folded[line_start - 1] != "\n":
        return None
    line = text[start : start + _HEAD].partition("\n")[0].rstrip()
    if line in ("|", "|-", "|+", ">", ">-"):
        deeper = "\n" + " " * (name_start - line_start + 1)
        end = first = run_end(folded, start + len(line), " \r")
        while folded.startswith(deeper, end):
            end = newline if (newline := folded.find("\n", end + 1)) >= 0 else len(folded)
        return min(run_end(folded, first, " \n"), end), end - folded.endswith("\r", first, end)
    words = line.split()
    is_phrase = 2 < len(words) <= 8 and all(word.isalnum() and len(word) > 3 for word in words)
    is_key = "pass" in folded[name_start:start] and not text[name_start:start].istitle()
    return (start, start + len(line)) if is_phrase and is_key and not any(map(names.is_placeholder, words)) else None


def _separator(folded: str, name_start: int, name_end: int) -> tuple[str, int]:
    """What joins a name to its value (empty if nothing does), and where the value starts."""
    if folded.startswith(">", name_end) and folded.endswith("<", 0, name_start):
        return ">", name_end + 1
    closed = run_end(folded, name_end, "\\\"'`]*", 3)
    position = run_end(folded, closed, " \t", 40)
    field = run_end(folded, closed, ",\"' \t\r\n", 80)
    if field > name_end and folded.startswith(("value:", 'value":', 'value="'), field):  # name: API_KEY, value: X
        position = run_end(folded, field + len("value"), '"')
    if folded.startswith((": str = ", ": string = "), position):
        position = folded.index("=", position)
    if folded.startswith(("==", "::", "://"), position):
        return "", position
    for separator in _SEPARATORS:
        if folded.startswith(separator, position):
            after = position + len(separator)
            after += 3 * folded.startswith("** ", after)
            if separator == "=" and position == closed:  # In shell, `TOKEN= make` assigns nothing.
                return separator, after
            return separator + " ", run_end(folded, after, " \t", 40)
    return " " * (position > closed), position


def _value_span(text: str, folded: str, start: int, in_url: bool) -> tuple[Span, bool]:
    """The value less its quotes, and whether it had any."""
    for quote in _QUOTES:
        if text.startswith(quote, start):
            start += len(quote)
            if (close := _closing_quote(text, quote, start)) >= 0:
                return (start, close), True
            break
    value = text[start : run_end(folded, start, _VALUE, _HEAD)]
    if not value.isascii():  # Accents belong to the value; the Chinese or Japanese that follows it does not.
        value = value[: next((index for index, char in enumerate(value) if char >= "\u2000"), None)]
    value = value.partition("</")[0].partition("\\n")[0]
    for mark in "&;,":
        head, _, rest = value.partition(mark)
        if (in_url and mark == "&") or ("=" in rest and rest.partition("=")[0].replace("-", "_").isidentifier()):
            value = head
    return (start, start + len(value.rstrip(_CLOSERS))), False


def _closing_quote(text: str, quote: str, start: int) -> int:
    close = text.find(quote, start, start + _LONGEST_QUOTED)
    while close > start and text[close - 1] == "\\" and text[close - 2] != "\\":
        close = text.find(quote, close + 1, start + _LONGEST_QUOTED)
    # In `input("Password: ")` the quote ends a string instead of opening one.
    return -1 if close < 0 or text[start] in "), " or text.find("\n", start, close) >= 0 else close


def _is_bare_secret(name: str, separator: str, value: str, following: str) -> bool:
    """Whether the unquoted value of a secret's name is the secret, not a variable or the start of a sentence."""
    if separator == "=" and (name.isupper() or name.startswith("-")):
        return True
    if value.isidentifier() and not names.looks_made_up(value, 5):
        is_code = separator == "= " or following[:1] in (",", ")", ";")
        is_compound = len(names.split_name(value)) > 1
        if is_code and (names.secrecy(value) or (is_compound and separator == "=")):
            return False
        if value == name and is_compound:
            return False
    if separator == "=" or names.looks_made_up(value, 5) or _is_too_long_for_a_word(value):
        return True
    if value.isdigit():
        return len(value) >= 4
    return len(value) >= 4 and (following[:1] in ("", "\n", "\r", '"', "'", "`") or following == " #")


def _header_value(text: str, folded: str, name: str, start: int) -> Span | None:
    start = run_end(folded, start, "\\\"'`", 2)
    if name.endswith("cookie"):
        end = start
        while folded.startswith("=", run_end(folded, end, _NAME + ".", _LONGEST_NAME)):
            end = run_end(folded, end, _VALUE)
            end += folded.startswith("; ", end - 1)
        return (start, end - folded.endswith(" ", 0, end)) if end > start else None
    scheme = next((scheme for scheme in _SCHEMES if folded.startswith(scheme, start)), "")
    start += len(scheme)
    value = text[start : run_end(folded, start, _CREDENTIALS, _HEAD)].rstrip(".:")
    if not value or names.is_placeholder(value):
        return None
    is_stand_in = value.lower() in _HEADER_WORDS or (value.isupper() and names.secrecy(value))
    if names.looks_made_up(value, 8) or (scheme and not is_stand_in):
        return start, start + len(text[start : run_end(folded, start, _CREDENTIALS)].rstrip(".:"))
    return None
