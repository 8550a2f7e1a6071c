"""Where a store's copy is, also after its project has moved."""

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from heimdall import settings
from heimdall.base import project
from heimdall.base.errors import HeimdallError
from heimdall.base.files import read_text_or_none, write_atomically
from heimdall.base.locks import FolderLock

FORMAT_VERSION = 1
# Prompts that could not go into the store, because git tracks it.
_HELD = "held.db"
_TOP = "memory"
_SET_ASIDE = ".aside.db"
_DISPLACED = "~"
_LABEL = "store.json"
_PROJECT_ID = "info/heimdall-project"


def folder_of(store: str) -> str:
    """Named after the store's path. Nothing is created."""
    real = os.path.realpath(store)
    parent, path = os.path.basename(os.path.dirname(real)), os.fsencode(real)
    hint = "".join(char if char.isascii() and char.isalnum() else "_" for char in parent[:40])
    # Two checksums, because hashlib takes longer to load than the copy takes to write.
    return settings.home_path(_TOP, f"{hint}-{zlib.crc32(path):08x}{zlib.crc32(path[::-1]):08x}")


def files_in(folder: str) -> list[str]:
    """The generations and the held prompts, the last written first."""
    try:
        paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".db")]
        return sorted(paths, key=_written_at, reverse=True)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _written_at(path: str) -> tuple[int, str]:
    try:
        return os.stat(path).st_mtime_ns, path
    except FileNotFoundError:
        return 0, path


def folders_of(store: str) -> list[str]:
    return list(dict.fromkeys(own_folders(store) + displaced(store)))


def displaced(store: str) -> list[str]:
    """The copies of earlier repositories at this path. Each may have been this project, or may have moved away."""
    top, own = os.path.split(folder_of(store))
    names = os.listdir(top) if os.access(top, os.R_OK) and os.path.isdir(top) else ()
    return sorted(os.path.join(top, name) for name in names if name.startswith(own + _DISPLACED))


def is_displaced(folder: str) -> bool:
    return _DISPLACED in os.path.basename(folder)


def own_folders(store: str) -> list[str]:
    """The store's own folder or, until it has one, those from where its project was before."""
    own = folder_of(store)
    if os.path.isdir(own):
        return [own]
    identity = _identity(store)
    return [folder for folder, theirs in _left_behind() if theirs == identity] if identity else []


def left_behind() -> list[str]:
    """The folders whose store is no longer where it was."""
    return [folder for folder, _ in _left_behind()]


def _left_behind() -> Iterator[tuple[str, object]]:
    from heimdall.base import fastjson

    top = settings.home_path(_TOP)
    for name in os.listdir(top) if os.path.isdir(top) else ():
        try:
            label = fastjson.loads(read_text_or_none(os.path.join(top, name, _LABEL)) or "{}")
            # A project that is still in place has only lost its store, and a clone of it must not take its copy.
            is_in_place = label["identity"] and _identity(label["store"]) == label["identity"]
            if is_displaced(name) or not (is_in_place or os.path.lexists(label["store"])):
                yield os.path.join(top, name), label["identity"]
        except (ValueError, LookupError, TypeError):
            continue


def _identity(store: str, create: bool = False) -> str | None:
    """An id in the git folder, which moves with the project and survives `git clean`, and the store's name there."""
    real = os.path.realpath(store)
    checkout = project.checkout_root(os.path.dirname(real))
    if checkout is None:
        return None
    path = os.path.join(project.common_git_folder(checkout), _PROJECT_ID)
    if create and not os.path.lexists(path):
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_atomically(path, os.urandom(16).hex().encode(), 0o644)
        except OSError:
            return None
    found = read_text_or_none(path)
    return f"{found.strip()}/{os.path.relpath(real, checkout)}" if found else None


def make_folder(store: str) -> str:
    """The store's folder, with whatever its project had under an earlier path."""
    folder = folder_of(store)
    if not os.path.exists(os.path.join(folder, _LABEL)):
        from heimdall.base.git_files import make_ignored_folder

        earlier = [other for other in own_folders(store) if other != folder]
        settings.make_private_folder()
        make_ignored_folder(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)
        for other in earlier:
            take_over(other, folder)
        label(store)
    return folder


def label(store: str) -> None:
    from heimdall.base import fastjson

    stored = {"version": FORMAT_VERSION, "store": os.path.realpath(store), "identity": _identity(store, create=True)}
    write_atomically(os.path.join(folder_of(store), _LABEL), fastjson.dumps(stored).encode() + b"\n")


def displace_earlier(store: str) -> None:
    """If the store's folder is another repository's, move its files to where that one can still claim them."""
    from heimdall.base import fastjson

    folder = folder_of(store)
    stored = read_text_or_none(os.path.join(folder, _LABEL)) or "{}"
    try:
        theirs = fastjson.loads(stored)["identity"]
    except (ValueError, LookupError, TypeError):
        return
    if theirs and _identity(store, create=True) not in (None, theirs) and files_in(folder):
        aside = folder + _DISPLACED + os.urandom(4).hex()
        os.mkdir(aside, 0o700)
        write_atomically(os.path.join(aside, _LABEL), stored.encode())
        for name in os.listdir(folder):
            if ".db" in name:
                os.rename(os.path.join(folder, name), os.path.join(aside, name))


def take_over(earlier: str, folder: str) -> None:
    try:
        for name in os.listdir(earlier):
            if name == _LABEL:
                continue
            taken = name.startswith(_HELD) and os.path.lexists(os.path.join(folder, name))
            os.replace(os.path.join(earlier, name), os.path.join(folder, os.path.basename(earlier) * taken + name))
        os.unlink(os.path.join(earlier, _LABEL))
        os.rmdir(earlier)
    except FileNotFoundError:
        pass  # Another process is doing the same.


def new_file(folder: str) -> str:
    return os.path.join(folder, f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{os.urandom(4).hex()}.db")


def held_in(folder: str) -> str:
    return os.path.join(folder, _HELD)


def is_held(path: str) -> bool:
    return path.endswith(_HELD)


def is_set_aside(path: str) -> bool:
    return path.endswith(_SET_ASIDE)


def aside_name(folder: str) -> str:
    """A file with such a name can be restored, but is not pointed out."""
    return new_file(folder).removesuffix(".db") + _SET_ASIDE


@contextmanager
def locked(folder: str, seconds: float) -> Iterator[None]:
    with ExitStack() as held:
        try:
            is_locked = held.enter_context(FolderLock(folder, seconds))
        except BlockingIOError:
            raise HeimdallError(f"{folder} is locked by another process; try again") from None
        if not is_locked:  # A restore could then delete a generation while another process adds to it.
            raise HeimdallError(f"{folder} is on a file system that has no locks")
        yield
