"""The notes in a memory folder."""

import os

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import read_bytes
from heimdall.base.record import Record
from heimdall.base.text import UTF16_BOMS, decode
from heimdall.guard.notes import frontmatter
from heimdall.known.hosts import INDEX_NAME

MAX_FILE_BYTES = 4 << 20
_BODY_START_CHARS = 2000


class Note(Record):
    path: str
    name: str | None
    description: str | None
    type: str | None
    body: str


def read_notes(folder: str) -> list[Note]:
    """Every note in the subtree, by path. A type is in lower case, and need not be one that the hosts know."""
    try:
        paths = [os.path.join(folder, name) for name in note_files(folder)]
        return [parse_note(path, read_text(path)) for path in paths]
    except OSError as error:
        raise HeimdallError(f"cannot read the notes: {describe(error)}") from None


def parse_note(path: str, text: str) -> Note:
    head = frontmatter.parse(text)
    if head is None:
        return Note(path, None, None, None, text.removeprefix(frontmatter.BOM))
    kind = head.known_type() or next((field.value for field in head.types() if field.value), None)
    return Note(path, head.value("name"), head.value("description"), kind, head.body)


def read_text(path: str) -> str:
    return as_text(read_bytes(path, MAX_FILE_BYTES))


def as_text(data: bytes) -> str:
    """Keeps a UTF-8 BOM, which matters to Qwen Code, so that all but UTF-16 encodes back to the same bytes."""
    return decode(data) if data.startswith(UTF16_BOMS) else data.decode("utf-8", "surrogateescape")


def markdown_files(folder: str) -> list[str]:
    """Notes and indexes as sorted relative paths. Hidden names are left out, and linked folders are not entered."""
    found: list[str] = []
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        with os.scandir(os.path.join(folder, prefix) if prefix else folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    prefixes.append(f"{prefix}{entry.name}/")
                elif entry.name.endswith(".md") and (os.path.isfile(entry) if entry.is_symlink() else entry.is_file()):
                    found.append(prefix + entry.name)
    return sorted(found)


def note_files(folder: str) -> list[str]:
    return [name for name in markdown_files(folder) if not is_index(folder, name)]


def is_index(folder: str, relative_path: str) -> bool:
    """`MEMORY.md`, or `memory.md` where that is the same file, as it is on macOS."""
    parent, _, name = relative_path.rpartition("/")
    if name == INDEX_NAME or name.lower() != INDEX_NAME.lower():
        return name == INDEX_NAME
    try:
        return os.path.samefile(os.path.join(folder, relative_path), os.path.join(folder, parent, INDEX_NAME))
    except OSError:
        return False


class Folder:
    """A folder as it will be once the `pending` files, by real path, are written. None stands for a deletion."""

    def __init__(self, path: str, pending: dict[str, str | None]) -> None:
        self.path = path
        self._prefix = path.rstrip("/") + "/"
        self._pending = {
            file.removeprefix(self._prefix): text for file, text in pending.items() if file.startswith(self._prefix)
        }
        self._notes: dict[str, Note] = {}
        on_disk = markdown_files(path) if os.path.lexists(path) else []
        names = dict.fromkeys([*on_disk, *self._pending])
        self.names = [name for name in names if self._pending.get(name, "") is not None and not is_index(path, name)]

    def text(self, name: str) -> str:
        """Empty for a note that cannot be read: its pointer can still be made from its file name."""
        try:
            return (self._pending[name] or "") if name in self._pending else read_text(self._prefix + name)
        except OSError:
            return ""

    def note(self, name: str) -> Note:
        """With only the start of its body, so that a folder of long notes takes little memory."""
        if name not in self._notes:
            *fields, body = parse_note(name, self.text(name))
            self._notes[name] = Note._make((*fields, body.lstrip()[:_BODY_START_CHARS]))
        return self._notes[name]

    def modified(self, name: str) -> float:
        try:
            return os.path.getmtime(self._prefix + name)
        except OSError:
            return float("inf")  # It is still to be written.
