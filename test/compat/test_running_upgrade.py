"""A `heimdall-gate run` that waits or runs while Heimdall is upgraded. `test/install/upgrade` does it for real."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import CHECKOUT
from support.commands import run_argv
from support.garbage import write
from support.gate import gate_json, share_of_room, start, started, ticket_of, until_file

# The first time, it has the first layout's modules loaded, and asks for one more as that release did.
OLD_WAITER = """import os, sys
if not os.path.exists("waited"):
    open("waited", "w")
    sys.modules["heimdall.gate.ledger"] = sys.modules["heimdall.cli.gate.run"] = sys
    try:
        {}
    except Exception as error:
        sys.exit(getattr(error, "exit_code", 70))
    sys.exit(70)
from heimdall.cli.gate import main
main()"""


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("late_import", "code", "output"),
    [
        ("from heimdall.gate import peaks", 0, "ran\n"),
        ("from heimdall.gate.job import Job, run_job", 0, "ran\n"),
        ("from heimdall.gate.usage import with_current_usage", 0, "ran\n"),
        ("from heimdall.gate.hogs import largest_processes", 75, ""),
    ],
)
def test_a_waiter_of_the_first_layout_starts_again_or_times_out(late_import, code, output):
    program = write(Path("old-gate"), OLD_WAITER.format(late_import))
    argv = [sys.executable, program, "run", "--need", "1M", "--", "echo", "ran"]
    done = run_argv(argv, env={"HEIMDALL_NO_BRAKE": "1"})
    assert (done.returncode, done.stdout) == (code, output)


@pytest.mark.isolated
def test_a_waiter_and_a_limit_need_no_more_code_from_the_disk():
    need = share_of_room(0.6)
    shutil.copytree(CHECKOUT / "heimdall", "site/heimdall")
    popen = {"env": os.environ | {"PYTHONPATH": f"{os.getcwd()}/site"}, "stderr": subprocess.PIPE}
    outgrowing = f"{until_file('go')[-1]}; exec {sys.executable} -c 'import time; b = b\"x\" * 10**8; time.sleep(60)'"
    holder = start(["sh", "-c", outgrowing], "--need", need, "--max", "50M", **popen)
    started(holder)
    waiter = start(["touch", "ran"], "--need", need, **popen)
    assert "waiting for" in waiter.stderr.readline() and ticket_of(waiter, running=False)
    shutil.rmtree("site")
    Path("go").touch()
    assert holder.wait(30) == 137, holder.stderr.read()
    assert waiter.wait(30) == 0 and Path("ran").exists(), waiter.stderr.read()


def test_a_version_1_job_keeps_its_reservation_while_its_size_changes(home):
    (home / ".heimdall/gate-jobs").mkdir(parents=True)
    frozen = Path(__file__).with_name("gate-v1") / "d933ca3dd726fa5d.ticket"
    with open(shutil.copy(frozen, home / ".heimdall/gate-jobs")) as ticket:
        fcntl.flock(ticket, fcntl.LOCK_EX)
        assert not gate_json("status")["holders"][0]["idle"]
        os.utime(ticket.name, (0, 0))
        assert gate_json("status")["holders"][0]["idle"]
