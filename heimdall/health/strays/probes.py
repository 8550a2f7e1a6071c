"""What the stray rules ask of a process beyond its row in the table. Each answer is read once, and only if needed."""

from collections.abc import Iterable

from heimdall.system.processes import streams
from heimdall.system.processes.ports import Ports
from heimdall.system.processes.procfs import PIPE
from heimdall.system.processes.record import Process
from heimdall.system.processes.spinning import is_spinning, possible_spinners
from heimdall.system.processes.streams import Streams
from heimdall.system.processes.table import ProcessTable


class Probes:
    def __init__(self, table: ProcessTable) -> None:
        self._table = table
        self._ports, self._sockets = Ports(), streams.LocalSockets()
        self._streams: dict[int, Streams | None] = {}
        self._inputs: set[str | None] | None = None

    def ports(self, process: Process) -> set[int] | None:
        return self._ports.of(process.pid)

    def serves_locally(self, process: Process) -> bool | None:
        return self._sockets.is_serving(process.pid)

    def streams(self, process: Process) -> Streams | None:
        if process.pid not in self._streams:
            self._streams[process.pid] = streams.read_streams(process.pid)
        return self._streams[process.pid]

    def client(self, process: Process, among: Iterable[Process]) -> int | None:
        """The pid of one of these that holds the other end of its stdin."""
        found = self.streams(process)
        return streams.holder_of_far_end(found, (other.pid for other in among)) if found else None

    def feeds_a_pipeline(self, process: Process) -> bool:
        found = self.streams(process)
        if not (found and found.output.startswith(PIPE)):
            return False
        if self._inputs is None:
            self._inputs = streams.pipes_read_as_stdin(self._table.by_pid)
        return found.output in self._inputs

    def seconds_since_output(self, process: Process) -> float | None:
        return streams.seconds_since_output(process.pid)

    def possible_spinners(self) -> dict[int, Process]:
        return possible_spinners(self._table)

    def is_spinning(self, process: Process) -> bool:
        return is_spinning(self._table, process)
