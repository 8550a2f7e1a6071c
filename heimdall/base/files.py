"""Finding, reading and replacing files without hanging, tearing or following surprises."""

from __future__ import annotations

import errno
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# Linux ends a link in /proc with this once the file has lost its name.
DELETED = " (deleted)"
# The endings of the files that SQLite keeps beside a database.
SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


def read_bytes(path: str, limit: int) -> bytes:
    """A regular file's content. A FIFO or device, or more than `limit` bytes, raises OSError instead of blocking."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        chunks: list[bytes] = []
        size = 0
        # Files in /proc claim to be empty, so the size is only a hint.
        while info.st_size <= limit and size <= limit:
            chunk = os.read(descriptor, max(info.st_size + 1 - size, 65536))
            if not chunk:
                return b"".join(chunks)
            chunks.append(chunk)
            size += len(chunk)
        raise OSError(errno.EFBIG, f"Larger than the limit of {limit} bytes", path)
    finally:
        os.close(descriptor)


def read_bytes_or_none(path: str, limit: int) -> bytes | None:
    try:
        return read_bytes(path, limit)
    except OSError:
        return None


def read_text_or_none(path: str, limit: int = 1 << 22) -> str | None:
    """For kernel files and other small machine-written ones, where unreadable means unknown."""
    data = read_bytes_or_none(path, limit)
    return None if data is None else os.fsdecode(data)


def write_atomically(path: str, content: bytes | Iterable[bytes], new_mode: int = 0o600) -> None:
    """Replace the file, or the one that it links to, in one step. An existing file keeps its mode and owner."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        write_draft(draft, content, target, new_mode)
        os.replace(draft, target)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)


def write_draft(draft: str, content: bytes | Iterable[bytes], target: str, new_mode: int) -> None:
    """Make a new file that is ready to be renamed to `target`: on disk, and with its mode and owner if it exists."""
    mode = 0o600 if os.path.exists(target) else new_mode
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    with open(descriptor, "wb") as file:
        try:
            info = os.stat(target)
            os.fchmod(descriptor, stat.S_IMODE(info.st_mode))
            os.fchown(descriptor, info.st_uid, info.st_gid)
        except (FileNotFoundError, PermissionError):
            pass  # Only root may give a file away, and some mounts have no modes.
        file.writelines([content] if isinstance(content, bytes) else content)
        file.flush()
        os.fsync(descriptor)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it. Both must be normalised."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def upwards(folder: str) -> Iterator[str]:
    """The folder, and each one above it."""
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def nearest_folder(path: str) -> str:
    """This absolute path, or the first above it that is a folder."""
    return next(filter(os.path.isdir, upwards(path)))


def read_tail(path: str, most_bytes: int) -> bytes:
    """Empty for a link, and for a file that cannot be read."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            size = os.fstat(descriptor).st_size
            return os.pread(descriptor, min(size, most_bytes), max(size - most_bytes, 0))
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def paths_in(folder: str, ending: str = "") -> list[str]:
    """Sorted. A folder that cannot be read has none."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(ending)]
    except OSError:
        return []


def program_on_path(name: str) -> str | None:
    """Unlike `shutil.which`, it passes over relative entries: the working folder may be anyone's."""
    folders = os.environ.get("PATH", os.defpath).split(":")  # `os.get_exec_path` would import `warnings`.
    paths = (os.path.join(folder, name) for folder in folders if os.path.isabs(folder))
    return next(filter(is_program, paths), None)


def is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def working_folder() -> str | None:
    """None when it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return None
