"""One orphaned process tree, and the facts about it that the rules go by. Each is found when it is first needed."""

from functools import cached_property

from heimdall.base.files import DELETED
from heimdall.health.strays.evidence import ALLOWED_KEYS, HOST_OF, Claim, Records, claims_on, witness_of
from heimdall.health.strays.probes import Probes
from heimdall.known import roles
from heimdall.known.commands import Command
from heimdall.known.hosts import TASK_ENDING
from heimdall.system.processes.record import Process
from heimdall.system.processes.streams import CHANNEL, FILE, NOTHING, TERMINAL
from heimdall.system.processes.table import ProcessTable

_PROGRESS_SECONDS, _GREETING_SECONDS = 600, 2
_HOSTS_FILES = (TASK_ENDING, DELETED)


class Scene:
    """What all the trees of one scan share."""

    def __init__(self, table: ProcessTable, records: Records, probes: Probes) -> None:
        self.table, self.records, self.probes = table, records, probes
        self._roles: dict[tuple[str, ...], str | None] = {}

    def role(self, process: Process) -> str | None:
        command = self.table.command(process)
        if command.argv not in self._roles:
            self._roles[command.argv] = roles.role_of(command)
        return self._roles[command.argv]

    def is_agent(self, process: Process) -> bool:
        """`claude mcp serve` is a server, whatever program it is."""
        return bool(self.table.agent(process)) and self.role(process) != roles.MCP

    @cached_property
    def agents(self) -> list[Process]:
        return [process for process in self.table.possible_agents() if self.table.agent(process)]

    @cached_property
    def possible_spinners(self) -> dict[int, Process]:
        return self.probes.possible_spinners()


