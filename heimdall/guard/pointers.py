"""Matches an index's links with the notes in its folder."""

from __future__ import annotations

import os

from heimdall.base.record import Record
from heimdall.guard.links import CUT_IN_TARGET, WHOLE, Link, find_links
from heimdall.guard.notes import Folder
from heimdall.guard.paths import absolute, native_path, percent_decode, utf8

# Qwen Code ends a target after this many characters of the path, and still closes the link.
_QWEN_PATH_CHARS = 120


class Coverage(Record):
    """`pointers` maps a note to its links, in order. `unmatched` links lead to no note."""

    pointers: dict[str, list[Link]]
    missing: list[str]
    unmatched: list[Link]


def coverage(text: str, folder: Folder) -> Coverage:
    names = set(folder.names)
    pointers: dict[str, list[Link]] = {}
    by_identity: dict[tuple[int, int], str] | None = None
    cut_targets: dict[bytes, list[Link]] = {}
    cut_titles: dict[bytes, list[Link]] = {}
    unmatched = []
    for link in find_links(text):
        if link.kind != WHOLE:
            if link.kind == CUT_IN_TARGET:
                cut_targets.setdefault(_target_start(link.text), []).append(link)
            else:
                cut_titles.setdefault(utf8(link.text), []).append(link)
            continue
        if link.text in names and "%" not in link.text:
            pointers.setdefault(link.text, []).append(link)
            continue
        paths = readings(link.text)
        name = next((path for path in paths if path in names), None)
        if name is None and (identities := [found for path in paths if (found := _identity(path, folder))]):
            # An absolute path, a way round through `..` or a symlink, or another letter case on macOS.
            if by_identity is None:
                by_identity = {found: note for note in folder.names if (found := _identity(f"./{note}", folder))}
            name = by_identity.get(identities[0])
        if name is not None:
            pointers.setdefault(name, []).append(link)
        elif len(percent_decode(link.text).decode(errors="replace")) == _QWEN_PATH_CHARS:
            cut_targets.setdefault(percent_decode(link.text), []).append(link)
        else:
            unmatched.append(link)
    if cut_targets:
        unmatched += _share_out(cut_targets, {name: os.fsencode(name) for name in folder.names}, pointers)
    if cut_titles:
        titles = {name: utf8(" ".join((folder.note(name).name or "").split())) for name in folder.names}
        unmatched += _share_out(cut_titles, titles, pointers)
    return Coverage(pointers, [name for name in folder.names if name not in pointers], unmatched)


def readings(target: str) -> list[str]:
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


def _identity(path: str, folder: Folder) -> tuple[int, int] | None:
    try:
        info = os.stat(absolute(path, folder.path))
    except OSError:
        return None
    return info.st_dev, info.st_ino


def _target_start(text: str) -> bytes:
    """The cut may fall inside a percent escape."""
    partial = text.find("%", max(len(text) - 2, 0))
    return percent_decode((text[:partial] if partial >= 0 else text).removeprefix("./"))


def _share_out(cut: dict[bytes, list[Link]], keys: dict[str, bytes], pointers: dict[str, list[Link]]) -> list[Link]:
    """Give each cut link to one note that lacks a pointer and starts like it. Returns those that fit no note."""
    lengths = sorted({len(start) for start in cut}, reverse=True)
    fitting = set()
    for name, key in keys.items():
        starts = [key[:length] for length in lengths if length <= len(key) and key[:length] in cut]
        fitting.update(starts)
        free = next((start for start in starts if cut[start]), None)
        if free is not None and name not in pointers:
            pointers[name] = [cut[free].pop()]
    return [link for start, links in cut.items() if start not in fitting for link in links]
