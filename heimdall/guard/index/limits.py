"""How much of an index the hosts load, and the lines that point to notes."""

from heimdall.guard.index.links import index_lines
from heimdall.guard.notes.folder import Note
from heimdall.guard.notes.rules import name_from_file
from heimdall.guard.one_line import first_line, plain
from heimdall.guard.paths import percent_encode

MAX_LINES = 200
MAX_CHARS = 25_000
LINE_CHARS = 150
_TITLE_CHARS = 60
_LEAST_SUMMARY_CHARS = 30


def loaded_size(text: str) -> tuple[int, int]:
    """Lines and characters as the hosts count them: blank space at either end is free."""
    text = text.removeprefix("\ufeff").strip()
    return (len(index_lines(text)), script_length(text)) if text else (0, 0)


def script_length(text: str) -> int:
    """The hosts are JavaScript, where a character beyond U+FFFF counts twice."""
    return len(text.encode("utf-16", "surrogatepass")) // 2 - 1  # Less the BOM; `utf-16-le` would load a module.


def fits(text: str) -> bool:
    lines, chars = loaded_size(text)
    return lines <= MAX_LINES and chars <= MAX_CHARS


def first_unloaded_line(text: str) -> int | None:
    """The number of the first line that the hosts do not load whole, if there is one."""
    if fits(text):
        return None
    text = text.removeprefix("\ufeff")
    content = text.lstrip()
    blank_lines = len(index_lines(text[: len(text) - len(content)])) - 1
    # One character past the limit, which may be the end of a line that just fits; and one for the codec's BOM.
    units = content[: MAX_CHARS + 1].encode("utf-16", "surrogatepass")[: 2 * (MAX_CHARS + 2)]
    return blank_lines + min(len(index_lines(units.decode("utf-16", "replace"))), MAX_LINES + 1)


def split_at_limit(text: str) -> tuple[str, str]:
    """The lines that the hosts load, and the rest from the line end before it; with LF line ends."""
    lines = index_lines(text)
    loaded = (first_unloaded_line(text) or len(lines) + 1) - 1
    return "\n".join(lines[:loaded]), "\n".join(["", *lines[loaded:]])


def excess(text: str, last_line: int | None = None) -> tuple[int, int]:
    """By how many lines and characters the index, or its part that ends with `last_line`, is too long."""
    if last_line is not None:
        text = line_ending(text).join(index_lines(text)[:last_line])
    lines, chars = loaded_size(text)
    return max(lines - MAX_LINES, 0), max(chars - MAX_CHARS, 0)


def leading(lines: list[str], room: int, gap: int = 1) -> list[str]:
    """As many of the first lines as fit in `room` characters, with `gap` more after each."""
    for count, line in enumerate(lines):
        room -= script_length(line) + gap
        if room < 0:
            return lines[:count]
    return lines


def pointer_line(note: Note, with_summary: bool = True) -> str:
    """`- [Title](file.md) — summary`, for a note whose path is relative to the index. The link is never cut."""
    title = plain(note.name or "", _TITLE_CHARS) or plain(name_from_file(note.path), _TITLE_CHARS)
    title = title.replace("[", "(").replace("]", ")").replace("\\", "/").replace("`", "'")
    link = f"- [{title}]({percent_encode(note.path)})"
    if not with_summary:
        return link
    room = max(LINE_CHARS - len(link) - 3, _LEAST_SUMMARY_CHARS)
    return f"{link} \u2014 {plain(note.description or first_line(note.body), room) or title}"


def line_ending(text: str) -> str:
    """The one that most lines have."""
    crlf = text.count("\r\n")
    uses = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return max(uses, key=uses.__getitem__)


def appended(text: str, lines: list[str]) -> str:
    """The index, untouched, with lines after it that end as its own do."""
    ending = line_ending(text)
    unfinished = text.removeprefix("\ufeff") and not text.endswith(("\n", "\r"))
    return text + (ending if unfinished else "") + "".join(line + ending for line in lines)
