"""The faults that a tool call adds to a note or an index. Those that were there before are left to `check`."""

import os

from heimdall.base.record import Record
from heimdall.guard.findings import counted_text, is_dead, unindexed
from heimdall.guard.index import limits, qwen
from heimdall.guard.index.pointers import Coverage, coverage
from heimdall.guard.notes.folder import Folder, is_index, read_text
from heimdall.guard.notes.rules import Fault, added_faults, note_faults
from heimdall.guard.roots import Root


class Call(Record):
    """By real path: each file's root, its text after the call or None if it is deleted, and where it comes from."""

    roots: dict[str, Root]
    pending: dict[str, str | None]
    origins: dict[str, str]


class Overflow(Record):
    """The index, or its part up to `last_line`, must lose so many lines and characters for `unloaded` to load."""

    unloaded: list[str]
    last_line: int | None
    lines: int
    chars: int


def note_change_faults(path: str, text: str, call: Call) -> list[Fault]:
    host = call.roots[path].host
    faults = note_faults(text, host)
    origin = call.origins.get(path, path)
    # A file that becomes a note answers for all its faults.
    if not faults or origin not in call.roots or not os.path.exists(origin) or is_index(*os.path.split(origin)):
        return faults
    return added_faults(text, host, read_text(origin), call.roots[origin].host)


class IndexChange:
    """Compares a text for an index with the one on disk, which is read only once a fault is found."""

    def __init__(self, path: str, call: Call) -> None:
        self.root = call.roots[path]
        self.folder = Folder(os.path.dirname(path), call.pending)
        self.creates = not os.path.exists(path)
        self._is_alone = len(call.pending) == 1
        self.is_first_and_alone = self.creates and self._is_alone
        self._path = path
        prefix = f"{self.folder.path}/"
        self._old_names = {new.removeprefix(prefix): old.removeprefix(prefix) for new, old in call.origins.items()}
        self._text_on_disk = "" if self.creates else None
        self._found_on_disk: Coverage | None = None

    def lacking(self, text: str, found: Coverage) -> list[str]:
        """The notes that the call leaves without a pointer. A new index answers for all, if it has room for them."""
        names = unindexed(text, self.folder, found, self.root)
        if names and not self.creates:
            backlog = set(self._before().missing)
            names = [name for name in names if self._old_name(name) not in backlog]
        if not names or (self.root.dialect.writes_own_index and qwen.is_regenerated(text, self.folder, found)):
            return []
        has_room = limits.loaded_size(text)[0] + len(names) <= limits.MAX_LINES and limits.fits(
            limits.appended(text, self.pointer_lines(names, with_summary=False))
        )
        return names if has_room else list(filter(self.had_pointer, names))

    def overflow(self, text: str, found: Coverage) -> Overflow | None:
        """An index that was too long already is at fault only for the pointers that now fall past the limit."""
        text = counted_text(text, self.root)
        if limits.fits(text):
            return None
        notes, dead = self._unloaded(text, found)
        old_text = self._old_text()
        if limits.fits(old_text):
            return Overflow([*notes, *dead], None, *limits.excess(text))
        if self._is_alone and self._keeps_the_tail(text, notes):
            return None
        old = self._before()
        old_notes, old_dead = self._unloaded(old_text, old)
        old_targets = {link.target for link in old.unmatched}
        added = {name: line for name, line in notes.items() if self._old_name(name) not in old_notes}
        is_pushed_out = any(map(self.had_pointer, added))
        added |= {target: line for target, line in dead.items() if target not in old_targets}
        # To mend a dead pointer where it stands adds nothing.
        if not is_pushed_out and len(added) <= len(old_dead.keys() - dead.keys()):
            return None
        last_line = max(added.values())
        return Overflow(list(added), last_line, *limits.excess(text, last_line))

    def had_pointer(self, name: str) -> bool:
        return self._old_name(name) in self._before().pointers

    def pointer_lines(self, names: list[str], with_summary: bool) -> list[str]:
        return [limits.pointer_line(self.folder.note(name), with_summary) for name in names]

    def _old_name(self, name: str) -> str:
        return self._old_names.get(name, name)

    def _old_text(self) -> str:
        if self._text_on_disk is None:
            self._text_on_disk = counted_text(read_text(self._path), self.root)
        return self._text_on_disk

    def _before(self) -> Coverage:
        if self._found_on_disk is None:
            folder = self.folder if self._is_alone else Folder(self.folder.path, {})
            self._found_on_disk = coverage(self._old_text(), folder)
        return self._found_on_disk

    def _keeps_the_tail(self, text: str, unloaded: dict[str, int]) -> bool:
        """Whether nothing is new past the limit. It spares most edits a second pass over all of a long index."""
        old_head, old_tail = limits.split_at_limit(self._old_text())
        if not old_tail.endswith(limits.split_at_limit(text)[1]):
            return False
        return unloaded.keys().isdisjoint(coverage(old_head, self.folder).pointers)

    def _unloaded(self, text: str, found: Coverage) -> tuple[dict[str, int], dict[str, int]]:
        """The notes, and the targets still to be written, whose first pointer is past the limit; with its line."""
        cut = limits.first_unloaded_line(text) or 0
        notes = {name: links[0].line for name, links in found.pointers.items() if links[0].line >= cut}
        late = (link for link in found.unmatched if link.line >= cut)
        return notes, {link.target or "": link.line for link in late if is_dead(link, self.folder, self.root)}
