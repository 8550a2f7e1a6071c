"""Secrets that show by their place in a call: `login("me", "X")` and `define('DB_PASSWORD', 'X')`."""

from __future__ import annotations

from heimdall.base.secrets import lookalikes, names, values
from heimdall.base.secrets.spans import (
    CONNECT_HINTS,
    LOGIN_HINTS,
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

_QUOTES = ("'", '"', "`")
_BARE_ARGUMENT = URL_SAFE + ".$&*[]:= "
_SPACE = " \t\r\n"
_MOST_ARGUMENTS = 6
# A call with one of these in its name takes a user, then a password.
_LOGIN_WORDS = word_set("login logon signin auth authenticate authentication credential credentials creds password")
_CONNECT_WORDS = word_set("connect connection pdo mysqli bind sign verify hashpw checkpw")
_SETTER_WORDS = word_set("define set put setenv putenv getenv env setdefault add header with")
_HINTS = NAME_HINTS + LOGIN_HINTS + CONNECT_HINTS


def call_spans(text: str, folded: str) -> Iterator[Span]:
    for end in name_ends(folded, _HINTS):
        start = run_start(folded, end, URL_SAFE, 64)
        if folded.startswith(_QUOTES, end) and folded.startswith(",", end + 1):
            yield from _named_by_first_argument(text, folded, start, end)
        if folded.startswith(".", end) and text[start:end].istitle():  # `Credentials.basic(...)`
            end = run_end(folded, end + 1, URL_SAFE, 32)
        opening = run_end(folded, end, " =:>\"'", 5)
        is_pair = opening > end and folded.startswith(("(", "["), opening) and bool(folded[end:opening].strip("\"' "))
        if is_pair or folded.startswith("(", end):
            yield from _credentials(text, text[start:end], _arguments(text, opening + 1), is_pair)


def _named_by_first_argument(text: str, folded: str, start: int, end: int) -> Iterator[Span]:
    quote = run_start(folded, start, URL_SAFE + ".:#", 64) - 1
    opening = run_start(folded, max(quote, 0), _SPACE, 40) - 1
    name = text[start:end]
    if opening < 0 or folded[opening] != "(" or (secrecy := names.secrecy(name)) < names.LIKELY:
        return
    arguments = _arguments(text, opening + 1)
    if len(arguments) < 2 or not (span := arguments[1]):
        return
    value = text[slice(*span)]
    callee = names.split_name(text[run_start(folded, opening, URL_SAFE, 64) : opening])
    is_set = secrecy == names.SECRET and len(arguments) == 2 and not _SETTER_WORDS.isdisjoint(callee)
    if values.stands_out(value) or (is_set and _may_be_password(value) and not lookalikes.is_label(name, value)):
        yield span


def _credentials(text: str, callee: str, arguments: list[Span | None], is_pair: bool) -> Iterator[Span]:
    words = names.split_name(callee.replace("ignIn", "ignin").replace("ogIn", "ogin").replace("ign_in", "ignin"))
    is_login = not _LOGIN_WORDS.isdisjoint(words)
    is_setter = names.secrecy(callee) >= names.LIKELY and not is_pair and words[0] != "get"
    if not (is_login or is_setter or (not is_pair and not _CONNECT_WORDS.isdisjoint(words))):
        return
    for index, span in enumerate(arguments):
        if not span:
            continue
        value = text[slice(*span)]
        if index == 0 and len(arguments) == 1:
            is_set = words[0] in _SETTER_WORDS and names.secrecy(callee) == names.SECRET and _may_be_password(value)
            shortest = 6 if names.is_password(callee) else 16
            is_secret = is_set or values.stands_out(value, shortest)
        elif index == 0:
            is_secret = values.stands_out(value, 20) or (words[-1].endswith("pw") and values.stands_out(value))
        else:
            takes_pair = words[-1] in _LOGIN_WORDS - {"authenticate"} and index == 1 and len(arguments) == 2
            is_word = takes_pair and _may_be_password(value) and value.isalnum() and not names.secrecy(value)
            is_secret = is_word or values.stands_out(value, 20 if is_setter and not is_login else 6)
        if is_secret:
            yield span


def _may_be_password(value: str) -> bool:
    return bool(value.strip()) and not values.is_placeholder(value)


def _arguments(text: str, position: int) -> list[Span | None]:
    """The content of each argument that is a string, and None for any other."""
    arguments: list[Span | None] = []
    while len(arguments) < _MOST_ARGUMENTS:
        position = run_end(text, position, _SPACE, 80)
        position += text.startswith(("b'", 'b"', "u'", 'u"', "r'", 'r"'), position)
        if text.startswith(_QUOTES, position):
            if (close := closing_quote(text, text[position], position + 1, 512)) < 0:
                break
            arguments.append((position + 1, close))
            position = close + 1
        elif (end := run_end(text, position, _BARE_ARGUMENT, 80)) > position:
            arguments.append(None)
            position = _past_lookup(text, end)
        else:
            break
        position = run_end(text, position, _SPACE, 80)
        if not text.startswith(",", position):
            break
        position += 1
    return arguments


def _past_lookup(text: str, position: int) -> int:
    """Past the rest of `getenv("USER")` or `environ["USER"]`. Anything nested more deeply ends the arguments."""
    closer = ")" if text.startswith("(", position) else "]" if text.endswith("[", 0, position) else ""
    close = text.find(closer, position, position + 80) if closer else -1
    return close + 1 if close >= 0 and "(" not in text[position + 1 : close] else position
