"""The real code that pauses, continues and ends, aimed at children of this run."""

import os
import signal
from functools import partial

from heimdall.system.processes.pausing import continue_processes, stop_processes
from heimdall.system.processes.source import platform_source
from heimdall.system.processes.table import ProcessTable
from heimdall.system.processes.terminate import GRACE_SECONDS, end_processes
from support.smoke.outcomes import Differs, same
from support.smoke.processes import ps, read


def checks(stage):
    yield "pause and continue", partial(_pause, stage)
    yield "end", partial(_ends_by, stage, "TERM", GRACE_SECONDS)
    yield "end one that resists", partial(_ends_by, stage, "KILL", 0.1, "stubborn")
    yield "spare a reused pid", partial(_reused_pid, stage)


def own(child):
    """Every target comes from here. Its pid is Popen's, whatever was read, and stays taken until we wait for it."""
    if child.returncode is not None:
        raise Differs("a child of this run ended too early")
    return read(child.pid)._replace(pid=child.pid)


def _end(target, grace_seconds):
    [ending] = end_processes(
        ProcessTable([target], platform_source(), os.getpid()), [target], grace_seconds=grace_seconds
    )
    return ending


def _pause(stage):
    child = stage.subject()

    def agree(is_stopped):
        def ps_says():
            return ps(stage, child.pid, "stat").startswith("T")

        stage.until(lambda: ps_says() == is_stopped, 5)
        same(is_stopped, ps_says(), "ps", "stopped: {}".format)
        same(platform_source().signal_state(child.pid).is_stopped, is_stopped, "ps", "stopped: {}".format)

    stop_processes([own(child)])
    agree(True)
    continue_processes([own(child)])
    agree(False)
    return "stopped, and then running (ps)"


def _ends_by(stage, name, grace_seconds, *traits):
    child = stage.subject(*traits)
    ending = _end(own(child), grace_seconds)
    stage.until(lambda: child.poll() is not None, 5)
    same(ending.detail, name, "the plan")
    return same(name, signal.Signals(-child.returncode).name[3:] if child.returncode else "running", "wait")


def _reused_pid(stage):
    child = stage.subject()
    earlier = own(child)._replace(start=own(child).start - 1)
    if stop_processes([earlier]) or _end(earlier, 0).ended or child.poll() is not None:
        raise Differs("a child was signalled in place of an earlier process with its pid")
    return "another start time gets no signal"
