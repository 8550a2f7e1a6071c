"""The live sessions, and how large each agent's own process is."""

import time

from heimdall import settings
from heimdall.base.secrets import mask_command
from heimdall.base.text import shorten
from heimdall.gate.queue.tickets import COMMAND_WIDTH
from heimdall.health.flight.incidents import CHART_SECONDS
from heimdall.system.live_sessions import hosts_of, read_live_sessions
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import lineage, platform_source
from heimdall.watcher.channel import Announcement
from heimdall.watcher.gauges import Gauges, Place


class Session:
    def __init__(self, told: Announcement, hosts: list[Process], place: Place) -> None:
        self.told, self.hosts, self.place = told, hosts, place
        self.command = shorten(mask_command(platform_source().argv(hosts[0].pid) or [hosts[0].name]), COMMAND_WIDTH)
        self.folder = told.folder or platform_source().cwd(hosts[0].pid) or ""
        self.sizes: list[tuple[float, int]] = []
        self.began = time.monotonic()
        self.warned_at: float | None = None

    @property
    def size_bytes(self) -> int:
        return self.sizes[-1][1] if self.sizes else 0

    def measure(self) -> None:
        now = time.monotonic()
        if size_bytes := sum(platform_source().private_bytes(host.pid) or 0 for host in self.hosts):
            self.sizes.append((now, size_bytes))
        while len(self.sizes) > 1 and now - self.sizes[0][0] > CHART_SECONDS:
            del self.sizes[0]


class Sessions:
    def __init__(self, gauges: Gauges) -> None:
        self._gauges = gauges
        self.by_name: dict[str, Session] = {}
        # Those that began under an earlier watcher may stay silent for long.
        for entry in read_live_sessions().sessions:
            self.hear(Announcement(entry.host, entry.session, settings.WARN))

    def hear(self, told: Announcement) -> list[Process]:
        """The processes that host the session which has spoken."""
        hosts = hosts_of(told.host, told.session) if told.host else []
        if hosts and (place := self._gauges.place_of(hosts[0].pid)):
            session = self.by_name.get(told.session_name) or Session(told, hosts, place)
            session.hosts, session.place = hosts, place
            if not told.token:
                session.told = Announcement(told.host, told.session, told.brake)
            self.by_name[told.session_name] = session
        return hosts

    def above(self, pid: int) -> Session | None:
        """The nearest whose host is an ancestor of this process."""
        by_pid = {host.pid: session for session in self.by_name.values() for host in session.hosts}
        ancestors = lineage(pid, platform_source().read) if by_pid else []
        return next((by_pid[ancestor.pid] for ancestor in ancestors if ancestor.pid in by_pid), None)

    def drop_the_ended(self) -> None:
        for session in self.by_name.values():
            session.hosts = hosts_of(session.told.host, session.told.session)
        self.by_name = {name: session for name, session in self.by_name.items() if session.hosts}

    def host_pids(self) -> set[int]:
        return {host.pid for session in self.by_name.values() for host in session.hosts}
