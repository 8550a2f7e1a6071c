import json
import os
import shutil

import pytest

from support import real_processes as real
from support.collector import apply, collect, item_for, plan
from support.garbage import age, claude_versions, write

pytestmark = pytest.mark.isolated


def lock(home, version, content):
    return write(home / f".local/state/claude/locks/{version.name}.lock", content)


def execute(home, version):
    shutil.copy("/bin/sleep", version)
    real.child(["claude", "600"], executable=age(version, 10**8))


def point_launcher(home, version):
    (home / ".local/bin/claude").unlink()
    (home / ".local/bin/claude").symlink_to(os.path.relpath(version, home / ".local/bin"))


NEEDS = {
    "running": execute,
    "run as a script": lambda home, version: real.child(real.python(version), True),
    "open": lambda home, version: real.child(["sleep", "600"], stdin=os.open(version, os.O_RDONLY)),
    "locked": lambda home, version: lock(home, version, json.dumps({"pid": os.getpid()})),
    "locked, saved by Windows": lambda home, version: lock(home, version, '\ufeff{"pid": "2"}\r\n'),
    "corrupt lock": lambda home, version: lock(home, version, "{"),
    "lock with no pid": lambda home, version: lock(home, version, "[]"),
    "lock folder": lambda home, version: (home / f".local/state/claude/locks/{version.name}.lock").mkdir(parents=True),
    "hard-linked": lambda home, version: os.link(version, home / "Claude.app"),
    "protected": lambda home, version: write(home / ".heimdall/protect", version.name),
    "launcher's target": point_launcher,
}


def test_the_target_and_the_newest_two_of_the_rest_stay(home):
    versions = claude_versions(home)
    stale_lock = lock(home, versions[0], json.dumps({"pid": real.dead_pid()}))
    notes = age(write(versions[0].parent / "notes"), 10**8)
    collect()
    assert [version.exists() for version in versions] == [False, False, True, True, True]
    assert stale_lock.exists() and notes.exists() and collect().taken() == []


@pytest.mark.parametrize("after_the_plan", [False, True])
@pytest.mark.parametrize("need", NEEDS)
def test_a_version_that_is_needed_stays(home, need, after_the_plan):
    oldest, other, *_ = claude_versions(home, content=real.SLEEPER)
    early_plan = plan()
    NEEDS[need](home, oldest)
    receipt = apply(early_plan if after_the_plan else plan())
    assert oldest.exists() and not item_for(receipt, oldest).is_taken and not other.exists()


@pytest.mark.parametrize("target", ["/bin/sh", "missing", "../share/claude/versions/9.9.9"])
def test_nothing_goes_unless_the_launcher_leads_into_the_folder(home, target):
    versions = claude_versions(home)
    (home / ".local/bin/claude").unlink()
    (home / ".local/bin/claude").symlink_to(target)
    collect()
    assert all(version.exists() for version in versions)
