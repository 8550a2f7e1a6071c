"""Looking at a folder in a way that the action can verify."""

from __future__ import annotations

import errno
import os

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.files import is_within
from heimdall.reclaim.survey import NEVER_FOLDERS, Survey
from heimdall.system.mounts import answers, mounts, require_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from operator import attrgetter
else:
    from _operator import attrgetter

# If any of this differs at the time of the action, it is no longer the file that was judged.
_IDENTITY = ("st_dev", "st_ino", "st_mode", "st_uid", "st_nlink")
proof_of = attrgetter(*_IDENTITY, "st_size", "st_mtime_ns")


def is_same_or_grown(info: os.stat_result, proof: tuple[int, ...]) -> bool:
    *identity, size_bytes, _ = proof
    return [getattr(info, name) for name in _IDENTITY] == identity and info.st_size >= size_bytes


def resolve(folder: str) -> str:
    """The real path of a folder that the user named, who may name it through a symlink."""
    require_answer(folder)
    real = os.path.realpath(folder)
    if real == "/":
        raise HeimdallError(f"{folder} leads to /, which is never swept")
    return real


def own_folder(name: str) -> str:
    """A folder inside Heimdall's own. It is not resolved: a symlink there would lead out of the allow-list."""
    home = resolve(settings.HOME.get())
    if is_within(resolve(settings.user_home()), home):
        raise HeimdallError(f"HEIMDALL_HOME is the home folder or above it, so {home}/{name} may not be Heimdall's")
    return os.path.join(home, name)


def open_folder(real_path: str) -> int:
    """A descriptor for the folder, provided that no part of its path is a symlink."""
    descriptor = os.open(real_path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        require_real(real_path)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def require_real(path: str) -> None:
    if os.path.realpath(path) != path:
        raise OSError(errno.ELOOP, "Reached through a symlink", path)


def objection_to_folder(path: str, survey: Survey) -> str | None:
    if not answers(path):
        return "it is on a mount that does not answer"
    if any(is_within(mount.point, path) for mount in mounts()):
        return "something is mounted in it"
    if os.path.realpath(path) != path:
        return "it is reached through a symlink"
    if os.path.exists(path) and os.lstat(path).st_uid != survey.uid:
        return "it is another user's"
    return survey.protect.objection(path) or survey.use_of(path, whole_tree=True)


def objection_to_deleting(path: str, survey: Survey) -> str | None:
    """For a folder whose files are not judged one by one."""
    if objection := objection_to_folder(path, survey):
        return objection
    return "it holds something on the protect list" if survey.protect.names_something_in(path) else None


def tree_bytes(folder: str) -> int:
    """The size of the files in it, less git's pointers."""
    paths = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names if name != ".git")
    return sum(os.lstat(path).st_size for path in paths)


def list_folder(real_path: str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """The paths and `lstat` results of the entries. A missing folder has none."""
    require_answer(real_path)
    if os.path.islink(real_path):
        raise HeimdallError(f"{real_path} is a symlink, and nothing is deleted through one")
    if not os.path.isdir(real_path):
        return
    if not NEVER_FOLDERS.isdisjoint(real_path.split("/")):
        raise HeimdallError(f"{real_path} is under a folder of keys or records, where nothing is deleted")
    descriptor = open_folder(real_path)
    try:
        for name in os.listdir(descriptor):
            if name.startswith(prefix):
                try:
                    yield f"{real_path}/{name}", os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
    finally:
        os.close(descriptor)
