"""Passwords in SQL statements that create or change a user."""

from __future__ import annotations

from heimdall.base.secrets import values
from heimdall.base.secrets.spans import URL_SAFE, closing_quote, occurrences, run_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_VERBS = ("create ", "alter ", "grant ", "set ", "change ")
_OBJECTS = (" user ", " role ", " login ", " to ", " link ", " key ", " subscription ", "set password")
# In small letters, only these tell a statement from a sentence.
_OPENINGS = ("create user ", "alter user ", "create role ", "alter role ", "create login ", "grant all", "set password")


def sql_spans(text: str, folded: str) -> Iterator[Span]:
    for keyword in ("identified", "password"):
        for found in occurrences(folded, keyword):
            end = found + len(keyword)
            start = _value_start(folded, keyword, end)
            if start > end and _is_statement(text, folded, found, end):
                yield from _value(text, start, may_be_bare=keyword == "identified")


def _value_start(folded: str, keyword: str, end: int) -> int:
    """Past `BY`, `WITH plugin BY`, `FOR user =` or `(`."""
    rest = folded[end : end + 120].replace("\n", " ")
    if keyword == "identified":
        link = rest.find(" by ", 0, 48) if rest.lstrip().startswith(("by ", "with ")) else -1
        return run_end(folded, end + link + 4, " \r\n", 40) if link >= 0 else end
    start = end + (rest.find("=") + 1 if rest.startswith(" for ") else 0)
    start = run_end(folded, start, " \r\n=(", 40)
    start += folded.startswith(("n'", "e'"), start)
    return start if folded.startswith(("'", '"'), start) else end


def _is_statement(text: str, folded: str, start: int, end: int) -> bool:
    statement = " ".join(folded[max(start - 200, 0) : end].rpartition(";")[2].split())
    is_command = any(verb in statement for verb in _VERBS) and any(name in statement for name in _OBJECTS)
    if text[start:end].isupper():
        return is_command or text[start] == "I" or text.endswith(("WITH ", "ENCRYPTED "), 0, start)
    opening = max(map(statement.rfind, _OPENINGS))
    return opening >= 0 and " the " not in statement[opening:]


def _value(text: str, start: int, may_be_bare: bool) -> Iterator[Span]:
    if text.startswith(("'", '"'), start):
        start, end = start + 1, closing_quote(text, text[start], start + 1, 256)
        while end >= 0 and text.startswith("''", end):  # A quote inside the string.
            end = closing_quote(text, "'", end + 2, start + 254 - end)
    else:
        end = run_end(text, start, URL_SAFE + "#$!@", 256) if may_be_bare else start
        if text[start:end].lower() in ("password", "values", "random"):
            return
    if end > start and not values.is_placeholder(text[start:end]):
        yield start, end
