"""Finding the prose in a text: code is dropped, wrapped lines are joined, and list items keep their lead-in."""

import re
from collections.abc import Iterator

from heimdall.base.record import Record
from heimdall.memory.extraction import lexicon
from heimdall.memory.extraction.verbs import RELATION_WORDS
from heimdall.memory.learning import grammar
from heimdall.memory.learning.marks import BULLET, CODE_BLOCK, LINE_CLOSERS, SENTENCE_END, WRAPPED_WIDTH, as_typed

_CODE_LINE = re.compile(
    r"//|/\*|\$ |>>> |at \S+\(|(?:(?:public|private|export|default|abstract|final) )*(?:class|interface) \S+ extends "
)
_MARKER = re.compile(rf"(?:> ?){{0,4}}(?:(?P<bullet>{BULLET})\s+(?P<box>\[[ xX]\] )?|(?P<heading>#{{1,6}} ))?")
_OPEN_ENDED = grammar.FUNCTION_WORDS | lexicon.HEDGES | RELATION_WORDS
_CONTINUING = grammar.PREPOSITIONS | grammar.CONJUNCTIONS | grammar.AUXILIARIES | RELATION_WORDS | {"which", "that"}
_LONGEST_SENTENCE = 2000
_LONGEST_LEAD_IN = 200


class Sentence(Record):
    text: str
    # For a list item, the line or heading that introduced the list.
    lead_in: str = ""


def sentences(text: str) -> Iterator[Sentence]:
    """An empty sentence stands for a blank line or for code."""
    lead_in = ""
    for kind, paragraph in _paragraphs(text):
        parts = [part for part in SENTENCE_END.split(paragraph) if part]
        if not parts:
            yield Sentence("")
        for part in parts:
            if len(part) <= _LONGEST_SENTENCE and kind != "open task":
                yield Sentence(part, lead_in if kind == "item" else "")
        if parts and kind in ("heading", "text"):
            introduces = kind == "heading" or parts[-1].rstrip("*").endswith(":")
            lead_in = parts[-1][-_LONGEST_LEAD_IN:] if introduces else ""


def _paragraphs(text: str) -> Iterator[tuple[str, str]]:
    """Each heading, item, open task, run of text and gap."""
    kind, lines = "", list[str]()
    in_code = after_blank = False
    prose = CODE_BLOCK.sub("\n\n", as_typed(text))
    for raw in prose.splitlines():
        line = raw.strip()
        if after_blank and not line:
            continue
        marker = _MARKER.match(line)
        assert marker
        is_indented = raw.startswith(("    ", "\t")) and not (marker["bullet"] and kind != "text")
        in_code = is_indented and (in_code or after_blank or (bool(lines) and lines[-1].endswith(":")))
        in_code = in_code and not (marker["bullet"] and not after_blank)
        after_blank = not line
        line = "" if in_code or line.endswith("{") or _CODE_LINE.match(line) else line[marker.end() :]
        is_marked = marker["bullet"] or marker["heading"]
        if lines and (not line or is_marked or kind == "heading" or not _continues(lines[-1], line)):
            yield kind, " ".join(lines)
            lines = []
        if line:
            kind = kind if lines else _kind(marker)
            lines.append(line)
        else:
            yield "gap", ""
    if lines:
        yield kind, " ".join(lines)


def _kind(marker: re.Match[str]) -> str:
    if marker["bullet"]:
        return "open task" if marker["box"] == "[ ] " else "item"
    return "heading" if marker["heading"] else "text"


def _continues(before: str, line: str) -> bool:
    """Whether a line break only wraps a sentence. Notes often hold one statement a line, with no full stop."""
    if before.endswith(LINE_CLOSERS):
        return False
    last = before.rpartition(" ")[2].lower()
    if last in _OPEN_ENDED or last.endswith((",", "n't")) or line.partition(" ")[0] in _CONTINUING:
        return True
    return len(before) >= WRAPPED_WIDTH and line[0].islower() and RELATION_WORDS.isdisjoint(line.split(" ", 3)[1:2])
