"""Processes on Linux, straight from /proc: psutil's scan takes five to seven times as long."""

from __future__ import annotations

import os
import stat
import sys
import time

from heimdall.base.files import DELETED, read_text_or_none
from heimdall.system.processes.record import Process, SignalState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

# How a descriptor's link starts. An inode and `]` follow.
PIPE, SOCKET = "pipe:[", "socket:["
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_ENCODING = sys.getfilesystemencoding()
_STAT_BYTES = 1024
_KILL_BIT = 1 << 8
_CHUNK_BYTES = 1 << 16
_READ_WHOLE = ("cgroup", "cmdline", "environ", "stat", "status")
_SYSTEMD_HIERARCHIES = {"": ("/sys/fs/cgroup/unified", "/sys/fs/cgroup"), "name=systemd": ("/sys/fs/cgroup/systemd",)}


def parse_stat(line: bytes) -> Process:
    """Raises ValueError or IndexError on a cut line. The name may hold anything, so split after the last `)`."""
    head, _, tail = line.rpartition(b")")
    pid, _, name = head.partition(b" (")
    field = tail[1:].split(b" ", 25)
    return Process._make(
        (
            int(pid),
            int(field[1]),
            name.decode(_ENCODING, "surrogateescape"),
            int(field[19]),
            # A main thread that has exited shows as a zombie while the other threads run on.
            field[0] in (b"Z", b"X") and field[17] in b"01",
            int(field[2]),
            int(field[3]),
            field[4] != b"0",
            int(field[21]) * _PAGE_BYTES,
            (int(field[11]) + int(field[12])) / _TICKS_PER_SECOND,
            int(field[24]) - int(field[23]),
            field[0] == b"R",
        )
    )


def _fellow_members(pid: int, paths: dict[str, str]) -> list[int]:
    """Those in the same group of every hierarchy that counts. A leak shares a few, so this saves hundreds of reads."""
    groups = []
    for name in _SYSTEMD_HIERARCHIES.keys() & paths.keys():
        files = (f"{mount}{paths[name].rstrip('/')}/cgroup.procs" for mount in _SYSTEMD_HIERARCHIES[name])
        lists = (set((read_text_or_none(file) or "").split()) for file in files)
        # A list that lacks the pid is another group's.
        groups.append(next((members for members in lists if str(pid) in members), {str(pid)}))
    return list(map(int, set.intersection(*groups))) if groups else [pid]


def _kib_fields(text: bytes, labels: tuple[bytes, ...]) -> int | None:
    """Their sum in bytes; None without the first."""
    sizes = [_field(text, label) for label in labels]
    return sum(int(kib) for kib in sizes if kib) * 1024 if sizes[0] else None


def _field(text: bytes, label: bytes) -> bytes:
    words = text.partition(b"\n%b:" % label)[2].split(None, 1)
    return words[0] if words else b""


