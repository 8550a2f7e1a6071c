import ctypes
import fcntl
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heimdall.logs.audit import read_entries
from heimdall.reclaim.survey import NEVER_FOLDERS, NEVER_NAMES
from support import real_processes as real
from support.collector import apply, collect, item_for, plan
from support.commands import run, run_argv, script
from support.garbage import age, gc, old, snapshot, write
from support.isolation import mount

pytestmark = pytest.mark.isolated


def hold(path, **options):
    with open(path) as file:
        return real.child(["sleep", "600"], stdin=file, **options)


def live_keeper(home, session):
    return write(home / f".heimdall/presence-keeper/a__b__{session}.pid", f"{real.disguised('heimdall-presence')}\n")


def test_what_goes_and_what_stays(tmp_path, home):
    own, temp = home / ".heimdall", tmp_path / "tmp"
    going = [old(temp / "hmd-1"), old(temp / os.fsdecode(b"hmd-\xff \n"))]
    going += [old(own / name) for name in (".sigil-cache/a", "vis-cache/b", "stop-hook/reminded-s0", "logs/a.log")]
    staying = [write(temp / "hmd-new"), old(temp / "other"), old(temp / "hmd-dir/hmd-2"), old(temp / "hmd-a.seed")]
    staying += [old(own / "vis-cache" / name) for name in NEVER_NAMES]
    staying += [old(own / name) for name in ("stop-hook/notes", "logs/deeper/a.log", "team.json", "pki/key")]
    staying += [live_keeper(home, "s1"), old(temp / "hmd-ledger-s1"), old(own / "stop-hook/reminded-s1")]
    staying += [age(write(own / "vis-cache/hours"), 7200), age(write(own / "logs/days.log"), 3 * 86400)]
    os.mkfifo(temp / "hmd-fifo")
    (temp / "hmd-link").symlink_to(staying[1])
    staying += [age(temp / "hmd-fifo"), age(temp / "hmd-link"), age(temp / "hmd-dir")]

    gc("run")
    assert [path for path in going if path.exists()] == [path for path in staying if not path.exists()] == []
    assert sorted(entry["path"] for entry in read_entries()) == sorted(map(str, going))


def test_a_file_that_is_open_or_mapped_stays(tmp_path, home):
    opened, log, mapped = old(tmp_path / "tmp/hmd-1"), old(home / ".heimdall/logs/a"), old(tmp_path / "tmp/hmd-2")
    hold(opened), hold(log)
    with open(mapped) as file:
        ctypes.CDLL(None).mmap(None, 1, 1, 1, file.fileno(), 0)
    assert gc("temp")["reclaim"]["disk_bytes"] == 0
    assert opened.exists() and log.exists() and mapped.exists()


def test_a_file_held_under_another_folder_name_stays(tmp_path):
    held = old(tmp_path / "tmp/hmd-1")
    mount(tmp_path / "tmp", tmp_path / "work", flags=0x1000)
    hold(tmp_path / "work/hmd-1")
    assert "in use" in gc("temp")["by_path"][held]["reason"]


def test_each_user_sweeps_only_their_own_and_unseen_processes_do_not_block(tmp_path):
    mine, held = old(tmp_path / "tmp/hmd-mine"), old(tmp_path / "tmp/hmd-held")
    real.hand_to_nobody(tmp_path)
    roots = old(tmp_path / "tmp/hmd-roots")
    hold(held, **real.as_nobody())
    undumpable = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); print(flush=True); time.sleep(600)"
    real.child([sys.executable, "-c", undumpable], True, **real.as_nobody())
    gc("temp", **real.as_nobody())
    assert not mine.exists() and held.exists() and roots.exists()
    os.chown(old(mine), real.NOBODY, real.NOBODY)
    gc("temp")
    assert mine.exists() and not roots.exists()


def test_a_temp_root_may_be_a_symlink_but_our_own_folders_may_not(tmp_path, home):
    stale, precious = old(tmp_path / "tmp/hmd-1"), old(home / "documents/thesis")
    (tmp_path / "link").symlink_to("tmp")
    (home / ".heimdall").mkdir()
    (home / ".heimdall/logs").symlink_to(precious.parent)
    receipt = gc("temp", env={"HMD_GC_TMP_ROOTS": f"{tmp_path}/link {tmp_path}/tmp"})
    assert not stale.exists() and precious.exists()
    assert receipt["reclaim"]["temp_files"] == len(receipt["items"]) == 1 and "symlink" in receipt["problems"][0]


