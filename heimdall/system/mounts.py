"""The mount table, and telling whether a path can be touched without hanging on a dead network or FUSE mount."""

import os

from heimdall.base.errors import HeimdallError
from heimdall.base.files import is_within, read_text_or_none
from heimdall.base.record import Record
from heimdall.system import IS_MACOS

ANSWER_SECONDS = 1.0
_MAY_HANG = (
    *("fuse", "macfuse", "osxfuse", "nfs", "cifs", "smb", "afp", "webdav", "9p", "drvfs", "virtiofs", "vboxsf"),
    *("ceph", "lustre", "afs", "autofs"),
)
_MAX_LINKS = 40


class Mount(Record):
    point: str
    kind: str
    source: str = ""
    options: str = ""
    root: str = "/"  # the folder of the file system that is mounted here


_mounts: list[Mount] = []
_answered: dict[str, bool] = {}


def mounts() -> list[Mount]:
    """Read once a run; a later mount hides an earlier one at the same point."""
    if not _mounts:
        if IS_MACOS:
            import psutil

            _mounts.extend(Mount(p.mountpoint, p.fstype, p.device, p.opts) for p in psutil.disk_partitions(all=True))
        else:
            _mounts.extend(parse_mountinfo(read_text_or_none("/proc/self/mountinfo", 1 << 26) or ""))
    return _mounts


def parse_mountinfo(text: str) -> list[Mount]:
    found = []
    for line in text.split("\n"):
        before, _, after = line.partition(" - ")
        left, right = before.split(" "), after.split(" ")
        if len(left) >= 6 and len(right) >= 3:
            found.append(Mount._make((_unescape(left[4]), right[0], _unescape(right[1]), right[2], _unescape(left[3]))))
    return found


def _unescape(field: str) -> str:
    if "\\" not in field:
        return field
    return field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\")


def mount_of(real_path: str, table: list[Mount]) -> Mount | None:
    holders = (mount for mount in reversed(table) if is_within(real_path, mount.point))
    return max(holders, key=lambda mount: len(mount.point), default=None)


def answers(path: str) -> bool:
    """Whether every mount on the way to this absolute path responds. Local file systems are taken on trust."""
    risky = {mount.point for mount in mounts() if mount.kind.startswith(_MAY_HANG)}
    reached, remaining, links = "/", path.split("/")[::-1], 0
    while risky and remaining and links < _MAX_LINKS:
        step = os.path.normpath(os.path.join(reached, remaining.pop()))
        if step in risky and step not in _answered:
            _answered[step] = _probe(step)
        if step in risky and not _answered[step]:
            return False
        try:
            target = os.readlink(step)
        except OSError:
            reached = step
        else:
            remaining += target.split("/")[::-1]
            reached = "/" if target.startswith("/") else reached
            links += 1
    return True


def require_answer(path: str) -> None:
    if not answers(path):
        raise HeimdallError(f"{path} is on a mount that does not answer")


def _probe(point: str) -> bool:
    """Ask from a child: a thread stuck in the kernel would keep this process, and its caller's pipes, from ending."""
    import select

    reader, writer = os.pipe()
    try:
        child = os.fork()
        if child == 0:
            _ask_and_exit(point, writer)
    except OSError:
        os.close(reader)
        return False
    finally:
        os.close(writer)
    answered = bool(select.select([reader], [], [], ANSWER_SECONDS)[0])
    os.close(reader)
    if answered:
        os.waitpid(child, 0)
    return answered


def _ask_and_exit(point: str, writer: int) -> None:
    try:
        import signal

        os.closerange(0, writer)
        os.closerange(writer + 1, 256)
        # The child ends itself, so that a report never has to send a signal.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(ANSWER_SECONDS) + 1)
        os.statvfs(point)
    finally:
        os._exit(0)
