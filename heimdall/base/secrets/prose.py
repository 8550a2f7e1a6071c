"""Secrets in sentences, where other words or a line end part the name from the value."""

from __future__ import annotations

from heimdall.base.secrets import names, values
from heimdall.base.secrets.spans import LOGIN_HINTS, NAME_HINTS, URL_SAFE, name_ends, run_start, words_between
from heimdall.base.text import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_QUALIFIERS = word_set("if for of to on at in from i we you that which they he she used here below")
_LINKS = word_set("is are was were be to as = - -> => : \u2013 \u2014 \u2192 it's its 's")
_FILLERS = word_set("now still just currently actually probably simply set changed reset been has should will : ```")
_LOGINS = word_set("login logon logins in credentials credential creds")
_PAIR_LINKS = word_set("/ : | and with")
_BEFORE_NAME = word_set("the my our your its their a new admin root db database api access")
_WRAPPING = "\"'`*()\u201c\u201d\u2018\u2019"
_REACH = 240
_MOST_WORDS = 12


def prose_spans(text: str, folded: str) -> Iterator[Span]:
    for end in name_ends(folded, NAME_HINTS + LOGIN_HINTS):
        if end < len(text) and not folded.startswith((" ", ".", ":", "\n", "*", "?", ",", "'s "), end):
            continue
        start = run_start(folded, end, URL_SAFE, 64)
        name, before = text[start:end], folded[max(start - 12, 0) : start]
        is_login = name.lower() in _LOGINS or (names.is_password(name) and before.endswith(("/", "/ ", " and ")))
        shortest = _shortest_value(name, before)
        if not (is_login or shortest):
            continue
        words = _words_after(text, end)
        if is_login:
            yield from _second_of_pair(words)
        if shortest:
            yield from _after_link(text, end, words, shortest)
            yield from _before_name(text, start, shortest)


def _shortest_value(name: str, before: str) -> int:
    """How long a value must be to count as this name's secret; 0 if the name holds none."""
    secrecy = names.secrecy(name)
    if name.lower() in ("pass", "auth", "pat", "sig", "signature") or not secrecy:
        return 0
    if secrecy == names.POSSIBLE:
        qualified = names.secrecy(" ".join(before.split()[-1:]) + "_key")
        return {names.SECRET: 12, names.HARMLESS: 0}.get(qualified, 20)
    return 12 if name.lower().endswith(("token", "key")) else 6


def _words_after(text: str, start: int) -> list[tuple[int, str]]:
    words = words_between(text, start, start + _REACH)[:_MOST_WORDS]
    if words and (last := words[-1])[0] + len(last[1]) == start + _REACH:  # It goes on past the reach.
        words[-1] = words_between(text, last[0], last[0] + 4096)[0]
    return words


def _after_link(text: str, end: int, words: list[tuple[int, str]], shortest: int) -> Iterator[Span]:
    """ "The password for staging is X", and X alone on the line after "password:"."""
    words = words[1:] if words and words[0][1] == "," else words
    is_qualified = bool(words) and words[0][1].lower() in _QUALIFIERS
    is_linked = False
    for index, (start, word) in enumerate(words):
        lowered = word.lower().strip("*")
        on_new_line = "\n" in text[end:start]
        end = start + len(word)
        if is_linked and (span := _standing_out(start, word, shortest)):
            # On one line, `name: X` is judged with the code around it.
            is_assignment = index == 1 and words[0][1] in (":", "=", "=>", "->", ":**")
            ends_line = not text[end : end + 8].partition("\n")[0].strip()
            if ends_line if on_new_line else not is_assignment:
                yield span
            return
        if lowered in _FILLERS or lowered.startswith("```"):
            is_linked = is_linked or lowered == ":"
        elif on_new_line or word.endswith((".", "!", ";")):
            return
        elif lowered.rstrip(":") in _LINKS or (is_qualified and word.endswith((":", ":**", "?"))):
            is_linked = lowered not in ("to", "as", "be") or start != words[0][0]
        elif is_qualified:
            is_linked = False
        else:
            return


def _before_name(text: str, start: int, shortest: int) -> Iterator[Span]:
    """ "Use X as the password" and "X is my API key"."""
    earliest = max(start - 160, 0)
    if " as " not in text[max(start - 32, 0) : start] and " is " not in text[max(start - 32, 0) : start]:
        return
    words = words_between(text, earliest, start)
    count = len(words)
    while words and words[-1][1].lower() in _BEFORE_NAME:
        words.pop()
    is_linked = 1 < len(words) < count and words[-1][1] in ("as", "is")
    if is_linked and (span := _standing_out(*words[-2], shortest)):
        yield span


def _second_of_pair(words: list[tuple[int, str]]) -> Iterator[Span]:
    """ "The credentials are admin:X", "login: admin / X" and "log in as admin with X"."""
    for index, (_, word) in enumerate(words[:-1]):
        lowered = word.lower()
        is_linked = lowered in _LINKS or lowered in ("with", "using") or word.endswith(":")
        if word.endswith(".") or (not is_linked and words[0][1].lower() not in _QUALIFIERS):
            return
        if not is_linked:
            continue
        (start, user), *rest = words[index + 1 :]
        cut = min((user.find(mark) for mark in ":/" if mark in user), default=0)
        second = (start + cut + 1, user[cut + 1 :]) if cut and "/" not in user[cut + 1 :] else (0, "")
        if len(rest) > 1 and rest[0][1] in _PAIR_LINKS and not cut:
            second = rest[1]
        if span := _standing_out(*second, 6):
            yield span


def _standing_out(start: int, word: str, shortest: int) -> Span | None:
    start += len(word) - len(word.lstrip(_WRAPPING))
    value = word.lstrip(_WRAPPING).rstrip(_WRAPPING + ".,;?")
    is_name = value.endswith(":") or "=" in value.rstrip("=") or (value.isupper() and "_" in value) or value[:1] == "@"
    is_hash = shortest >= 20 and values.is_hash_or_uuid(value)
    return (start, start + len(value)) if not is_name and not is_hash and values.stands_out(value, shortest) else None
