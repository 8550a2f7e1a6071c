"""Obsidian's `[[links]]`: where they are in a line, and which note each names."""

import os

from heimdall.guard.paths import native_path, readable_path

_LONGEST_SUFFIX = 6


def find_wikilinks(line: str) -> list[tuple[int, int, str]]:
    """The start, end and target of each. A target keeps its section, and not its title."""
    found = []
    offset = 0
    for piece in line.split("]]")[:-1]:
        start, end = piece.rfind("[["), offset + len(piece) + 2
        # `[[A]](a.md)` is a Markdown link with brackets in its title.
        if start >= 0 and not piece.endswith("\\", 0, start) and not line.startswith("(", end):
            target = piece[start + 2 :].partition("|")[0].removesuffix("\\").strip()  # A table needs `\|`.
            if target and "[" not in target and "]" not in target:
                found.append((offset + start, end, target))
        offset = end
    return found


def page_path(target: str) -> str:
    """The Markdown file that a target names, or nothing for a section of the index itself."""
    page = native_path(target.partition("#")[0].strip())
    return page if not page or page[-3:].lower() == ".md" else f"{page}.md"


def may_be_attachment(target: str) -> bool:
    """`[[chart.png]]` may, and `[[release 1.2]]` may not."""
    suffix = os.path.splitext(target.partition("#")[0].strip())[1][1:].lower()
    return suffix != "md" and suffix[:1].isalpha() and suffix.isalnum() and len(suffix) <= _LONGEST_SUFFIX


class Pages:
    """Finds a note by the end of its path, in any letter case. Of several, the one nearest to the index wins."""

    def __init__(self, folder: str, names: list[str]) -> None:
        self._folder = _folded(folder)
        self._whole: dict[str, str] = {}
        self._by_ending: dict[str, str] = {}
        for name in sorted(names, key=lambda name: name.count("/")):
            ending = _folded(name)
            self._whole.setdefault(ending, name)
            while ending := ending.partition("/")[2]:
                self._by_ending.setdefault(ending, name)

    def named(self, path: str) -> str | None:
        key = _folded(os.path.normpath(path)).lstrip("/")
        name = self._whole.get(key) or (None if path.startswith(("./", "/")) else self._by_ending.get(key))
        # A vault may start above the index, and its paths then begin with the index's own folder.
        slash = key.find("/")
        while name is None and 0 <= slash < len(self._folder):
            if self._folder.endswith(f"/{key[:slash]}"):
                name = self._whole.get(key[slash + 1 :])
            slash = key.find("/", slash + 1)
        return name


def _folded(path: str) -> str:
    return readable_path(path).lower()
