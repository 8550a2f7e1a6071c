"""A job whose watcher was killed together with its guardian."""

import subprocess

import pytest

from heimdall.base.units import MIB
from support.brake import ENDLESS, audited, growing
from support.cgroup import memory_cgroup
from support.gate import eventually, gated, is_alive, state_of
from support.hooks import watchers
from support.sessions import Session


@pytest.mark.isolated
@pytest.mark.parametrize("caller", ["gate", "hook"])
def test_a_caller_that_waits_for_it_starts_the_watcher_that_continues_it(caller):
    with memory_cgroup(220 * MIB) as group:
        pid = Session(wrap=group.wrap).begin(f"exec {growing(ENDLESS, 200)}")
        eventually(lambda: state_of(pid) == "T" and audited("paused"))
        [watcher] = watchers()
        for process in (*watcher.children(), watcher):
            process.kill()
        eventually(lambda: not is_alive(watcher.pid))
        if caller == "gate":
            subprocess.Popen(group.wrap(gated(["true"], "--need", "100M")))
        else:
            Session(wrap=group.wrap).propose("npm test")
        eventually(lambda: not is_alive(pid) or state_of(pid) != "T")