@pytest.mark.parametrize("folder", sorted(NEVER_FOLDERS))
def test_nothing_under_a_folder_of_keys_goes(home, folder):
    kept = old(home / ".heimdall" / folder / "hmd-1")
    gc("temp", env={"HMD_GC_TMP_ROOTS": kept.parent})
    assert kept.exists()


@pytest.mark.parametrize(
    ("variables", "code"),
    [
        *(({"HMD_GC_TMP_ROOTS": value}, 2) for value in (".", "/", "//", "/tmp/..", "/tmp work")),
        *(({"HEIMDALL_HOME": value}, 2) for value in (".", "/")),
        *(({"HOME": value}, 2) for value in ("", ".", "/")),
        *(({"HMD_GC_TEMP_TTL_MIN": value}, 2) for value in ("-1", "soon", "nan")),
        ({"HMD_GC_TMP_ROOTS": ""}, 0),
        ({"HMD_GC_TMP_ROOTS": " "}, 0),
        ({"HEIMDALL_HOME": ""}, 0),
        ({"HEIMDALL_HOME": "~"}, 0),
    ],
)
def test_a_bad_variable_never_widens_the_sweep(tmp_path, home, variables, code):
    names = ("hmd-1", "logs/a", ".heimdall/logs/a")
    kept = [old(tmp_path / "work" / name) for name in names] + [old(home / "logs/a"), old(tmp_path / "/tmp/hmd-1")]
    done = run("heimdall-gc", "run", env=variables)
    assert done.returncode == code and all(path.exists() for path in kept)
    assert not code or (next(iter(variables)) in done.stderr and not done.stdout)


def test_pidfiles(home):
    folder = home / ".heimdall/presence-keeper"
    foreign = real.child(["sleep", "600"])
    going = [write(folder / "a__1.pid", f"{real.dead_pid()}\n"), write(folder / "a__2.pid", "junk")]
    going += [
        write(folder / "a__3.pid", f"{foreign.pid}\n"),
        write(folder / "a__4.pid", "-1"),
        old(folder / "a.pid.tmp.1"),
    ]
    staying = [live_keeper(home, "5"), write(folder / "b.pid.tmp.2"), old(folder / "notes")]
    staying.append(write(folder / "a__6.pid", f"\ufeff{real.disguised('Heimdall')}\r\n\r\n"))
    assert "5 orphan pidfile(s) (kept 2 live keeper(s))" in run("heimdall-gc", "procs").stdout
    assert not any(path.exists() for path in going) and all(path.exists() for path in staying)
    assert real.is_alive(foreign.pid)


@pytest.mark.parametrize("mode", ["ab", "r+b"])
@pytest.mark.parametrize("content", [b"".join(b"line %d\n" % n for n in range(200_000)), b"x" * 3_000_000], ids=len)
def test_a_log_shrinks_in_place_and_its_writer_carries_on(home, content, mode):
    log = write(home / ".heimdall/logs/a.log", content)
    with open(log, mode, buffering=0) as writer:
        writer.seek(0, os.SEEK_END)
        assert item_for(collect(), log).decision == "shorten"
        tail = log.read_bytes()
        assert content.endswith(tail) and 0 < len(tail) <= 1 << 19 and tail.count(b"\n") in (0, 200)
        assert collect().taken() == []
        writer.write(b"more\n")
    assert collect().taken() == []
    assert log.read_bytes().startswith(tail) and log.read_bytes().endswith(b"more\n")


def test_logs_that_cutting_would_harm_stay_whole(home):
    packed, linked = (write(home / ".heimdall/logs" / name, bytes(range(256)) * 5000) for name in ("a.gz", "b.log"))
    os.link(linked, home / "backup")
    database = write(home / ".heimdall/logs/events", b"SQLite format 3".ljust(256 * 5000))
    journal = write(home / ".heimdall/logs/events-journal", bytes(range(256)) * 5000)
    collect()
    assert {file.stat().st_size for file in (database, journal, packed, linked)} == {256 * 5000}


def swap_folder(path, home):
    path.parent.rename(home / "elsewhere")
    path.parent.symlink_to(home / "elsewhere")


@pytest.mark.parametrize(
    "change",
    [
        lambda path, home: path.write_text("new"),
        lambda path, home: old(home / "other").rename(path),
        lambda path, home: hold(path),
        lambda path, home: write(home / ".heimdall/protect", path.name),
        lambda path, home: live_keeper(home, "s1"),
        swap_folder,
    ],
)
def test_a_file_that_changes_after_the_plan_stays(tmp_path, home, change):
    path = old(tmp_path / "tmp/hmd-s1")
    planned = plan()
    assert item_for(planned, path).is_taken
    change(path, home)
    assert apply(planned).taken() == [] and path.exists() and read_entries() == []