class Procfs:
    def __init__(self, root: str = "/proc") -> None:
        self._root = root
        self._uptime_seconds: float | None = None
        self._groups: dict[int, str | None] = {}

    def pids(self) -> list[int]:
        try:
            return list(map(int, filter(str.isdigit, os.listdir(self._root))))
        except OSError:
            return []  # A look that fails must not cost a gated job its wrapper.

    def newest_pid(self) -> int | None:
        """While it stays the same, no process has started. That is far cheaper to read than the list."""
        last = (self.file(".", "loadavg") or b"").split()[4:5]
        return int(last[0]) or None if last and last[0].isdigit() else None

    def scan(self) -> list[Process]:
        """Raises OSError when there is no table to see."""
        processes = []
        folder = os.open(self._root, os.O_RDONLY)
        try:
            for pid in self.pids():
                try:
                    descriptor = os.open(b"%d/stat" % pid, os.O_RDONLY, dir_fd=folder)
                    try:
                        processes.append(parse_stat(os.read(descriptor, _STAT_BYTES)))
                    finally:
                        os.close(descriptor)
                except (OSError, ValueError, IndexError):
                    continue
        finally:
            os.close(folder)
        return processes

    def read(self, pid: int) -> Process | None:
        try:
            return parse_stat(self.file(pid, "stat") or b"")
        except (ValueError, IndexError):
            return None

    def file(self, pid: int | str, name: str) -> bytes | None:
        try:
            descriptor = os.open(f"{self._root}/{pid}/{name}", os.O_RDONLY)
            try:
                first = os.read(descriptor, _CHUNK_BYTES)
                # Tables come a page at a time; the other files come whole, which saves a call for each process.
                if name in _READ_WHOLE and len(first) < _CHUNK_BYTES:
                    return first
                return b"".join([first, *iter(lambda: os.read(descriptor, _CHUNK_BYTES), b"")])
            finally:
                os.close(descriptor)
        except OSError:
            return None

    def link(self, pid: int | str, name: str) -> str | None:
        try:
            return os.readlink(f"{self._root}/{pid}/{name}")
        except OSError:
            return None

    def path(self, pid: int, name: str) -> str:
        """For a link that is to be followed."""
        return f"{self._root}/{pid}/{name}"

    def descriptors(self, pid: int) -> dict[str, str] | None:
        """The link of each, by its name: `fd/3`."""
        try:
            names = [f"fd/{number}" for number in os.listdir(self.path(pid, "fd"))]
        except OSError:
            return None
        return {name: link for name in names if (link := self.link(pid, name))}

    def is_for_writing(self, pid: int, descriptor: str) -> bool:
        """The link's own mode says how it was opened."""
        try:
            return bool(os.lstat(self.path(pid, descriptor)).st_mode & stat.S_IWUSR)
        except OSError:
            return False

    def writer_to(self, link: str, pids: Iterable[int]) -> int | None:
        """The first of these that can write to it. Both ends of a pipe have one link."""
        for pid in pids:
            for name, theirs in (self.descriptors(pid) or {}).items():
                if theirs == link and self.is_for_writing(pid, name):
                    return pid
        return None

    def age_seconds(self, process: Process) -> float | None:
        # Uptime, not the wall clock, which jumps on WSL.
        if self._uptime_seconds is None:
            uptime = self.file(".", "uptime")
            self._uptime_seconds = float(uptime.split()[0]) if uptime else time.clock_gettime(time.CLOCK_BOOTTIME)
        age = self._uptime_seconds - process.start / _TICKS_PER_SECOND
        return age if age > 0 else 0.0

    def argv(self, pid: int) -> tuple[str, ...] | None:
        # A process that retitles itself pads the title with NULs.
        raw = (self.file(pid, "cmdline") or b"").rstrip(b"\0")
        return tuple(raw.decode(_ENCODING, "surrogateescape").split("\0")) if raw else None

    def executable(self, pid: int) -> str | None:
        path = self.link(pid, "exe")
        return path and path.removesuffix(DELETED)

    def cwd(self, pid: int) -> str | None:
        return self.link(pid, "cwd")

    def is_mine(self, pid: int) -> bool | None:
        uids = (self.file(pid, "status") or b"").partition(b"\nUid:")[2].split(None, 2)[:2]
        return uids == [b"%d" % os.geteuid()] * 2 if uids else None

    def seems_mine(self, pid: int) -> bool | None:
        """By the effective user alone: a fifth of the cost, and wrong only about a set-uid program."""
        try:
            return os.stat(f"{self._root}/{pid}").st_uid == os.geteuid()
        except OSError:
            return None

    def environment(self, pid: int, keys: Collection[str]) -> dict[str, str] | None:
        raw = self.file(pid, "environ") or b""
        if b"=" not in raw:
            return None  # Retitling erases it, so empty is unknown.
        raw = b"\0" + raw
        starts = {key: raw.find(b"\0%b=" % key.encode()) for key in keys}
        values = {key: raw[start + len(key) + 2 :].partition(b"\0")[0] for key, start in starts.items() if start >= 0}
        return {key: os.fsdecode(value) for key, value in values.items()}

    def footprint_bytes(self, pid: int, labels: tuple[bytes, ...] = (b"Pss", b"SwapPss")) -> int | None:
        """RAM and swap, with each shared page divided among its users. None without the first of the labels."""
        return _kib_fields(self.file(pid, "smaps_rollup") or b"", labels)

    def private_bytes(self, pid: int) -> int | None:
        """What the kernel cannot drop, from counters: no page table is walked, so shared pages are not divided."""
        return _kib_fields(self.file(pid, "status") or b"", (b"RssAnon", b"RssShmem", b"VmSwap"))

    def signal_state(self, pid: int) -> SignalState | None:
        """None also for one that is being killed, or is giving its memory back."""
        status = self.file(pid, "status") or b""
        state = _field(status, b"State")
        pending = int(_field(status, b"ShdPnd") or b"0", 16) | int(_field(status, b"SigPnd") or b"0", 16)
        if state in (b"", b"X", b"Z") or pending & _KILL_BIT or not _field(status, b"VmSize"):
            return None
        return SignalState(state in (b"T", b"t"), pending)

    def children(self, pid: int) -> list[int]:
        """Each thread lists its own. None are known on a kernel that was built without those lists."""
        try:
            threads = os.listdir(f"{self._root}/{pid}/task")
        except OSError:
            return []
        return [
            int(child) for thread in threads for child in (self.file(pid, f"task/{thread}/children") or b"").split()
        ]

    def waited_seconds(self, pid: int) -> float:
        """For a processor, by its main thread; 0 where that is not counted."""
        waited = (self.file(pid, "schedstat") or b"").split()[1:2]
        return int(waited[0]) / 1e9 if waited else 0

    def is_process(self, pid: int) -> bool:
        """Threads have numbers from the same series, and answer to them although they are not listed."""
        return _field(self.file(pid, "status") or b"", b"Tgid") == b"%d" % pid

    def control_group(self, pid: int) -> str | None:
        """Its path in the hierarchy that systemd manages."""
        if pid not in self._groups:
            from heimdall.system.memory.cgroups import groups_in

            paths = groups_in(os.fsdecode(self.file(pid, "cgroup") or b""))
            group = next((paths[name] for name in ("", "name=systemd") if paths.get(name, "/") != "/"), None)
            self._groups |= dict.fromkeys(_fellow_members(pid, paths), group)
        return self._groups[pid]

    def boot_and_namespaces(self, *kinds: str) -> str:
        boot = (read_text_or_none(f"{self._root}/sys/kernel/random/boot_id") or "").strip()
        return " ".join([boot, *(self.link("self", f"ns/{kind}") or "" for kind in kinds)])

    def is_ours(self) -> bool | None:
        """Whether it shows our own pid namespace. None if it does not show us at all."""
        shown = self.link(".", "self")
        return None if shown is None else shown == str(os.getpid())

    def shifts_start_times(self) -> bool:
        """Whether our time namespace has an offset, which the kernel adds to each start time that we read."""
        offset = (self.file("self", "timens_offsets") or b"").partition(b"boottime")[2].split()[:2]
        return offset not in ([], [b"0", b"0"])

    def shares_pid_namespace(self, pid: int) -> bool | None:
        theirs = self.link(pid, "ns/pid")
        return None if theirs is None else theirs == self.link("self", "ns/pid")
