"""What marks itself as private: `<private>` spans and private keys."""

from __future__ import annotations

from heimdall.base.secrets.spans import ALPHANUMERIC, BASE64, occurrences, run_end, run_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_KEY_HEADERS = ("Proc-Type:", "DEK-Info:", "Version:", "Comment:")
# What a listing, a diff or a quotation puts before each line.
_MARGIN = "0123456789:|>#+-\u2192"


def private_spans(text: str, folded: str) -> Iterator[Span]:
    yield from _tagged_spans(text, folded)
    yield from _private_keys(text, folded)


def _tagged_spans(text: str, folded: str) -> Iterator[Span]:
    """Spans nest, and one that is never closed runs to the end."""
    depth = opened = 0
    tags = list(_tags(folded))
    for index, (start, end) in enumerate(tags):
        if folded[start + 1] != "/":
            following = text[slice(*tags[index + 1])] if index + 1 < len(tags) else ""
            if not _is_code_or_mention(text, start, end, following):
                opened = opened if depth else start
                depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield opened, end
    if depth:
        yield opened, len(folded)


def _tags(folded: str) -> Iterator[Span]:
    for found in occurrences(folded, "private"):
        end = run_end(folded, found + len("private"), " \t")
        if folded.startswith(">", end) and folded.endswith(("<", "</"), 0, found):
            yield folded.rindex("<", 0, found), end + 1


def _is_code_or_mention(text: str, start: int, end: int, following_tag: str) -> bool:
    """`List<Private>`, or the tag alone in backticks. A closing tag that is spelled the same makes it a span."""
    name, before = text[start + 1 : end], text[start - 1 : start]
    if following_tag == "</" + name:
        return False
    is_generic = name[0] == "P" and bool(before) and (before in ALPHANUMERIC + "_" or text.endswith("::", 0, start))
    return is_generic or before == text[end : end + 1] == "`"


def _private_keys(text: str, folded: str) -> Iterator[Span]:
    """PEM, OpenSSH and PGP blocks, also with the head or the tail cut off."""
    position = 0
    opened: Span | None = None
    while (found := folded.find("private key", position)) >= 0:
        previous, position = position, found + len("private key")
        label_start = run_start(folded, found, ALPHANUMERIC + " ", 40)
        label = folded[label_start:found].lstrip()
        if not folded.endswith("--", 0, label_start) or not label.startswith(("begin ", "end ")):
            continue
        start = run_start(folded, label_start, "-", 5)
        position += len(" block") * folded.startswith(" block", position)
        position = run_end(folded, position + folded.startswith(" -", position), "-", 5)
        if label.startswith("end "):
            if opened:
                yield opened[0], position
            elif body := _key_lines_length(text[previous:start][::-1]):
                yield start - body, position
            opened = None
        else:
            yield from _cut_off_key(text, opened, start)
            opened = start, position
    yield from _cut_off_key(text, opened, len(text))


def _cut_off_key(text: str, header: Span | None, limit: int) -> Iterator[Span]:
    if header and (body := _key_lines_length(text[header[1] : limit])):
        yield header[0], header[1] + body


def _key_lines_length(text: str) -> int:
    """How far into `text` the lines of a key reach, so that the prose beside a cut-off key stays."""
    position = length = 0
    in_header = False
    for word in text.split():
        start = text.index(word, position)
        position = start + len(word)
        encoded = len(word) - len(word.lstrip(BASE64 + "\\"))
        if in_header or not word.strip(_MARGIN) or word in _KEY_HEADERS:
            in_header = word in _KEY_HEADERS
        elif encoded >= 16 or (encoded >= 3 and not (word[1 : encoded - 1].islower() and word[:encoded].isalpha())):
            length = start + encoded
            if encoded < len(word):
                break
        else:
            break
    return length
