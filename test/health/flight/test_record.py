import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall import settings
from heimdall.base.units import GIB, MIB
from heimdall.health.flight import incidents as stored
from heimdall.health.flight.filling import trend
from heimdall.health.flight.samples import MAX_BYTES, Holder, Sample, append_sample, last_samples, this_era
from heimdall.known.hosts import SESSION_END, SESSION_START
from heimdall.watcher import channel, notices
from support import CHECKOUT, isolation
from support.brake import growing, incidents
from support.cgroup import memory_cgroup
from support.commands import run
from support.gate import cover, eventually
from support.hooks import watchers
from support.sessions import Session


def steadily(*legs):
    """A point a second. Each leg is so many seconds at a loss of so many MB each, from 1,000 MB."""
    losses = [loss for seconds, loss in legs for _ in range(seconds)]
    return [(float(at), (1000 - sum(losses[:at])) * MIB) for at in range(len(losses) + 1)]


@pytest.mark.parametrize(
    ("points", "seconds_left"),
    [
        pytest.param(steadily((10, 20)), 40, id="steady"),
        pytest.param(steadily((30, 0), (4, 100)), 6, id="from when it began"),
        pytest.param(steadily((5, 0), (1, 400), (1, 0)), None, id="a step"),
        pytest.param(steadily((8, 100), (4, 0)), None, id="it has stopped"),
        pytest.param(steadily((5, 100), (5, -100)), None, id="it was freed"),
        pytest.param(steadily((20, 1)), None, id="too slow to matter"),
    ],
)
def test_time_left(points, seconds_left):
    found = trend("memory", points, 900, points[-1][0])
    assert (found and found.seconds_left) == seconds_left


def sample(at, free_mb, is_short, sessions=("claude one",)):
    holders = [
        Holder("npm test", 7, (1000 - free_mb) * MIB, "claude one"),
        Holder("claude", 5, 300 * MIB, "claude one"),
    ]
    return Sample(float(at), GIB, free_mb * MIB, is_short, list(sessions), holders, {})


@pytest.mark.parametrize(
    ("last", "era", "is_crash"),
    [
        pytest.param(sample(105, 20, True), {"boot": "earlier"}, True, id="cut off"),
        pytest.param(sample(105, 20, True), {}, False, id="still this boot"),
        pytest.param(sample(105, 20, True), {"init": "other"}, False, id="another container"),
        pytest.param(sample(105, 700, False), {"boot": "earlier"}, False, id="a power cut with room"),
        pytest.param(sample(105, 20, True, ()), {"boot": "earlier"}, False, id="a clean shutdown"),
    ],
)
def test_what_counts_as_a_crash(last, era, is_crash):
    era = this_era()._replace(**era)
    for each in (sample(100, 900, False), last):
        append_sample(era, each)
    with open(era.path, "ab") as record:
        record.write(b'{"version":1,"ti\0\0\0\0')
    found = [(i.kind, i.command, i.session, i.bytes_per_second // MIB) for i in stored.read_incidents()]
    assert found == [("crash", "npm test", "claude one", 176)] * is_crash


def test_a_wsl_restart_under_the_same_kernel_is_a_crash(monkeypatch):
    monkeypatch.setattr(stored, "is_wsl", lambda: True)
    append_sample(this_era()._replace(init="earlier"), sample(100, 20, True))
    assert [incident.kind for incident in stored.read_incidents()] == ["crash"]


def test_the_record_is_bounded_and_keeps_its_end():
    era = this_era()
    for at in range(1, 4000):
        append_sample(era, sample(at, 500, False))
    assert os.path.getsize(era.path) <= MAX_BYTES and [s.time for s in last_samples(era, 1)] == [3998, 3999]


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=4), lambda inner: st.lists(inner, max_size=2), max_leaves=3
)


@given(st.data())
def test_a_damaged_field_loses_that_line_and_nothing_else(data):
    def damaged(record):
        return json.dumps(record._asdict() | {data.draw(st.sampled_from(record._fields)): data.draw(JSON)}) + "\n"

    whole = stored.Incident("whole", "paused", 5.0)
    Path(stored.incidents_path()).parent.mkdir(parents=True, exist_ok=True)
    Path(stored.incidents_path()).write_text(damaged(whole._replace(id="other")) + json.dumps(whole._asdict()))
    assert "whole" in [incident.id for incident in stored.read_incidents() if incident.headline]
    Path(this_era().path).write_text(damaged(sample(1, 5, True)._replace(holders=[])))
    assert all(found.total_bytes > 0 for found in last_samples(this_era(), 9))
    told = channel.decode(damaged(channel.Announcement("claude", "one", time=1.0)).encode())
    assert told is None or isinstance(told.session_name, str)


@pytest.mark.isolated
def test_the_formats_of_version_1_open(home):
    shutil.copytree(CHECKOUT / "test/compat/watcher-v1", settings.HOME.get())
    assert [(found["kind"], found["session"]) for found in incidents()] == [("paused", "frozen"), ("crash", "frozen")]
    assert "▇" in run("heimdall-sysmon", "--incidents", env={"LC_ALL": "C.UTF-8"}).stdout
    assert "kill 30" in notices.collect(f"{notices.notices_folder()}/claude-frozen")[0].for_user
    from heimdall.gate.queue.paused import read_lists

    assert [job.pids for found in read_lists() for job in found.jobs] == [[29, 30]]


@pytest.mark.isolated
@pytest.mark.parametrize("ending", ["crash", "shutdown", "session end"])
def test_the_next_boot_tells_a_crash_from_a_clean_end(ending):
    with memory_cgroup(220 * MIB) as group:
        session = Session(wrap=group.wrap, env={"HEIMDALL_BRAKE": "warn"})
        session.begin(growing(150, 400, 60))
        eventually(lambda: any(found.is_short for found in last_samples(this_era(), 0)))
        watchers()[0].send_signal(signal.SIGTERM if ending == "shutdown" else signal.SIGKILL)
        eventually(lambda: not watchers())
        if ending == "session end":
            session.post(SESSION_END).answer()
    cover("/proc/sys/kernel/random/boot_id", "11111111-2222-3333-4444-555555555555\n")
    expected = [("crash", session.id, True)] * (ending == "crash")
    for _ in ("from the record", "once a watcher has filed it"):
        assert [(found["kind"], found["session"], "grower" in found["command"]) for found in incidents()] == expected
        Session().post(SESSION_START).answer()
        eventually(
            lambda: (
                [path.name for path in Path(settings.home_path("flight")).glob("*.samples")]
                == [Path(this_era().path).name]
            )
        )


@pytest.mark.isolated
def test_the_report_names_what_fills_a_disk(scratch):
    isolation.mount("tmpfs", scratch / "tmp", "tmpfs", options="size=400m")
    Session().post(SESSION_START).answer()
    with open(scratch / "tmp/huge.log", "wb") as log:
        subprocess.Popen(
            ["python", "-Sc", "import os, time\nwhile 1: os.write(1, bytes(1 << 20)); time.sleep(0.05)"], stdout=log
        )
    time.sleep(2)
    found = eventually(
        lambda: [f for f in json.loads(run("heimdall-sysmon", "--json").stdout)["filling"] if f["what"] != "memory"]
    )
    assert (
        found[0]["what"] == str(scratch / "tmp") and "huge.log" in found[0]["grower"] and found[0]["seconds_left"] < 60
    )
