"""Freeing what a held worktree can do without, and putting its tracked files back."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from heimdall.base.files import read_bytes_or_none, write_atomically
from heimdall.reclaim.folders import require_real
from heimdall.reclaim.rebuildable import FOLDER, REBUILDABLE, is_a_record, sort_out
from heimdall.reclaim.tally import BLOCK_BYTES, freed_by
from heimdall.reclaim.undo.holds import Hold
from heimdall.reclaim.worktrees import tracked
from heimdall.reclaim.worktrees.git import git
from heimdall.reclaim.worktrees.listing import restored_at

_BLOBS_AT_ONCE = 200
_FULL_BYTES, _ROOM_BYTES = 1 << 20, 16 << 20
_FULL_INODES, _ROOM_INODES = 32, 64
_WORTH_FREEING_BYTES = 32 << 10


def list_needless(hold: Hold, files: str) -> list[str]:
    """Judged where nothing writes any more, so what arrived after the last check is held."""
    since = restored_at(hold.git_dir)
    outputs = [f"{files}/{name}" for name in hold.outputs if _is_real_folder(f"{files}/{name}")]
    paths = [found.path for folder in outputs for found in sort_out(folder, since) if found.verdict == REBUILDABLE]
    usual_mode = os.lstat(f"{files}/.git").st_mode & 0o666
    for _, entries in _checkouts(hold, files):
        folders = set(filter(_is_real_folder, {os.path.dirname(path) for path in entries}))
        for path, entry in entries.items():
            if os.path.dirname(path) in folders and _git_can_give_it_back(path, entry, usual_mode):
                paths.append(path)
    return [path[len(files) + 1 :] for path in paths]


def _git_can_give_it_back(path: str, entry: tracked.Entry, usual_mode: int) -> bool:
    """Byte for byte and with its mode, without any filter."""
    try:
        info = os.lstat(path)
    except FileNotFoundError:
        return False
    is_plain = stat.S_ISREG(info.st_mode) and info.st_mode & 0o666 == usual_mode
    return is_plain and tracked.is_stored_as_it_is(path, info, entry)


def save_list(hold: Hold, names: list[str]) -> None:
    """Deleting removes evidence, so an interrupted run must not judge again. Without the list it holds the rest."""
    with suppress(OSError):
        write_atomically(hold.part("list"), os.fsencode("\0".join(names)))


def saved_list(hold: Hold) -> list[str]:
    return list(filter(None, os.fsdecode(read_bytes_or_none(hold.part("list"), 1 << 30) or b"").split("\0")))


def free(hold: Hold, files: str, names: list[str]) -> int:
    """The bytes freed. What cannot be deleted stays held."""
    by_folder: dict[str, list[str]] = {}
    for path in (f"{files}/{name}" for name in names):
        by_folder.setdefault(os.path.dirname(path), []).append(path)
    freed_bytes = sum(_unlink_in(folder, paths) for folder, paths in by_folder.items() if _is_real_folder(folder))
    for output in (f"{files}/{name}" for name in hold.outputs):
        if _is_real_folder(output) and any(f"{folder}/".startswith(f"{output}/") for folder in by_folder):
            for folder, _, _ in os.walk(output, topdown=False):
                with suppress(OSError):
                    blocks = os.lstat(folder).st_blocks
                    os.rmdir(folder)
                    freed_bytes += blocks * BLOCK_BYTES
    return freed_bytes


def _unlink_in(folder: str, paths: list[str]) -> int:
    freed_bytes, mode = 0, os.lstat(folder).st_mode
    if not mode & stat.S_IWUSR:
        os.chmod(folder, mode | stat.S_IWUSR)
    for path in paths:
        with suppress(OSError):
            info = os.lstat(path)
            os.unlink(path)
            freed_bytes += freed_by(info)
    if not mode & stat.S_IWUSR:
        os.chmod(folder, mode)
    return freed_bytes


def shortage(hold: Hold) -> tuple[int, int]:
    """The bytes and the inodes to free before a record can be written. Both are 0 unless the disk is full."""
    disk = os.statvfs(hold.repository.git_dir)
    if disk.f_flag & os.ST_RDONLY:
        return 0, 0
    lacks_inodes = disk.f_files and disk.f_favail < _FULL_INODES  # Some file systems do not count them.
    return _ROOM_BYTES if disk.f_bavail * disk.f_frsize < _FULL_BYTES else 0, _ROOM_INODES if lacks_inodes else 0


def make_room(hold: Hold, wanted_bytes: int, wanted_inodes: int) -> int:
    """Free a little rebuildable output in place, and return its bytes. The evidence stays."""
    freed_bytes, since = 0, restored_at(hold.worktree.git_dir)
    everything = [found for name in hold.outputs for found in sort_out(f"{hold.path}/{name}", since)]
    # A file is judged by the age of its neighbours, so thinning those out could make a person's pass for a package's.
    mixed = {os.path.dirname(found.path) for found in everything if found.verdict not in (REBUILDABLE, FOLDER)}
    for path, info, verdict in everything:
        folder = os.path.dirname(path)
        gives_bytes = freed_bytes < wanted_bytes and info.st_size >= _WORTH_FREEING_BYTES
        gives_inode = wanted_inodes > 0 and info.st_nlink == 1 and folder not in mixed
        if verdict == REBUILDABLE and (gives_bytes or gives_inode) and not is_a_record(path):
            before = os.lstat(folder)
            freed_bytes += _unlink_in(folder, [path])
            wanted_inodes -= info.st_nlink == 1
            # If the room is not enough, the next run must not take this for activity.
            os.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))
    return freed_bytes


def refill(hold: Hold, files: str) -> None:
    """Write the tracked files that were freed. Each appears whole or not at all."""
    draft = f"{files}/.heimdall-draft-{hold.id}"
    for git_dir, entries in _checkouts(hold, files):
        absent = [(path, entry) for path, entry in entries.items() if not os.path.lexists(path)]
        for start in range(0, len(absent), _BLOBS_AT_ONCE):
            batch = absent[start : start + _BLOBS_AT_ONCE]
            request = "".join(f"{entry.id}\n" for _, entry in batch).encode()
            blobs = io.BytesIO(git(git_dir, "cat-file", "--batch", stdin=request))
            for path, entry in batch:
                size = blobs.readline().split()[-1]
                if not size.isdigit():
                    raise FileNotFoundError(f"git no longer has {path[len(files) + 1 :]}")
                with suppress(FileNotFoundError):
                    os.unlink(draft)
                mode = 0o777 if entry.mode == tracked.EXECUTABLE else 0o666
                with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                    file.write(blobs.read(int(size)))
                blobs.read(1)
                require_real(path)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.rename(draft, path)


def _checkouts(hold: Hold, files: str) -> Iterator[tuple[str, dict[str, tracked.Entry]]]:
    """The worktree and each submodule: its git folder, and its regular tracked files by path."""
    modules = [(f"{files}/{name}", f"{hold.git_dir}/{module}") for name, module in hold.submodules]
    for top, git_dir in [(files, hold.git_dir), *modules]:
        entries = tracked.read_index(git_dir, top).entries.items()
        yield git_dir, {f"{top}/{name}": one for name, one in entries if one.mode[:3] == "100" and not one.is_skipped}


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and os.path.realpath(path) == path