def test_a_failure_is_reported_and_the_rest_still_run(tmp_path, home):
    stuck, free = old(tmp_path / "tmp/hmd-1"), old(home / ".heimdall/logs/a")
    mount(stuck, stuck, flags=0x1000)
    receipt = gc("run", "--repo", "missing")
    assert receipt["by_path"][stuck]["decision"] == "failed" and receipt["reclaim"]["temp_files"] == 0
    assert not free.exists() and "missing" in receipt["problems"][0]


@pytest.mark.parametrize("command", [("heimdall-gc", "run"), ("heimdall-cleanup", "--apply")])
def test_a_second_run_leaves_at_once(tmp_path, home, command):
    stale = old(tmp_path / "tmp/hmd-1")
    (home / ".heimdall").mkdir()
    fcntl.flock(os.open(home / ".heimdall", os.O_RDONLY), fcntl.LOCK_EX)
    done = run(*command)
    assert done.returncode == 0 and "already running" in done.stderr and stale.exists()


def test_a_run_that_is_told_to_stop_still_records_what_it_deleted(tmp_path):
    paths = [old(tmp_path / f"tmp/hmd-{number}") for number in range(20)]
    run_argv(["strace", "-o", os.devnull, "-e", "inject=unlinkat:signal=TERM:when=5", script("heimdall-gc"), "temp"])
    assert len(read_entries()) == sum(not path.exists() for path in paths) == 5


def test_inside_an_agents_sandbox_what_it_cannot_see_may_be_alive(tmp_path, home):
    kept = [live_keeper(home, "s1"), old(tmp_path / "tmp/hmd-1")]
    shutil.copy("/bin/sh", tmp_path / "bwrap")
    sandbox = ["unshare", "--pid", "--fork", "--mount-proc", tmp_path / "bwrap", "-c", "heimdall-gc run; :"]
    assert "cannot be seen" in run_argv(sandbox, env={"CLAUDECODE": 1}).stderr and all(path.exists() for path in kept)


def test_it_works_on_a_full_disk(tmp_path, home):
    mount("tmpfs", home, "tmpfs", options="size=2m,nr_inodes=6")
    log, stale = write(home / ".heimdall/logs/a.log", b"line\n" * 300_000), old(tmp_path / "tmp/hmd-1")
    subprocess.run("cat /dev/zero >fill; touch a b c", shell=True, cwd=home, capture_output=True)
    receipt = gc("run")
    assert not stale.exists() and log.stat().st_size == 1000 and "audit log" in receipt["problems"][0]


NAMES = st.sampled_from(["hmd-a", "hmd-b.seed", "team.json", "reminded-s", "a.log", "x__s.pid", "hmd- \n", "other"])
FOLDERS = st.sampled_from(
    [
        "tmp",
        "tmp/hmd-d",
        "work",
        *(f"home/.heimdall/{n}" for n in ("logs", "vis-cache", "stop-hook", "presence-keeper", "pki")),
    ]
)


def test_apply_removes_only_what_the_dry_run_listed_and_a_second_run_nothing(tmp_path):
    os.environ["HMD_GC_LOG_MAX_BYTES"] = "100"
    roots = [tmp_path / name for name in ("tmp", "home", "work")]

    @settings(max_examples=60)
    @given(st.dictionaries(st.tuples(FOLDERS, NAMES), st.sampled_from(["old", "new", "large", "link", "folder"])))
    def check(tree):
        for root in roots:
            shutil.rmtree(root)
            root.mkdir()
        outside = old(tmp_path / "work/outside")
        for (folder, name), kind in tree.items():
            path = tmp_path / folder / name
            write(path / "inner" if kind == "folder" else path, "line\n" * (100 if kind == "large" else 1))
            if kind == "link":
                path.unlink()
                path.symlink_to(outside)
            if kind != "new":
                age(path)
        before = snapshot(*roots)
        listed = {item.path: item.decision for item in plan().taken()}
        assert snapshot(*roots) == before
        collect()
        after = snapshot(*roots)
        assert before.keys() - after.keys() == {path for path, decision in listed.items() if decision == "reap"}
        assert all(after[path] == before[path] for path in before.keys() - listed.keys() if not os.path.isdir(path))
        assert collect().taken() == []

    check()
