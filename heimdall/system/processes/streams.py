"""What a process's standard streams lead to, and whether anything is left at the other end. Nothing is read."""

import _socket
import _struct
import os
import select
import time
from collections.abc import Iterable

from heimdall.base.files import DELETED
from heimdall.base.record import Record
from heimdall.system import IS_MACOS
from heimdall.system.mounts import answers
from heimdall.system.processes.procfs import PIPE, SOCKET, Procfs

CHANNEL, TERMINAL, FILE, NOTHING = "channel", "terminal", "file", "nothing"  # A channel is a pipe or a socket.

_STANDARD = ("fd/0", "fd/1", "fd/2")
# From linux/sock_diag.h and linux/unix_diag.h.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST, _ANY = 4, 20, 1, 0xFFFFFFFF
_SHOW_PEER, _PEER, _SHUTDOWN, _FIRST_ATTRIBUTE = 4, 2, 6, 32
_SHUT_BOTH_WAYS = 3


class Streams(Record):
    kinds: tuple[str, ...]  # of stdin, stdout and stderr
    is_input_closed: bool | None = None  # whether stdin is a channel with nobody at its other end; None if unknown
    far_end: str = ""  # how a descriptor of that other end shows in /proc
    output: str = ""  # what stdout is, as /proc shows it


def read_streams(pid: int) -> Streams | None:
    """None where they may not be inspected."""
    if IS_MACOS:
        return _lsof_streams(pid)
    procfs = Procfs()
    links = [procfs.link(pid, name) or "" for name in _STANDARD]
    if not any(links) and not os.access(procfs.path(pid, "fd"), os.R_OK):
        return None
    kinds = tuple(map(_kind, links))
    if links[0].startswith(PIPE):
        return Streams(kinds, _has_no_writer(pid), links[0], links[1])
    if links[0].startswith(SOCKET):
        return Streams(kinds, *_socket_state(int(links[0][len(SOCKET) : -1])), links[1])
    return Streams(kinds, False, "", links[1])


def holder_of_far_end(streams: Streams, pids: Iterable[int]) -> int | None:
    """The first of these processes that can write to that stdin."""
    return Procfs().writer_to(streams.far_end, pids) if streams.far_end else None


def pipes_read_as_stdin(pids: Iterable[int]) -> set[str | None]:
    """As by the later commands of a pipeline."""
    return set() if IS_MACOS else {Procfs().link(pid, "fd/0") for pid in pids}


def seconds_since_output(pid: int) -> float | None:
    """Since it last wrote to a file that is its stdout or stderr. None if it never has."""
    times = []
    for link in (Procfs().path(pid, name) for name in ("fd/1", "fd/2")):
        try:
            if _kind(path := os.readlink(link)) == FILE and answers(path) and (info := os.stat(link)).st_size:
                times.append(info.st_mtime)
        except OSError:
            continue
    return time.time() - max(times) if times else None


class LocalSockets:
    def __init__(self) -> None:
        self._named: dict[str | None, set[str]] = {}

    def is_serving(self, pid: int) -> bool | None:
        """Whether it holds a Unix socket with a name: one that listens, or that such a one has accepted."""
        if IS_MACOS:
            rows = _lsof_rows(pid)
            return None if rows is None else any(kind == "unix" and name[:1] == "/" for _, kind, name in rows)
        procfs = Procfs()
        namespace = procfs.link(pid, "ns/net")
        if namespace not in self._named:
            if (table := procfs.file(pid, "net/unix")) is None:
                return None
            rows_named = (row for line in table.splitlines()[1:] if len(row := line.split()) > 7)
            self._named[namespace] = {f"{SOCKET}{row[6].decode()}]" for row in rows_named}
        if (descriptors := procfs.descriptors(pid)) is None:
            return None
        # A journal's socket, as stdout, has its name at the other end; an inherited stdin is not its own service.
        return any(link in self._named[namespace] for name, link in descriptors.items() if name not in _STANDARD)


def _kind(link: str) -> str:
    if link.startswith((PIPE, SOCKET)):
        return CHANNEL
    if link.startswith(("/dev/pts/", "/dev/tty", "/dev/console")):
        return NOTHING if link.endswith(DELETED) else TERMINAL
    return FILE if link.startswith("/") and link not in ("/dev/null", "/dev/zero") else NOTHING


def _has_no_writer(pid: int) -> bool | None:
    """The kernel says so to any reader, so a writer that we could not see is not missed."""
    try:
        descriptor = os.open(Procfs().path(pid, "fd/0"), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError:
        return None
    try:
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return any(events & select.POLLHUP for _, events in poll.poll(0))
    finally:
        os.close(descriptor)


def _socket_state(inode: int) -> tuple[bool | None, str]:
    """A peer that has not been accepted yet has no inode either, but only one that has closed shuts both ways."""
    request = _struct.pack("=BBHIIIII", _socket.AF_UNIX, 0, 0, _ANY, inode, _SHOW_PEER, _ANY, _ANY)
    header = _struct.pack("=IHHII", 16 + len(request), _SOCK_DIAG_BY_FAMILY, _REQUEST, 1, 0)
    try:
        kernel = _socket.socket(_socket.AF_NETLINK, _socket.SOCK_RAW, _NETLINK_SOCK_DIAG)
        try:
            kernel.settimeout(1)
            kernel.send(header + request)
            attributes = _attributes(kernel.recv(4096))
        finally:
            kernel.close()
    except OSError:
        return None, ""
    if _PEER not in attributes:
        return None, ""
    peer = attributes[_PEER]
    return not peer and attributes.get(_SHUTDOWN) == _SHUT_BOTH_WAYS, f"{SOCKET}{peer}]"


def _attributes(reply: bytes) -> dict[int, int]:
    """None in an error's reply."""
    found, at = {}, _FIRST_ATTRIBUTE
    while at + 4 <= len(reply) and _struct.unpack_from("=H", reply, 4)[0] == _SOCK_DIAG_BY_FAMILY:
        length, kind = _struct.unpack_from("=HH", reply, at)
        if length in (5, 8):
            found[kind] = _struct.unpack_from("=B" if length == 5 else "=I", reply, at + 4)[0]
        at += max((length + 3) & ~3, 4)
    return found


def _lsof_streams(pid: int) -> Streams | None:
    rows = _lsof_rows(pid)
    return None if rows is None else streams_from_lsof(rows)


def streams_from_lsof(rows: list[tuple[str, str, str]]) -> Streams:
    """On macOS lsof names a channel by its peer, as `->0x...`."""
    by_number = {number: (kind, name) for number, kind, name in rows}
    found = [by_number.get(number, ("", "")) for number in "012"]
    kinds = tuple(CHANNEL if kind in ("PIPE", "unix") else _kind(name) for kind, name in found)
    return Streams(kinds, found[0] in (("PIPE", ""), ("unix", "->(none)")))


def _lsof_rows(pid: int) -> list[tuple[str, str, str]] | None:
    from heimdall.system.tools import ask_lsof

    return parse_lsof(ask_lsof(pid, "ftn"))


def parse_lsof(listing: str) -> list[tuple[str, str, str]] | None:
    """Each file's descriptor, type and name."""
    sets = ({field[:1]: field[1:] for field in line.split("\0")} for line in listing.split("\0\n"))
    return [(fields["f"], fields.get("t", ""), fields.get("n", "?")) for fields in sets if "f" in fields] or None
