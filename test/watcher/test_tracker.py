import os
import subprocess
import time

import pytest

from heimdall.gate.workload import parts_of_line
from heimdall.system.processes.source import platform_source
from heimdall.watcher.background import Worker
from heimdall.watcher.calls import Call
from heimdall.watcher.channel import Announcement
from heimdall.watcher.tracker import Tracker

pytestmark = pytest.mark.isolated


def test_a_process_that_is_seen_before_its_announcement_is_read_still_becomes_its_call():
    tracker, books, host = Tracker(), Worker(), platform_source().read(os.getpid())
    calls, jobs = [], []
    for line in ("sleep 31", "sleep 32"):
        told = Announcement("claude", "s", time=time.monotonic(), command=line, parts=parts_of_line(line))
        calls.append(Call(told, [host], books))
        jobs.append(subprocess.Popen(line.split(), stdin=subprocess.DEVNULL, start_new_session=True))
    try:
        for call in calls:
            tracker.expect(call)
            tracker.look()
        assert [list(call.members) for call in calls] == [[job.pid] for job in jobs]
    finally:
        for job in jobs:
            job.kill()
            job.wait()
