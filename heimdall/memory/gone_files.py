"""Whether a note names a file of the project that is no longer there."""

import os

from heimdall.base import project
from heimdall.base.files import is_within
from heimdall.base.text import printable

_MOST_ENTRIES = 4000
_MOST_NAMES = 8
_AROUND = "`'\"()[]{}<>*,;:!?"
_ENDINGS = frozenset(
    "bash bats c cc cfg cjs conf cpp cs css csv dart ex exs go gradle graphql h hpp html ini ipynb java js json jsx "  # noqa: SIM905
    "kt lock lua md mjs php pl proto py pyi rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue xml "
    "yaml yml".split()
)
_AGAINST = frozenset(("never", "not", "no", "don't", "avoid", "without"))
_PASSED_OVER = ("node_modules", "__pycache__", "venv", ".venv", ".git")


class Files:
    """Those of the project around a folder. It is searched only for a name that is not where it first looks."""

    def __init__(self, folder: str) -> None:
        self._root = project.checkout_root(folder) if folder else None
        self._folder = folder
        self._paths: list[str] | None = None
        self._is_whole = True

    def marked(self, line: str) -> str:
        """The line, with a warning if it names a file that is gone."""
        gone = [name for name in _file_names(line) if self._is_gone(name)] if self._root else []
        return f"{line} [may be out of date, file gone: {printable(', '.join(gone[:2]))}]" if gone else line

    def _is_gone(self, name: str) -> bool:
        root = self._root or ""
        if name.startswith("/"):
            return is_within(name, root) and not os.path.lexists(name)
        if any(os.path.lexists(os.path.join(start, name)) for start in (root, self._folder)):
            return False
        if self._paths is None:
            self._paths = self._walk(root)
        if any(path.endswith(f"/{name}") for path in self._paths):
            return False
        # In a project too large to search, the file's folder must show that the name starts at the top.
        return self._is_whole or ("/" in name and os.path.isdir(os.path.join(root, os.path.dirname(name))))

    def _walk(self, root: str) -> list[str]:
        paths: list[str] = []
        folders = [root]
        for folder in folders:
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if len(paths) + len(folders) > _MOST_ENTRIES:
                            self._is_whole = False
                            return paths
                        if not entry.is_dir(follow_symlinks=False):
                            paths.append(entry.path)
                        elif entry.name not in _PASSED_OVER:
                            folders.append(entry.path)
            except OSError:
                self._is_whole = False
        return paths


def _file_names(text: str) -> list[str]:
    """A file that the note warns against is not meant to be there."""
    words = text.replace("](", " ").replace("=", " ").split()
    names = (
        word.lstrip(_AROUND).rstrip(f"{_AROUND}.").partition(":")[0].removeprefix("./")
        for place, word in enumerate(words)
        if "." in word and len(word) < 200 and _AGAINST.isdisjoint(map(str.lower, words[max(place - 2, 0) : place]))
    )
    return list(dict.fromkeys(filter(_is_file_name, names)))[:_MOST_NAMES]


def _is_file_name(word: str) -> bool:
    """Not `Node.js`, `example.com/a.json`, `*.py`, `~/x.toml` or `res.json`."""
    stem, _, ending = word.rpartition(".")
    first, has_folder, _ = word.partition("/")
    is_plain = all(char.isalnum() or char in "/._-" for char in word) and "..." not in word
    if ending not in _ENDINGS or not is_plain or not stem or stem.endswith("/"):
        return False
    if has_folder:
        return "." not in first[1:]
    return "_" in stem or (ending in ("py", "sh", "rb", "sql") and "." not in stem)
