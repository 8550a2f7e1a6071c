"""A worktree that a live session uses stays, although no process is in it."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from heimdall.health.strays.session_owners import read_owners
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.space import session_space
from heimdall.system.session_records import encode, read_record
from support import real_processes as real
from support.collector import apply, item_for, plan
from support.commands import imported_modules
from support.garbage import age, repository, worktree, write
from support.hooks import await_detached

pytestmark = pytest.mark.isolated
FROZEN = Path(__file__).parents[1] / "compat/live-v1.session"
PARTS = ("CLEANUP", "MEMORY", "GATE", "GUARD")
HOST = """import subprocess, sys
for line in sys.stdin:
    subprocess.run("heimdall-hook --host claude; :", shell=True, input=line.encode(), stdout=subprocess.DEVNULL)
    print(flush=True)
"""


@pytest.fixture(autouse=True)
def repo(scratch, monkeypatch):
    monkeypatch.setenv("HMD_GC_WORKTREE_MIN_AGE_MIN", "0")
    return repository(scratch / "work")


def without(parts):
    return os.environ | {f"HEIMDALL_NO_{part}": "1" for part in parts}


class Host:
    """It sits in the main checkout, with these parts of the hook turned off."""

    def __init__(self, tmp_path, parts=PARTS):
        argv, pipe = real.python(real.write_script(tmp_path / "claude", HOST)), subprocess.PIPE
        self.process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True, env=without(parts))

    def send(self, name, cwd, **fields):
        payload = {"session_id": "s1", "hook_event_name": name, "cwd": str(cwd), **fields}
        print(json.dumps(payload), file=self.process.stdin, flush=True)
        self.process.stdout.readline()
        return self

    def die(self):
        self.process.kill()
        self.process.wait()


def is_kept(tree):
    return not item_for(plan(), tree).is_taken


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"])
def test_any_events_folder_keeps_it_until_the_session_ends(tmp_path, repo, event):
    tree, other = worktree(repo, "agent-1"), worktree(repo, "agent-10")
    (tmp_path / "link").symlink_to(tree)
    host = Host(tmp_path).send(event, tmp_path / "link/src/").send("PreToolUse", repo)
    assert "live claude session s1" in item_for(plan(), tree).reason and not is_kept(other)
    host.send("SessionEnd", tree)
    assert not is_kept(tree)


def test_it_is_kept_after_the_plan_and_goes_when_the_host_dies(tmp_path, repo, home):
    tree = worktree(repo)
    planned = plan()
    host = Host(tmp_path).send("PreToolUse", tree)
    apply(planned)
    assert tree.exists()
    host.die()
    real.give_next_child(host.process.pid)
    real.child(["sleep", "600"])
    assert not is_kept(tree)
    Host(tmp_path).send("SessionStart", repo, session_id="s2")
    assert os.listdir(home / ".heimdall/live") == ["claude-s2.session"]


def test_the_cleanup_that_hooks_start_takes_only_what_no_session_uses(tmp_path, repo):
    used, finished = worktree(repo, "agent-1"), worktree(repo, "agent-2")
    host = Host(tmp_path, ("MEMORY",)).send("SessionStart", used)
    await_detached()
    host.send("SessionEnd", repo, session_id="s2")
    await_detached()
    assert used.exists() and not finished.exists()


@pytest.mark.parametrize(
    "channel", [os.pipe, lambda: [end.detach() for end in socket.socketpair()]], ids=["pipe", "pair"]
)
@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "SubagentStop"])
@pytest.mark.parametrize("is_awaited", [True, False])
def test_what_adopts_the_hook_of_a_dead_host_is_no_host(repo, channel, event, is_awaited):
    """This process is no known host. It is the hook's host if it listens, and else only its parent."""
    tree, (ours, theirs) = worktree(repo), channel()
    if not is_awaited:
        os.close(ours)
    payload = json.dumps({"session_id": "s1", "hook_event_name": event, "cwd": str(tree)})
    subprocess.run(["heimdall-hook", "--host", "claude"], input=payload, text=True, stdout=theirs, env=without(PARTS))
    assert is_kept(tree) == is_awaited
    assert [owner.pid for owner in read_owners().get("s1", [])] == [os.getpid()] * is_awaited


def test_each_host_of_a_resumed_session_counts(tmp_path, repo):
    tree = worktree(repo)
    first, second = (Host(tmp_path).send("PreToolUse", tree) for _ in range(2))
    first.send("SessionEnd", tree)
    assert is_kept(tree)
    second.die()
    assert not is_kept(tree)
    first.send("PreToolUse", tree)
    assert is_kept(tree)


