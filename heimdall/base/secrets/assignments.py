"""Secrets that show by the name they are given to: in shell, JSON, YAML, XML, code, headers, URLs and prose."""

from __future__ import annotations

from heimdall.base.secrets import lookalikes, names, values
from heimdall.base.secrets.spans import (
    CJK_NAMES,
    NAME_HINTS,
    URL_SAFE,
    closing_quote,
    name_ends,
    run_end,
    run_start,
)
from heimdall.base.text import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_VALUE = URL_SAFE + "!#$%&()*+,./:;<=>?@[\\]^{|}~"
_CLOSERS = ".,;:)]}>/\\"
_CREDENTIALS = URL_SAFE + ".~+/=:"
_QUOTES = ('\\"', '"', "'", "`")
_SEPARATORS = (":=", "=>", "=", ":", "is set to ", "is now ", "is: ", "is ", "was ", "to ")
_CJK_SEPARATORS = ":=\uff1a\uff1d是为為は는 \"'“「"
_SCHEMES = ("bearer ", "basic ", "token ", "apikey ", "api-key ", "negotiate ", "ntlm ", "bot ", "key ")
_HEADER_WORDS = word_set("token tokens jwt auth header headers scheme and or is in with for")
_LONGEST_NAME = 64
# A value is judged by its head, so that rejecting one costs the same however long it is.
_HEAD = 128
_LONGEST_QUOTED = 4096


def assigned_spans(text: str, folded: str, in_command: bool = False) -> Iterator[Span]:
    """`in_command` says that the text is an argument, where `password=word` cannot be code or prose."""
    done = 0
    for end in name_ends(folded, NAME_HINTS):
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
            is_assigned = text[name_end:start].strip() and value and not values.is_placeholder(value)
            if is_assigned and not values.is_code(value) and _is_cjk_secret(value[:_HEAD]):
                yield start, start + len(value)


def _is_cjk_secret(value: str) -> bool:
    """A Latin word after such a name is more often a term, such as `JWT`, than the secret."""
    return values.looks_made_up(value, 7) or (value.isdigit() and len(value) >= 6)


def _value_of_name(text: str, folded: str, end: int, in_command: bool) -> Span | None:
    name_start = run_start(folded, end, URL_SAFE, _LONGEST_NAME)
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
    if not quoted and folded.endswith("[", 0, name_start):  # A test's parameter: `test[auth=false](Suite)`.
        end = start + len(text[start:end].partition("]")[0])
    value = text[start:end]
    if not value.strip() or values.is_placeholder(value):
        return None
    before, after = folded[max(name_start - 40, 0) : name_start], folded[end : end + 8]
    if not in_command and not in_url and _is_lookalike(name, separator, value, quoted, before, after):
        return None
    if secrecy == names.POSSIBLE:
        is_secret = values.is_random(value, 20) and value.count("/") <= 2 and (in_url or not value.islower())
    elif separator == " " or separator[0].isalpha():
        is_noun = name == "AUTH" or (name == "pass" and "user" in before)  # As Redis and people abbreviate it.
        is_secret = values.stands_out(value) if is_noun else _is_secret_in_prose(name, separator, value, quoted)
    elif secrecy == names.LIKELY:
        is_login = quoted and names.is_password(name) and "user" in before
        is_plain_value = is_login or (separator == "=" and (in_command or in_url))
        is_secret = is_plain_value or values.looks_made_up(value, 6) or values.is_too_long_for_a_word(value)
    else:
        is_secret = in_command or quoted or _is_bare_secret(separator, value, after[:2])
    if not is_secret:
        return None
    is_whole = quoted or len(value) < _HEAD - len(_CLOSERS)
    return start, end if is_whole else run_end(folded, end, _VALUE)


def _is_lookalike(name: str, separator: str, value: str, quoted: bool, before: str, after: str) -> bool:
    is_shell = separator == "=" and (name.isupper() or name.startswith("-"))
    if quoted:
        return lookalikes.is_label(name, value)
    if values.is_code(value) or (separator == ": " and lookalikes.is_test_result(name, value, before, after)):
        return True
    return not is_shell and separator[0] in ":=" and lookalikes.is_variable(name, separator, value, before, after)


def _is_secret_in_prose(name: str, separator: str, value: str, quoted: bool) -> bool:
    """ "The password is X", "--token X" and "ENV API_KEY X", where X is far more often just the next word."""
    if (
        name.lower() in ("pass", "auth", "pat")
        or "=" in value.rstrip("=")
        or (not quoted and values.reads_as_prose(value))
    ):
        return False
    is_password = names.is_password(name) or name == "masterauth"
    if separator != " ":
        return values.looks_made_up(value, 6) or (quoted and is_password and separator != "to ")
    if name.startswith("-") or is_password:
        is_setting = quoted and is_password and name.lower() != "password" and value.isalnum()  # Gradle, nginx
        return is_setting or values.looks_made_up(value, 6) or values.stands_out(value)
    return values.is_random(value, 16) and value.strip("=").replace("-", "").replace("_", "").isalnum()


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
    return (start, start + len(line)) if is_phrase and is_key and not any(map(values.is_placeholder, words)) else None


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
    start += text.startswith(("N'", "b'", 'b"', "r'", 'r"', "u'", 'u"'), start)
    for quote in _QUOTES:
        if text.startswith(quote, start):
            start += len(quote)
            # In `input("Password: ")` the quote ends a string instead of opening one.
            if (close := closing_quote(text, quote, start, _LONGEST_QUOTED)) >= 0 and text[start] not in "), ":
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


def _is_bare_secret(separator: str, value: str, following: str) -> bool:
    """Whether the unquoted value of a secret's name is the secret, not the start of a sentence."""
    if separator == "=" or values.looks_made_up(value, 5) or values.is_too_long_for_a_word(value):
        return True
    if value.isdigit():
        return len(value) >= 4
    return len(value) >= 4 and (following[:1] in ("", "\n", "\r", '"', "'", "`") or following == " #")


def _header_value(text: str, folded: str, name: str, start: int) -> Span | None:
    start = run_end(folded, start, "\\\"'`", 2)
    if name.endswith("cookie"):
        end = start
        while folded.startswith("=", run_end(folded, end, URL_SAFE + ".", _LONGEST_NAME)):
            end = run_end(folded, end, _VALUE)
            end += folded.startswith("; ", end - 1)
        return (start, end - folded.endswith(" ", 0, end)) if end > start else None
    scheme = next((scheme for scheme in _SCHEMES if folded.startswith(scheme, start)), "")
    start += len(scheme)
    value = text[start : run_end(folded, start, _CREDENTIALS, _HEAD)].rstrip(".:")
    if not value or values.is_placeholder(value):
        return None
    is_stand_in = value.lower() in _HEADER_WORDS or (value.isupper() and names.secrecy(value))
    if values.looks_made_up(value, 8) or (scheme and not is_stand_in):
        return start, start + len(text[start : run_end(folded, start, _CREDENTIALS)].rstrip(".:"))
    return None
