"""The TCP ports that a process listens on."""

from heimdall.system import IS_MACOS
from heimdall.system.processes.procfs import SOCKET, Procfs

_LISTENING = b"0A"


class Ports:
    def __init__(self) -> None:
        self._procfs = Procfs()
        self._by_namespace: dict[str | None, dict[str, int]] = {}

    def of(self, pid: int) -> set[int] | None:
        """None when they cannot be seen."""
        if IS_MACOS:
            return psutil_ports(pid)
        namespace = self._procfs.link(pid, "ns/net")
        if namespace is None:
            return None
        if namespace not in self._by_namespace:
            tables = [self._procfs.file(pid, f"net/{name}") for name in ("tcp", "tcp6")]
            if tables[0] is None:
                return None
            self._by_namespace[namespace] = parse_listeners(b"".join(filter(None, tables)))
        listeners = self._by_namespace[namespace]
        if (descriptors := self._procfs.descriptors(pid) if listeners else {}) is None:
            return None
        return {listeners[link] for link in descriptors.values() if link in listeners}


def parse_listeners(table: bytes) -> dict[str, int]:
    """Ports by the link that a descriptor of the socket shows."""
    rows = (row for line in table.splitlines() if len(row := line.split()) > 9 and row[3] == _LISTENING)
    return {f"{SOCKET}{row[9].decode()}]": int(row[1].rpartition(b":")[2], 16) for row in rows}


def psutil_ports(pid: int) -> set[int] | None:
    import psutil

    from heimdall.system.processes.psutil import ask

    sockets = ask(pid, lambda process: process.net_connections("tcp"))
    return None if sockets is None else {s.laddr.port for s in sockets if s.laddr and s.status == psutil.CONN_LISTEN}