def test_a_subagent_holds_its_worktree_until_it_stops(tmp_path, repo):
    own, visited = worktree(repo, "agent-a1"), worktree(repo, "agent-a2")
    host = Host(tmp_path).send("SubagentStart", repo, agent_id="a1")
    assert is_kept(own) and not is_kept(visited)
    host.send("PreToolUse", own, agent_id="a1").send("SubagentStart", repo, agent_id="a2").send("Stop", visited)
    host.send("SubagentStop", own, agent_id="a1").send("SubagentStop", repo, agent_id="a2")
    assert not is_kept(own) and is_kept(visited)


def test_hosts_own_lists_and_markers_count_while_their_owner_lives(tmp_path, repo, home):
    listed, marked = worktree(repo, "listed"), worktree(repo, "marked")
    host = Host(tmp_path).send("SessionStart", repo)
    pid = host.process.pid
    entry = {"pid": pid, "sessionId": "s9", "cwd": str(listed), "procStart": str(Procfs().read(pid).start)}
    write(home / f".claude/sessions/{pid}.json", json.dumps(entry))
    write(repo / ".git/worktrees/marked/codex-thread.json", '{"ownerThreadId": "s1"}')
    assert is_kept(listed) and is_kept(marked)
    host.die()
    assert not is_kept(listed) and not is_kept(marked)


def test_what_cannot_be_checked_is_kept_until_it_has_long_been_silent(repo, home):
    tree, record = worktree(repo), home / ".heimdall/live/claude-s1.session"
    [frozen], _ = read_record(str(FROZEN))
    assert (frozen.pid, frozen.folders, frozen.subagents) == (4242, ["/home/dev/app"], ["a1"])
    elsewhere = frozen._replace(folders=[str(tree)])
    in_a_container = elsewhere._replace(machine=os.uname().nodename, space=session_space() + "0")
    for content in (encode([elsewhere]), encode([in_a_container]), b"{", b'{"version":2,"entries":[]}'):
        write(record, content)
        assert is_kept(tree)
        age(record)
        assert not is_kept(tree)
    write(record, encode([elsewhere._replace(machine=os.uname().nodename)]))
    assert not is_kept(tree), "it is from before a reboot"


def test_a_reader_in_another_time_namespace_does_not_take_a_session_for_dead(tmp_path, repo):
    shifted = ["unshare", "--time", "--boottime", "1000", "--fork"]
    if subprocess.run([*shifted, "true"]).returncode:
        pytest.skip("no time namespaces")
    tree = worktree(repo)
    host = Host(tmp_path).send("PreToolUse", tree)
    done = subprocess.run([*shifted, "heimdall-gc", "worktrees"], capture_output=True, text=True, check=True)
    assert tree.exists() and "live claude session s1" in done.stderr
    host.die()


def test_a_use_that_is_recorded_costs_no_write(repo):
    payload = json.dumps({"session_id": "s1", "hook_event_name": "PreToolUse", "cwd": str(repo)})
    loads = ["heimdall.system.live_sessions" in imported_modules("heimdall-hook", stdin=payload) for _ in range(2)]
    assert loads == [True, False]


@pytest.fixture
def full_disk(tmp_path, monkeypatch):
    def fill(options):
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size=4k,{options}", "tmpfs", folder], check=True)
        write(folder / "filler", "x" * 4096)
        return folder

    (folder := tmp_path / "full").mkdir()
    monkeypatch.setenv("HEIMDALL_HOME", str(folder))
    yield fill
    subprocess.run(["umount", "-l", folder], check=False)


def test_a_full_disk_keeps_what_is_used_and_no_more(tmp_path, repo, full_disk):
    used, own, free = (worktree(repo, name) for name in ("used", "agent-a1", "free"))
    records = full_disk("nr_inodes=99") / "live"
    host = Host(tmp_path).send("SessionStart", used / "src").send("SubagentStart", repo, agent_id="a1")
    assert is_kept(used) and is_kept(own) and not is_kept(free)
    host.send("SubagentStop", repo, agent_id="a1")
    assert is_kept(used) and not is_kept(own)
    host.send("SessionEnd", used)
    assert not is_kept(used) and not os.listdir(records)
    host.send("PreToolUse", used).die()
    assert os.listdir(records) and not is_kept(used)


def test_with_no_inode_left_an_event_counts_as_activity(tmp_path, repo, full_disk):
    tree = worktree(repo)
    os.utime(tree, (0, 0))
    full_disk("nr_inodes=2")
    Host(tmp_path).send("PreToolUse", tree)
    assert tree.stat().st_mtime > 0
