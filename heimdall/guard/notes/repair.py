"""Repairs to frontmatter that have only one right answer. No word is taken out, and the body is never touched."""

from heimdall.guard.notes import frontmatter
from heimdall.guard.notes.frontmatter import FENCE, Frontmatter
from heimdall.guard.notes.rules import field_line, is_bare_type, name_from_file, note_faults, reads_by_line
from heimdall.guard.one_line import plain


def repaired(path: str, text: str, host: str) -> str:
    """The note with every certain repair made, or as it is if there is none."""
    head = frontmatter.parse(text)
    faults = {fault.code for fault in note_faults(text, host)}
    if head is None or not faults or frontmatter.line_separator(text) != "\n":
        return text
    for step in (_open_cleanly, _spell_keys, _make_type_bare, _add_name):
        attempt = "\n".join(step(head.head.split("\n"), head, path, host)) + head.body
        if _is_improvement(attempt, head, faults, host):
            return repaired(path, attempt, host)
    return text


def _is_improvement(attempt: str, old: Frontmatter, old_faults: set[str], host: str) -> bool:
    """In odd frontmatter one new line can change how others read, so every step has to prove itself."""
    new = frontmatter.parse(attempt)
    if new is None or new.body != old.body or new.known_type() != old.known_type():
        return False
    kept = all(new.value(key) == field.value for key, field in old.fields.items() if field.value and key != "type")
    return kept and {fault.code for fault in note_faults(attempt, host)} < old_faults


def _open_cleanly(lines: list[str], head: Frontmatter, path: str, host: str) -> list[str]:
    """Take away a BOM and blank space around the opening fence."""
    opening = next(number for number, line in enumerate(lines) if FENCE in line)
    return [FENCE + _return_of(lines[opening]), *lines[opening + 1 :]]


def _spell_keys(lines: list[str], head: Frontmatter, path: str, host: str) -> list[str]:
    for key in ("name", "description"):
        if field := head.fields.get(key):
            lines[field.line - 1] = f"{key}:{lines[field.line - 1].partition(':')[2]}"
    return lines


def _make_type_bare(lines: list[str], head: Frontmatter, path: str, host: str) -> list[str]:
    """A nested type stays where it is, beside the new flat one. A comment moves to a line of its own."""
    types, kind = head.types(), head.known_type()
    is_certain = kind is not None and all(field.value == kind for field in types)
    if not reads_by_line(host) or not is_certain or is_bare_type(types[0]):
        return lines
    if types[0].key != "type":
        closing = max(number for number, line in enumerate(lines) if line.startswith(FENCE))
        return _with_line(lines, head, "type", f"type: {kind}", closing)
    number = types[0].line - 1
    ending = _return_of(lines[number])
    _, mark, comment = lines[number].partition(" #")
    lines[number : number + 1] = [f"type: {kind}{ending}", *([f"#{comment}"] if mark else [])]
    return lines


def _add_name(lines: list[str], head: Frontmatter, path: str, host: str) -> list[str]:
    """The name is the note's title or, as the hosts ask, its file name. Without a type it may be no note at all."""
    if head.value("name") or head.known_type() is None:
        return lines
    name = plain(head.value("title") or "", 200) or name_from_file(path)
    after_opening = next(number for number, line in enumerate(lines) if FENCE in line) + 1
    return _with_line(lines, head, "name", field_line("name", name, host), after_opening)


def _with_line(lines: list[str], head: Frontmatter, key: str, line: str, position: int) -> list[str]:
    """Insert the line, or put it in the place of the same key with no value."""
    empty = head.fields.get(key)
    if empty and not empty.source.partition(":")[2].strip(" \t\"'"):
        lines[empty.line - 1] = line + _return_of(lines[empty.line - 1])
    else:
        lines.insert(position, line + _return_of(lines[position - 1]))
    return lines


def _return_of(line: str) -> str:
    return "\r" if line.endswith("\r") else ""
