import contextlib
import io
import json
import os
import sys

import pytest

from heimdall.base.loading import load
from heimdall.logs.audit import read_entries
from heimdall.reclaim.kinds import KINDS
from heimdall.reclaim.plan import CHANGED, LIVE_OWNER
from support import real_processes as real
from support.collector import apply, collect, item_for, plan
from support.commands import imported_modules, run, run_argv
from support.garbage import old, repository, write

CORE_DUMPS = """
from heimdall.reclaim.folders import list_folder, own_folder, proof_of
from heimdall.reclaim.plan import REAP, Item

def plan(scope, survey):
    for path, info in list_folder(own_folder("cores")):
        yield Item("core", path, info.st_size, REAP, "nothing reads it", proof_of(info))

def recheck(item, survey):
    return item.kept("a debugger has opened it") if item.path.endswith("wanted") else item
"""
WITH_THE_ROW = """
import importlib, sys, heimdall.reclaim
from heimdall.reclaim.kinds import KINDS, Kind, Step
heimdall.reclaim.__path__.append(sys.argv.pop(1))
plan, recheck = "heimdall.reclaim.cores:plan", "heimdall.reclaim.cores:recheck"
KINDS.append(Kind("core", Step("cores", ("core-dumps",)), "core dump", plan, recheck))
importlib.import_module("heimdall.cli." + sys.argv.pop(1)).main()
"""
NOTHING_ELSE = (
    "heimdall-gc: freed 0 worktree(s), 0 orphan pidfile(s) (kept 0 live keeper(s)), 0 temp file(s) ~0KB,"
    " 0 stop-hook marker(s), 0 log(s) rotated, 0 retired claude version(s) ~0MB (kept 0 in use)"
)


@pytest.mark.isolated
def test_a_new_kind_is_one_planner_and_one_row(tmp_path, home):
    write(tmp_path / "planners/cores.py", CORE_DUMPS)
    going, wanted = (write(home / ".heimdall/cores" / name, "12345") for name in ("core.1", "wanted"))

    def command(*arguments):
        return run_argv([sys.executable, "-c", WITH_THE_ROW, tmp_path / "planners", *arguments])

    assert all(text in command("gc", "--help").stdout for text in ("core-dumps", "core dumps"))
    assert "2 core dumps, 10 B" in command("cleanup").stdout
    for flags, expected in (((), (2, 10)), (("--quick",), (None, None))):
        totals = json.loads(command("cleanup", "--json", *flags).stdout)["reclaim"]
        assert (totals["cores"], totals["core_bytes"]) == expected

    done = command("gc", "core-dumps")
    assert done.stdout == f"{NOTHING_ELSE}, 1 core dump(s)\n" and "a debugger has opened it" in done.stderr
    assert wanted.exists() and not going.exists()
    assert [(entry["event"], entry["kind"], entry["path"]) for entry in read_entries()] == [
        ("deleted", "core", str(going))
    ]


def test_rows_name_real_functions_and_none_that_acts():
    """import-linter cannot follow a function that is named as text."""
    for function in filter(None, (name for kind in KINDS for name in (kind.plan, kind.recheck, kind.only_if))):
        assert not load(function).__module__.startswith("heimdall.reclaim.act")
    assert len({kind.name for kind in KINDS}) == len(KINDS)


@pytest.mark.isolated
def test_a_planner_loads_only_when_it_has_work(tmp_path):
    repository(tmp_path / "work")
    versions, worktrees = "heimdall.reclaim.files.versions", "heimdall.reclaim.worktrees.rules"
    assert not {versions, worktrees} & imported_modules("heimdall-gc", "temp")
    assert {versions, worktrees, "structlog"} & imported_modules("heimdall-gc", "run") == {versions}


@pytest.mark.isolated
def test_a_live_keeper_is_counted_by_its_cause(home):
    pidfile = write(home / ".heimdall/presence-keeper/a__s.pid", f"{real.disguised('heimdall-presence')}\n")
    assert item_for(collect(), pidfile).cause == LIVE_OWNER
    assert "(kept 1 live keeper(s))" in run("heimdall-gc").stdout


def has_event(stderr, event, *parts):
    return any(f"event='{event}'" in line and all(part in line for part in parts) for line in stderr.splitlines())


@pytest.mark.isolated
def test_debug_explains_the_plan_the_steps_and_the_opt_out(tmp_path):
    old(tmp_path / "tmp/hmd-old"), write(tmp_path / "tmp/hmd-new")
    said = run("heimdall-gc", "run", "--quick", "--quiet", env={"HEIMDALL_LOG": "debug"}).stderr
    assert has_event(said, "reclaim.run", "decision='run'", "lock")
    assert has_event(said, "reclaim.plan", "hmd-old", "decision='reap'", "older")
    assert has_event(said, "reclaim.plan", "hmd-new", "decision='keep'", "younger")
    assert has_event(said, "reclaim.step", "step='worktrees'", "decision='skip'")
    said = run("heimdall-gc", "--quiet", env={"HEIMDALL_LOG": "debug", "HEIMDALL_NO_CLEANUP": 1}).stderr
    assert has_event(said, "reclaim.run", "decision='skip'", "turned off")


@pytest.mark.isolated
def test_debug_names_a_recheck_that_changes_the_outcome(tmp_path):
    changed, _ = old(tmp_path / "tmp/hmd-1"), old(tmp_path / "tmp/hmd-2")
    planned = plan()
    changed.write_text("new")
    os.environ["HEIMDALL_LOG"] = "debug"
    with contextlib.redirect_stderr(io.StringIO()) as said:
        apply(planned)
    assert has_event(said.getvalue(), "reclaim.recheck", "hmd-1", "'keep'", CHANGED) and "hmd-2" not in said.getvalue()
