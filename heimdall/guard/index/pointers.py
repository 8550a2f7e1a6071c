"""Matches an index's links with the notes in its folder."""

import os

from heimdall.base.record import Record
from heimdall.guard.index.links import Link, find_links
from heimdall.guard.index.wikilinks import Pages, page_path
from heimdall.guard.notes.folder import Folder
from heimdall.guard.notes.rules import qwen_lists, qwen_wording
from heimdall.guard.one_line import letters
from heimdall.guard.paths import absolute, native_path, percent_decode, utf8

# Qwen Code ends a target after this many characters of the path, and still closes the link.
_QWEN_PATH_CHARS = 120
# It shortens long titles too, so only their start is compared.
_TITLE_LETTERS = 40


class Coverage(Record):
    """`pointers` maps a note to its links, in order. `unmatched` links lead to no note."""

    pointers: dict[str, list[Link]]
    missing: list[str]
    unmatched: list[Link]


def coverage(text: str, folder: Folder) -> Coverage:
    resolver = _Resolver(folder)
    pointers: dict[str, list[Link]] = {}
    cut, unmatched = [], []
    for link in find_links(text):
        if link.target is None or link.cut_title is not None:
            cut.append(link)
        elif (name := (resolver.note_named if link.is_wiki else resolver.note_at)(link.target)) is not None:
            pointers.setdefault(name, []).append(link)
        elif not link.is_wiki and len(percent_decode(link.target).decode(errors="replace")) == _QWEN_PATH_CHARS:
            cut.append(link)
        else:
            unmatched.append(link)
    if cut:
        unmatched += _match_cut_links(cut, folder, pointers)
    return Coverage(pointers, [name for name in folder.names if name not in pointers], unmatched)


class _Resolver:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._names = set(folder.names)
        self._by_identity: dict[tuple[int, int] | None, str] = {}
        self._pages: Pages | None = None

    def note_named(self, target: str) -> str | None:
        path = page_path(target)
        if path in self._names:
            return path
        if not path or "\0" in path:
            return None
        self._pages = self._pages or Pages(self._folder.path, self._folder.names)
        return self._pages.named(path) or self._same_file([path])

    def note_at(self, target: str) -> str | None:
        if target in self._names and "%" not in target:
            return target
        paths = possible_paths(target)
        return next((path for path in paths if path in self._names), None) or self._same_file(paths)

    def _same_file(self, paths: list[str]) -> str | None:
        """For an absolute path, a way round through `..` or a symlink, or another letter case on macOS."""
        identity = next(filter(None, map(self._identity, paths)), None)
        if identity is None:
            return None
        if not self._by_identity:
            self._by_identity = {self._identity(f"./{name}"): name for name in self._folder.names}
        return self._by_identity.get(identity)

    def _identity(self, path: str) -> tuple[int, int] | None:
        try:
            info = os.stat(absolute(path, self._folder.path))
        except OSError:
            return None
        return info.st_dev, info.st_ino


def possible_paths(target: str) -> list[str]:
    """The paths that a target may mean, likeliest first: people leave `#`, `%` and backslashes unescaped."""
    target = target.removeprefix("file://")
    if "://" in target or target.startswith("mailto:"):
        return []
    spellings = [target.partition("#")[0].partition("?")[0], target.rpartition("#")[0], target]
    if "\\" in target:
        spellings += [spellings[0].replace("\\", ""), spellings[0].replace("\\", "/")]
    paths = [
        os.path.normpath(path)
        for spelling in dict.fromkeys(spellings)
        for path in (os.fsdecode(percent_decode(spelling)), native_path(spelling))
        if path and "\0" not in path
    ]
    return list(dict.fromkeys(paths))


def section(link: Link, name: str) -> str:
    """The part of the note `name` that a link leads to, spelled alike for both kinds of link."""
    target = link.target or ""
    if "#" not in target:
        return ""
    marks_in_name = 0 if "%23" in target else name.count("#")
    anchor = "#".join(target.split("#")[marks_in_name + 1 :])
    return "-".join(percent_decode(anchor).decode(errors="replace").lower().split())


def _match_cut_links(links: list[Link], folder: Folder, pointers: dict[str, list[Link]]) -> list[Link]:
    """Give each cut link to one note that lacks an entry: by title and path if possible, else by path alone.

    Returns the links that fit no note at all.
    """
    # Where several notes fit, Qwen Code means the newest of those that it can read.
    waiting = [name for name in folder.names if not any(link.is_entry for link in pointers.get(name, ()))]
    waiting.sort(key=lambda name: (name in pointers, not qwen_lists(folder.text(name)), -folder.modified(name)))
    titled = {name: _title_key(qwen_wording(folder.text(name))[0]) + b"/" + os.fsencode(name) for name in waiting}
    links = _share_out([(_titled_start(link), link) for link in links], titled, pointers)
    paths = {name: os.fsencode(name) for name in waiting if name not in pointers}
    starts = [(_target_start(link.target), link) for link in links if link.target is not None]
    left = set(_share_out(starts, paths, pointers))
    known = sorted(map(os.fsencode, folder.names))
    return [link for start, link in starts if link in left and not _starts_any(start, known)]


def _title_key(title: str) -> bytes:
    return utf8(letters(title)[:_TITLE_LETTERS])


def _titled_start(link: Link) -> bytes:
    title = _title_key(link.cut_title or "")
    return title if link.target is None else title + b"/" + _target_start(link.target)


def _target_start(text: str) -> bytes:
    """The cut may fall inside a percent escape."""
    partial = text.find("%", max(len(text) - 2, 0))
    return percent_decode((text[:partial] if partial >= 0 else text).removeprefix("./"))


def _share_out(starts: list[tuple[bytes, Link]], keys: dict[str, bytes], pointers: dict[str, list[Link]]) -> list[Link]:
    """Each note takes the link with the longest start of its key. Returns the links that are left."""
    free: dict[bytes, list[Link]] = {}
    for start, link in starts:
        free.setdefault(start, []).append(link)
    lengths = sorted({len(start) for start in free}, reverse=True)
    for name, key in keys.items():
        if links := next(filter(None, (free.get(key[:length]) for length in lengths)), None):
            pointers[name] = sorted([*pointers.get(name, ()), links.pop()], key=lambda link: link.line)
    return [link for links in free.values() for link in links]


def _starts_any(start: bytes, ordered: list[bytes]) -> bool:
    from bisect import bisect_left  # Few indexes have a cut link.

    position = bisect_left(ordered, start)
    return position < len(ordered) and ordered[position].startswith(start)
