"""What each host needs of a note's frontmatter, and the frontmatter that would satisfy it."""

import os

from heimdall.base.record import Record
from heimdall.guard.notes import frontmatter
from heimdall.guard.notes.frontmatter import BOM, FENCE, TYPES, Field, Frontmatter
from heimdall.guard.one_line import first_line, plain
from heimdall.guard.paths import readable_path
from heimdall.known.hosts import NOTE_HOSTS

TYPE_CHOICES = f"{', '.join(TYPES[:-1])} or {TYPES[-1]}"
_VALUE_WIDTH = 400
_START_CHARS = 4000


class Fault(Record):
    """`code` is stable, for scripts. `line` counts from 1."""

    line: int
    code: str
    message: str


def reads_by_line(host: str) -> bool:
    return NOTE_HOSTS[host].notes.reads_by_line


def note_faults(text: str, host: str) -> list[Fault]:
    head = frontmatter.parse(text)
    if head is None:
        if frontmatter.opens_frontmatter(text):
            return [Fault(1, "unclosed-frontmatter", "the frontmatter has no closing --- line")]
        return [Fault(1, "no-frontmatter", "no frontmatter: a note starts with name, description and type")]
    by_line, reader = reads_by_line(host), NOTE_HOSTS[host].title
    dropped = f"so {reader} drops the note"
    faults = _opening_faults(text, dropped) if by_line else []
    for key in ("name", "description"):
        field = head.fields.get(key)
        if field is None or not field.value:
            faults.append(Fault(field.line if field else 1, f"no-{key}", f"the frontmatter has no {key}"))
        elif by_line and not field.source.startswith(f"{key}:"):
            faults.append(Fault(field.line, f"{key}-form", f"{reader} reads the {key} only from a line `{key}: ...`"))
    return faults + _type_faults(head, by_line, dropped)


def added_faults(text: str, host: str, before: str, host_before: str) -> list[Fault]:
    """The faults that the note did not have `before`. One wrong type in place of another is a new fault."""
    known = _open_and_hidden_faults(before, host_before)
    return [fault for fault in note_faults(text, host) if _identity(fault) not in known]


def _identity(fault: Fault) -> str:
    return fault.message if fault.code == "unknown-type" else fault.code


def _open_and_hidden_faults(text: str, host: str) -> set[str]:
    """A missing fence hides the faults of the keys, and a wrong value those of its form, until it is mended."""
    faults, hidden = note_faults(text, host), set()
    head = frontmatter.parse(text)
    if head is None:
        hidden |= {"no-name", "no-description", "no-type"}
        lines = text.removeprefix(BOM)[:_START_CHARS].splitlines()
        fenced = "\n".join([FENCE, *(line for line in lines if not line.startswith(FENCE)), FENCE])
        head = frontmatter.parse(fenced)
        faults += note_faults(fenced, host)
    if head and reads_by_line(host):
        faults += _opening_faults(text)
        hidden |= {f"{key}-form" for key, field in head.fields.items() if not field.source.startswith(f"{key}:")}
        for field in head.types()[:1]:
            if field.key != "type":
                hidden.add("nested-type")
            if field.source.partition(":")[2].strip() != field.value:
                hidden.add("type-form")
    return hidden | set(map(_identity, faults))


def qwen_lists(text: str) -> bool:
    """Whether Qwen Code puts this note in the index that it makes. It asks only for a type."""
    head = frontmatter.parse(text)
    return head is not None and not _opening_faults(text) and not _type_faults(head, by_line=True)


def qwen_wording(text: str) -> tuple[str, str]:
    """The title and description that Qwen Code sees: the rest of each key's line, so a folded value is `>`."""
    head = frontmatter.parse(text)
    lines = (field.source.partition(":") for field in (head.fields.values() if head else ()))
    written = {key: value.strip() for key, _, value in lines}
    return written.get("name") or written.get("title") or written.get("type", ""), written.get("description", "")


def _opening_faults(text: str, dropped: str = "") -> list[Fault]:
    faults = []
    if text.startswith(BOM):
        faults.append(Fault(1, "bom", f"the file starts with a byte order mark (BOM), {dropped}"))
    if frontmatter.line_separator(text) == "\r":
        faults.append(Fault(1, "line-ends", f"the lines end in CR alone, {dropped}"))
    elif not text.removeprefix(BOM).startswith((FENCE + "\n", FENCE + "\r\n")):
        faults.append(Fault(1, "opening-line", f"the first line is not exactly ---, {dropped}"))
    return faults


def _type_faults(head: Frontmatter, by_line: bool, dropped: str = "") -> list[Fault]:
    types = head.types()
    if not types:
        return [Fault(1, "no-type", f"the frontmatter has no type: use {TYPE_CHOICES}")]
    field = types[0]
    if field.value not in TYPES and (by_line or head.known_type() is None):
        return [Fault(field.line, "unknown-type", f'the type "{plain(field.value, 40)}" is not {TYPE_CHOICES}')]
    if not by_line or is_bare_type(field):
        return []
    if field.key != "type":
        return [Fault(field.line, "nested-type", f"the type is nested under metadata, {dropped}")]
    quoted = field.source.partition(":")[2].lstrip().startswith(("'", '"'))
    problem = "the type is quoted" if quoted else f"the line is not exactly `type: {field.value}`"
    return [Fault(field.line, "type-form", f"{problem}, {dropped}")]


def is_bare_type(field: Field) -> bool:
    return field.key == "type" and field.source.startswith("type:") and field.source[5:].strip() == field.value


def suggested_frontmatter(relative_path: str, text: str, host: str) -> list[str]:
    """Lines that pass as they stand. They keep what the note says, and fill each gap from its file name or body."""
    head = frontmatter.parse(text) or _what_was_meant(text)
    name = plain(head.value("name") or "", _VALUE_WIDTH) or name_from_file(relative_path)
    description = plain(head.value("description") or "", _VALUE_WIDTH) or plain(first_line(head.body), 120) or name
    words = relative_path.lower().replace("/", "_").replace("-", "_").split("_")
    kind = head.known_type() or (words[0] if words[0] in TYPES else "project")
    return [FENCE, field_line("name", name, host), field_line("description", description, host), f"type: {kind}", FENCE]


def _what_was_meant(text: str) -> Frontmatter:
    """The keys in the first paragraph of a note whose fences are missing."""
    start = text.removeprefix(BOM).lstrip().removeprefix(FENCE).lstrip()[:_START_CHARS].replace("\r\n", "\n")
    paragraph, _, rest = start.partition("\n\n")
    head = frontmatter.parse(f"{FENCE}\n{paragraph}\n{FENCE}\n{rest}")
    if head and head.fields.keys() & {"name", "description", "type"}:
        return head
    return Frontmatter({}, "", start)


def name_from_file(path: str) -> str:
    return plain(readable_path(os.path.basename(path)).removesuffix(".md"), _VALUE_WIDTH) or "note"


def field_line(key: str, value: str, host: str) -> str:
    """A host that reads by line shows quotes as part of the value, so it gets them only where it would misread."""
    special = value.startswith(tuple("\"'>|"))
    if not reads_by_line(host):
        special |= value.startswith(tuple("[]{}#&*!%@`-?,")) or ": " in value + " " or " #" in value
    if special:
        value = '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return f"{key}: {value}"