class Tree:
    def __init__(self, scene: Scene, root: Process) -> None:
        self.scene, self.table, self.root = scene, scene.table, root
        self.members = [member for member in self.table.tree(root) if not member.is_zombie]
        self.pids = {member.pid for member in self.members}
        self.helpers = [member for member in self.members if self._is_helper(member)]
        self.agents = [member for member in self.members if scene.is_agent(member)]

    def command(self, process: Process) -> Command:
        return self.table.command(process)

    @cached_property
    def servers(self) -> list[Process]:
        """The helpers that talk on stdin, less those that another one runs."""
        below: set[int] = set()
        found = []
        for member in self.members:
            if member.ppid in below:
                below.add(member.pid)
            elif member in self.helpers:
                below.add(member.pid)
                found += [member] if self.scene.role(member) in roles.SERVERS else []
        return found

    @cached_property
    def has_lost_its_client(self) -> bool:
        """Nobody can write to any of its servers again. What runs them only passed its own streams down."""
        return bool(self.servers) and all(
            self.is_cut_off(member, NOTHING) for server in self.servers for member in self.line_of(server)
        )

    def line_of(self, process: Process) -> list[Process]:
        """It, and its ancestors in the tree."""
        return [ancestor for ancestor in self.table.lineage(process.pid) if ancestor.pid in self.pids]

    def is_input_open(self, process: Process) -> bool:
        streams = self.scene.probes.streams(process)
        return bool(streams and streams.kinds[0] == CHANNEL and streams.is_input_closed is False)

    def is_cut_off(self, process: Process, *other_outputs: str) -> bool:
        """It was attached as a server is, at both ends, and not as part of a pipeline; and its stdin is closed."""
        streams = self.scene.probes.streams(process)
        is_deaf = streams and streams.is_input_closed and streams.kinds[1] in (CHANNEL, *other_outputs)
        return bool(is_deaf) and not self.scene.probes.feeds_a_pipeline(process)

    @cached_property
    def root_variables(self) -> dict[str, str]:
        return self.table.source.environment(self.root.pid, ALLOWED_KEYS) or {}

    @cached_property
    def environments(self) -> dict[int, dict[str, str]]:
        others = {m.pid: self.table.source.environment(m.pid, ALLOWED_KEYS) or {} for m in self.members[1:]}
        return {self.root.pid: self.root_variables, **others}

    @cached_property
    def markers(self) -> list[str]:
        return sorted({key for variables in self.environments.values() for key, value in variables.items() if value})

    @cached_property
    def witness(self) -> Claim | None:
        return witness_of(self.table, self.root, self.scene.records)

    @cached_property
    def claims(self) -> list[Claim]:
        """What its environments name; or else what the watcher saw."""
        records, variables = self.scene.records, self.environments
        named = [c for m in self.members for c in claims_on(self.table, m, variables[m.pid], records, self.pids)]
        return named or ([self.witness] if self.witness else [])

    @property
    def host(self) -> str:
        """The title of the one that it came from."""
        hosts = [claim.host for claim in self.claims] + [HOST_OF[key].title for key in self.markers]
        return next(iter(hosts), "")

    @cached_property
    def ports(self) -> list[int] | None:
        found = [self.scene.probes.ports(member) for member in self.members]
        return None if None in found else sorted({port for ports in found for port in ports or ()})

    @cached_property
    def lost_folder(self) -> str | None:
        """That of a dev server or a script's daemon, if it has been deleted."""
        folder = self.table.source.cwd(self.root.pid) or ""
        if folder.endswith(DELETED) and (any(map(self.table.interpreter, self.members)) or self.ports):
            return folder.removesuffix(DELETED)
        return None

    @cached_property
    def spinners(self) -> list[Process]:
        """Those that keep a core busy with nothing to show for it."""
        busy = (member for member in self.members if member.pid in self.scene.possible_spinners)
        return [member for member in busy if not self._may_be_at_work(member) and self.scene.probes.is_spinning(member)]

    @cached_property
    def reporters(self) -> list[Process]:
        """Test runners, and scripts that only have a server's name, whose log shows that they get on."""
        runners = [m for m in self.members if self.scene.role(m) == roles.GO_BETWEEN and m.pid in self.table.children]
        unattached = [s for s in self.servers if (found := self.scene.probes.streams(s)) and found.kinds[0] != CHANNEL]
        return list(filter(self._writes_a_log, runners + unattached))

    def has_terminal_in_use(self, process: Process) -> bool:
        """Whether a person can still be using it through its terminal."""
        if not process.has_terminal or (process.sid == self.root.sid and self.has_lost_its_client):
            return False
        maker = next((ancestor for ancestor in self.line_of(process) if not ancestor.has_terminal), None)
        if maker in self.agents:
            return False  # It opened that terminal for a command of its own.
        streams = self.scene.probes.streams(process)
        return streams is None or TERMINAL in streams.kinds

    def _is_helper(self, process: Process) -> bool:
        role = self.scene.role(process)
        if role != roles.STDIO_SERVER or self.table.agent(process):
            return role in roles.HELPERS
        streams = self.scene.probes.streams(process)
        return (
            streams is not None
            and streams.kinds[:2] == (CHANNEL, CHANNEL)
            and not self.scene.probes.feeds_a_pipeline(process)
        )

    def _writes_a_log(self, process: Process) -> bool:
        """Lately, and more than a greeting. The end of a pipeline cannot be seen from here."""
        seconds, age = self.scene.probes.seconds_since_output(process), self.table.source.age_seconds(process) or 0
        is_recent = seconds is not None and seconds < min(_PROGRESS_SECONDS, age - _GREETING_SECONDS)
        return is_recent or self.scene.probes.feeds_a_pipeline(process)

    def _may_be_at_work(self, process: Process) -> bool:
        probes = self.scene.probes
        if process in self.helpers or process in self.agents or self.is_cut_off(process):
            return False
        if roles.is_work(self.command(process)) or self.scene.role(process) == roles.BROWSER:
            return True
        streams = probes.streams(process)
        if streams is None or probes.feeds_a_pipeline(process):
            return True
        if streams.kinds[1] == FILE:
            # A host gives every command a file for its output, so there only a write shows progress.
            seconds = probes.seconds_since_output(process) if streams.output.endswith(_HOSTS_FILES) else 0
            return seconds is not None and seconds < _PROGRESS_SECONDS
        # With nothing to tie it to an agent: a desktop program leads its session, or is in one that lives.
        return not (self.root_variables or self.witness) and self.root.sid in self.table.by_pid
