"""Recognises an index that Qwen Code made itself, which leaves some notes out on purpose."""

from heimdall.guard.index import limits
from heimdall.guard.index.links import ELLIPSIS, index_lines
from heimdall.guard.index.pointers import Coverage
from heimdall.guard.notes.folder import Folder
from heimdall.guard.notes.frontmatter import TYPES
from heimdall.guard.notes.rules import qwen_lists, qwen_wording
from heimdall.guard.one_line import letters

_OVERFLOW_NOTICE = "> WARNING: MEMORY.md is too large"


def without_notice(text: str) -> str:
    """Qwen Code fills the index to the limit, and then adds a warning past it."""
    before, _, last = text.rstrip().rpartition("\n")
    return before if last.startswith(_OVERFLOW_NOTICE) else text


def lacking(text: str, folder: Folder, found: Coverage) -> list[str]:
    """The notes without a pointer, less those that Qwen Code leaves out of a full index or of team memory's."""
    names, is_team_memory = found.missing, folder.path.endswith("/team-memory")
    if not names:
        return names
    # Qwen Code writes no wikilinks, but copies those in a description.
    entered = {name for name, links in found.pointers.items() if not all(link.is_wiki for link in links)}
    if is_team_memory:
        # There, one line stands for all the notes with the same description.
        listed = {_team_key(folder.text(name)) for name in entered} - {""}
        names = [name for name in names if _team_key(folder.text(name)) not in listed]
    if not names or not _is_full(text, len(entered)):
        return names
    if is_team_memory:
        last = max(entered)
        return [name for name in names if name < last]
    oldest = min(map(folder.modified, entered))
    return [name for name in names if folder.modified(name) > oldest]


def is_regenerated(text: str, folder: Folder, found: Coverage) -> bool:
    """Whether the index lacks only notes that Qwen Code would leave out too."""
    names = lacking(text, folder, found)
    if not names:
        return True
    if any(qwen_lists(folder.text(name)) for name in names):
        return False
    # Anyone can leave a broken note out, so here the wording must be Qwen Code's as well.
    lines = index_lines(without_notice(text).rstrip())
    owners = {link.line: name for name, links in found.pointers.items() for link in links if not link.is_wiki}
    return not text or all(
        number in owners and _is_worded_by_qwen(line, folder.text(owners[number]))
        for number, line in enumerate(lines, 1)
    )


def _is_full(text: str, entries: int) -> bool:
    """One entry a line, and no room for another."""
    lines, chars = limits.loaded_size(without_notice(text))
    return entries == lines and (lines >= limits.MAX_LINES or chars + limits.LINE_CHARS >= limits.MAX_CHARS)


def _team_key(note_text: str) -> str:
    return " ".join(qwen_wording(note_text)[1].lower().split()).rstrip(".,;:!?)]}'\"`").strip()


def _is_worded_by_qwen(line: str, note_text: str) -> bool:
    if line.endswith(ELLIPSIS):
        return True
    title, description = qwen_wording(note_text)
    shown_title, _, rest = line.partition("](")
    summary = rest.partition(") \u2014 ")[2].partition(" (also: ")[0]
    titled = shown_title.endswith(ELLIPSIS) or letters(shown_title) == letters(title)
    return titled and (letters(summary) == letters(description) if description else summary in TYPES)
