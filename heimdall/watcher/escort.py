"""What `heimdall-gate run` has to do with the watcher: it puts its job under the brake, and passes on the news."""

from __future__ import annotations

import os
import time

from heimdall import settings
from heimdall.system.mounts import answers
from heimdall.watcher import notices
from heimdall.watcher.channel import Announcement, start_apart, tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.gate.queue.tickets import Ticket
    from heimdall.gate.workload import Part
    from heimdall.system.processes.record import Process

# The watcher learns of a kill by the kernel a moment after the job's parent does.
_LAST_WORD_SECONDS = 0.1


class Escort:
    """Make it before the wrapper adopts orphans, or the watcher would be one of them. No failure here stops a job."""

    def __init__(self, ticket: Ticket, work: list[Part], warn: Callable[[str], None]) -> None:
        self._ticket, self._work, self._warn = ticket, work, warn
        self._brake = settings.brake_mode() if ticket.is_local and answers(settings.HOME.get()) else ""
        self._box = notices.job_box(ticket.token)
        try:
            if self._brake and os.getpid() != 1:
                start_apart()
        except OSError:
            self._brake = ""

    def announce(self, root: Process) -> None:
        ticket = self._ticket
        told = Announcement("", "", self._brake, time.monotonic(), ticket.folder, ticket.command, self._work)
        told = told._replace(members=[(root.pid, root.start)], wrapper_pid=os.getpid(), token=ticket.token)
        try:
            if self._brake:
                tell(told, may_start=False)
        except OSError:
            self._brake = ""

    def pass_on_notices(self) -> None:
        try:
            for notice in notices.collect(self._box) if self._brake else ():
                if notice.for_user:
                    self._warn(notice.for_user)
        except OSError:
            self._brake = ""

    def see_off(self, was_killed: bool) -> None:
        if self._brake and was_killed:
            time.sleep(_LAST_WORD_SECONDS)
        self.pass_on_notices()
