"""Secrets that show by the name they are given to: in shell, JSON, YAML, XML, code, headers, URLs and prose."""

from __future__ import annotations

from heimdall.base import secret_names as names
from heimdall.base.secrets import ALPHANUMERIC, MASK, NAME_HINTS, run_end, run_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets import Span

_NAME = ALPHANUMERIC + "_-"
_VALUE = _NAME + "!#$%&()*+,./:;=?@[]^{|}~"
_QUOTES = ('\\"', '"', "'", "`")
_SEPARATORS = (":=", "=>", "=", ":", "is set to ", "is now ", "is: ", "is ", "was ", "to ")
_SCHEMES = ("bearer ", "basic ", "token ", "apikey ", "api-key ", "negotiate ", "ntlm ", "bot ", "key ")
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
    if name.lower().endswith(("authorization", "cookie")):
        return _header_value(text, folded, name.lower(), start) if separator.strip() in (":", "=") else None
    if name.lower() == "key" and folded.endswith(("api ", "access ", "secret ", "license "), 0, name_start):
        name = "api_key"
    if not separator or not (secrecy := names.secrecy(name)):
        return None
    if separator == ">":
        close = folded.find("</", start, start + _HEAD)
        span, quoted = (start, max(close, start)), True
    else:
        span, quoted = _value_span(text, folded, start, in_url=folded.endswith(("?", "&", ";"), 0, name_start))
    value = text[span[0] : span[1]]
    if not value.strip() or names.is_placeholder(value) or (not quoted and not in_command and names.is_code(value)):
        return None
    if secrecy == names.POSSIBLE:
        is_secret = names.looks_made_up(value, 20) and not names.is_hash_or_uuid(value) and not value.islower()
    elif separator == " ":
        is_secret = names.looks_made_up(value, 6 if name.startswith("--") else 16) and not names.is_hash_or_uuid(value)
        is_secret = is_secret or ("passw" in name.lower() and names.looks_made_up(value, 7))
    elif secrecy == names.LIKELY or separator[0].isalpha():
        is_secret = names.looks_made_up(value, 6) or (quoted and secrecy == names.SECRET and "pass" in name.lower())
    else:
        is_secret = in_command or quoted or _is_bare_secret(name, separator, value, folded[span[1] : span[1] + 2])
    if not is_secret:
        return None
    return span if quoted or span[1] - span[0] < _HEAD - 8 else (span[0], run_end(folded, span[1], _VALUE))


def _separator(folded: str, name_start: int, name_end: int) -> tuple[str, int]:
    """What joins a name to its value (empty if nothing does), and where the value starts."""
    if folded.startswith(">", name_end) and folded.endswith("<", 0, name_start):
        return ">", name_end + 1
    closed = run_end(folded, name_end, "\\\"'`]*", 3)
    position = run_end(folded, closed, " \t", 40)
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
    for mark in "&;,":
        head, _, rest = value.partition(mark)
        if (in_url and mark == "&") or ("=" in rest and rest.partition("=")[0].replace("-", "_").isidentifier()):
            value = head
    return (start, start + len(value.rstrip(".,;:)]}"))), False


def _closing_quote(text: str, quote: str, start: int) -> int:
    close = text.find(quote, start, start + _LONGEST_QUOTED)
    while close > start and text[close - 1] == "\\" and text[close - 2] != "\\":
        close = text.find(quote, close + 1, start + _HEAD)
    # In `input("Password: ")` the quote ends a string instead of opening one.
    return -1 if close < 0 or text[start] in "), " or text.find("\n", start, close) >= 0 else close


def _is_bare_secret(name: str, separator: str, value: str, following: str) -> bool:
    """Whether the unquoted value of a secret's name is the secret, not a variable or the start of a sentence."""
    if separator == "=" and (name.isupper() or name.startswith("-")):
        return True
    if value.isidentifier() and not names.looks_made_up(value, 5):
        is_variable = len(names.split_name(value)) > 1 and names.secrecy(value) != names.HARMLESS
        if is_variable or (value == name and separator != ": ") or value in ("token", "key", "pwd", "pw"):
            return False
    if separator == "=" or names.looks_made_up(value, 5) or (value.isdigit() and len(value) >= 4):
        return True
    return len(value) >= 4 and (following[:1] in ("", "\n", "\r", '"', "'", "`") or following == " #")


def _header_value(text: str, folded: str, name: str, start: int) -> Span | None:
    start = run_end(folded, start, "\\\"'`", 2)
    if name.endswith("cookie"):
        end = start
        while "=" in folded[end : (pair_end := run_end(folded, end, _VALUE, _LONGEST_QUOTED))]:
            end = pair_end + folded.startswith("; ", pair_end - 1)
        return (start, end - folded.endswith(" ", 0, end)) if end > start else None
    scheme = next((scheme for scheme in _SCHEMES if folded.startswith(scheme, start)), "")
    start += len(scheme)
    value = text[start : run_end(folded, start, _NAME + ".~+/=:")].rstrip(".:")
    if not value or text.startswith(MASK, start) or names.is_placeholder(value):
        return None
    is_word = value.isalpha() and (value[1:].islower() or value.isupper()) and len(value) < 16
    if names.looks_made_up(value, 8) or (scheme and not is_word and not names.secrecy(value)):
        return start, start + len(value)
    return None
