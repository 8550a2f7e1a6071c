"""All that is large is counted and can be reached, and what is promised is what comes back."""

import json
import os
import shutil
import subprocess

import pytest

from heimdall.base.units import MIB
from support import isolation
from support import real_processes as real
from support.commands import run, unavailable
from support.disks import deep, existing, finished_worktree, item_for, large, old, project, tasks
from support.garbage import age_tree, commit, write

pytestmark = pytest.mark.isolated


def used_bytes(folder):
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) << 10


def install(tree, packages=100):
    for package in (tree / f"node_modules/p{number}" for number in range(packages)):
        write(package / "package.json", "{}")
        for number in range(6):
            write(package / f"lib{number % 2}/{number}.js", "x" * 700 * number)
    listed = {f"node_modules/p{number}": {} for number in range(packages)}
    write(tree / "node_modules/.package-lock.json", json.dumps({"packages": listed}))
    return tree


def codex_worktree(home, name="1"):
    repo = home / "repo" if (home / "repo").exists() else project(home / "repo")
    tree = finished_worktree(repo, home / f".codex/worktrees/{name}/repo", "--detach")
    shutil.rmtree(tree / "node_modules")
    return tree


def test_all_repos_frees_what_it_promised(home):
    blob = large(install(codex_worktree(home)) / "node_modules/p0/blob.bin", 2)
    os.link(blob, blob.with_name("same.bin"))
    os.link(large(blob.with_name("shared.bin"), 2), home / "store.bin")
    age_tree(home)
    before, report = used_bytes(home), json.loads(run("heimdall-cleanup", "--all-repos", "--json").stdout)
    receipt = json.loads(run("heimdall-cleanup", "--all-repos", "--apply", "--json").stdout)
    figures = [report["repositories"][0]["bytes"], sum(item["bytes"] or 0 for item in receipt["items"])]
    assert figures == [pytest.approx(before - used_bytes(home), rel=0.05)] * 2


def test_build_output_counts_the_folders_that_go_and_lists_what_is_unproved(home):
    commit(tree := install(codex_worktree(home)), "work.py")
    data = large(tree / "node_modules/data.csv", 100)
    for number in range(50):
        write(tree / f"node_modules/p{number}/notes.md")
    age_tree(home)
    before, report = used_bytes(tree), deep()
    assert (report["items"][0]["bytes"] // MIB, report["items"][0]["yes_bytes"]) == (100, 0)
    assert deep("--apply", "--yes")["freed_bytes"] == report["yes_bytes"] == before - used_bytes(tree) > 0
    assert data.exists()


def test_small_things_add_up_in_the_folder_above(home):
    plugins = [large(home / f".claude/plugins/cache/market-{number % 2}/{number}/1/a", 20) for number in range(4)]
    [item] = deep()["items"]
    assert (item["path"], item["bytes"] // MIB) == (str(plugins[0].parents[3]), 80)


def test_a_fresh_or_growing_file_holds_back_only_itself(scratch, home):
    go = [large(scratch / f"tmp/.{number:016x}-00000000.so", 1) for number in range(3)]
    go.append(old(home / ".claude/debug/old.txt"))
    stay = [large(scratch / f"tmp/.{255:016x}-00000000.so", 1, 600), write(home / ".claude/debug/now.txt")]
    # It never holds the log open for long, nor names it.
    append = 'while :; do echo more >>"$LOG"; sleep 0.05; done'
    real.child(["sh", "-c", append], env={"LOG": str(stay[1]), "PATH": os.defpath})
    report = deep("--apply", "--yes")
    assert item_for(stay[1], report).items() >= {"path": str(stay[1]), "growing": True}.items()
    assert existing(go + stay) == stay


def test_a_dead_sessions_copy_of_a_project_can_be_picked(scratch):
    copy = tasks(scratch, "dead").with_name("scratchpad") / "copy"
    go, notes = [large(copy / f"{number}/a", 20) for number in range(4)], old(copy.with_name("plan.md"))
    assert deep("--apply", "--yes")["freed"] == [] and item_for(go[0])["path"] == str(copy)
    assert deep("--apply", "--pile", copy)["code"] == 0 and existing([*go, copy, notes]) == [notes]


def test_a_worktree_whose_repository_was_deleted_can_be_picked(home):
    tree = codex_worktree(home)
    blob, secret = large(tree / "node_modules/a/blob.bin", 2), old(tree / ".env")
    other = finished_worktree(project(home / "other"), home / ".codex/worktrees/2/other")
    shutil.rmtree(home / "repo")
    age_tree(home)
    assert deep("--apply", "--yes")["freed"] == [] and item_for(blob)["kind"] == "orphaned worktree"
    assert len(deep("--apply", "--pile", tree, "--pile", other)["refused"]) == 1
    assert existing([blob, secret, other / "app.py"]) == [secret, other / "app.py"]


@pytest.mark.parametrize("packages", [0, 20])
def test_with_no_inode_left_it_makes_room_or_names_what_works(home, packages):
    isolation.mount("tmpfs", home, "tmpfs", options="size=24m,nr_inodes=600")
    tree = install(codex_worktree(home), packages)
    logs = [old(home / f".claude/debug/{number}.txt") for number in range(40)]
    age_tree(home)
    subprocess.run(f"for n in $(seq 600); do : >{home}/$n; done", shell=True, capture_output=True)
    assert os.statvfs(home).f_favail == 0
    done = run("heimdall-cleanup", "--all-repos", "--apply")
    if not packages:
        assert done.returncode == 1 and "--deep --apply" in done.stderr and tree.exists()
        assert deep("--apply", "--yes")["code"] == 0 and not existing(logs)
        done = run("heimdall-cleanup", "--all-repos", "--apply")
    assert done.returncode == 0 and not tree.exists()
    assert run("heimdall-cleanup", "--undo").returncode == 0 and (tree / "app.py").exists()


@pytest.mark.parametrize("dead", [".codex/worktrees", ".codex/worktrees/1", "repo/.claude/worktrees", "repo"])
def test_a_dead_mount_hangs_nothing(home, dead):
    codex_worktree(home), finished_worktree(home / "repo", home / "repo/.claude/worktrees/a")
    write(home / ".claude.json", json.dumps({"projects": {str(home / "repo"): {}}}))
    try:
        server = os.open("/dev/fuse", os.O_RDWR)
        isolation.mount("hung", home / dead, "fuse", options=f"fd={server},rootmode=40000,user_id=0,group_id=0")
    except OSError as error:
        unavailable(f"it needs FUSE: {error}")
    try:
        for mode in ("--all-repos", "--deep"):
            assert json.loads(run("heimdall-cleanup", mode, "--json", timeout=20).stdout)
    finally:
        os.close(server)
