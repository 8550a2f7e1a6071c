"""The frozen records of sessions, their processes and the gate's measurements still open."""

import re
import shutil
import time

from heimdall.base.units import GIB, MIB
from heimdall.gate import peaks
from heimdall.gate.queue import allowance
from heimdall.gate.workload import digest, may_have_grown, parts_of_line, work_in
from heimdall.health.flight import incidents, mentions
from heimdall.health.strays.witnessed import read_witnessed
from heimdall.system import session_marks
from heimdall.system.processes.procfs import Procfs
from heimdall.system.projects_seen import read_projects
from heimdall.watcher import channel
from support.garbage import write
from support.memory import COMPAT, restore

SPACE = "0b5c8a1e-7d0f-4a52-9d55-3f6c2e9b7a10 pid:[4026531836]"


def test_version_1_started_processes(home, monkeypatch):
    write(home / ".heimdall/started/4026531836.json", (COMPAT / "started-v1.json").read_bytes())
    monkeypatch.setattr(Procfs, "boot_and_namespaces", lambda *_: SPACE)
    assert read_witnessed() == {(4250, 108900): (4250, 108900, "claude", 4242, 108792)}


def test_version_1_projects(home):
    write(home / ".heimdall/projects.jsonl", (COMPAT / "projects-v1.jsonl").read_bytes())
    assert read_projects() == ["/home/dev/my_app"]


def test_version_1_marks_of_a_session_on_a_full_disk(home):
    for name in (COMPAT / "live-marks-v1.txt").read_text().splitlines():
        write(home / ".heimdall/live" / name, "")
    marks = sorted(entry for entry, _ in session_marks.read_marks().values())
    owner = ("claude", session_marks.digest("frozen"), "", SPACE, 4242, 108792)
    assert marks == [(*owner, [], ["a1"]), (*owner, [session_marks.digest("/home/dev/app/.worktrees/spike")], [])]


def test_a_version_1_announcement():
    told = channel.decode((COMPAT / "announcement-v1.json").read_bytes())
    assert (told.session_name, told.members, told.learns) == ("claude frozen", ((4250, 108900),), True)
    assert list(told.parts) == work_in(parts_of_line("npm test"))


def test_a_version_1_mention_is_not_repeated(home, monkeypatch):
    folder = shutil.copytree(COMPAT / "watcher-v1/flight", home / ".heimdall/flight")
    monkeypatch.setattr(incidents, "RECENT_SECONDS", time.time())
    assert mentions.take_unmentioned() is None
    (folder / "mentioned").unlink()
    assert mentions.take_unmentioned()


def test_a_tool_that_grew_large_is_still_known(home):
    write(home / ".heimdall/gate-large", (COMPAT / "gate-v2/gate-large").read_bytes())
    restore("gate-v2/peaks.sql", home / ".heimdall/gate.db")
    for line in ("python train.py --epochs 3", "python train.py --epochs 4"):
        parts = work_in(parts_of_line(line))
        assert may_have_grown(parts) and peaks.need_of("/", parts, 8 * GIB).size_bytes == 300 * MIB


def test_an_allowance_still_names_its_call(home):
    shutil.copytree(COMPAT / "gate-v2/gate-allowed", home / ".heimdall/gate-allowed", copy_function=shutil.copy)
    assert allowance.use(digest("claude frozen\0" + work_in(parts_of_line("npm test"))[0].text))


def test_no_sample_holds_a_path_of_the_machine_that_made_it():
    samples = (path for path in COMPAT.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc"))
    real = re.compile(r"/(root|work|Users|home/(?!dev\b)\w+)/|pytest-of-|/tmp/sandbox")
    assert [path.name for path in samples if real.search(path.read_text())] == []
