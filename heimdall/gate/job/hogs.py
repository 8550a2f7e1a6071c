"""The processes that hold the most memory. They are only ever named."""

from heimdall.base.record import Record
from heimdall.base.secrets import mask_command
from heimdall.base.text import shorten
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable

HOG_COUNT = 10
COMMAND_WIDTH = 200


class Hog(Record):
    pid: int
    name: str
    size_bytes: int
    kind: str | None  # "agent" or "node"
    agent: str | None
    command: str


def largest_processes(table: ProcessTable) -> list[Hog]:
    others = [process for process in table if process.rss_bytes and process.pid != table.caller]
    # A footprint is slow to read, so the resident size picks the candidates.
    candidates = sorted(others, key=lambda process: -(process.rss_bytes or 0))[: 3 * HOG_COUNT]
    sizes = {process: table.footprint_bytes(process) or 0 for process in candidates}
    largest = sorted(sizes, key=lambda process: (-sizes[process], process.pid))[:HOG_COUNT]
    return [_describe(table, process, sizes[process]) for process in largest]


def _describe(table: ProcessTable, process: Process, size_bytes: int) -> Hog:
    agent = table.agent(process)
    kind = "agent" if agent else "node" if table.interpreter(process) == "node" else None
    command = shorten(mask_command(table.command(process).argv or [process.name]), COMMAND_WIDTH)
    return Hog(process.pid, process.name, size_bytes, kind, agent, command)
