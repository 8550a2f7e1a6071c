import os
import shutil
import subprocess

import pytest

from heimdall.logs.audit import read_entries
from support import real_processes as real
from support.collector import apply, collect, item_for, plan
from support.commands import run, run_argv, script
from support.garbage import age_tree, commit, gc, git, repository, snapshot, worktree, write
from support.isolation import mount

pytestmark = pytest.mark.isolated


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("HMD_GC_WORKTREE_MIN_AGE_MIN", "0")
    return repository(tmp_path / "my repo")


def branches(repo):
    return git(repo, "branch", "--format=%(refname:short)").split()


def edit_unseen(tree):
    """Same size and same mtime."""
    before = (tree / "app.py").stat()
    write(tree / "app.py", "print(2)\n")
    os.utime(tree / "app.py", ns=(before.st_atime_ns, before.st_mtime_ns))


def start_rebase(repo, tree):
    git(tree, "-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD")


def abandon_detached_commit(repo, tree):
    git(tree, "checkout", "-q", "--detach")
    commit(tree, "lost.py")
    git(tree, "checkout", "-q", "agent-1")


def stage_only(repo, tree):
    write(tree / "app.py", "staged\n")
    git(tree, "add", "app.py")
    write(tree / "app.py", "print(1)\n")


def pretend_merged(repo, tree):
    git(repo, "replace", "--graft", commit(repo, "other.py"), commit(tree, "new.py"))


WORK = {
    "unmerged": lambda repo, tree: commit(tree, "new.py"),
    "unmerged, detached": lambda repo, tree: (git(tree, "checkout", "-q", "--detach"), commit(tree, "new.py")),
    "unmerged, behind a replacement": pretend_merged,
    "on no branch": abandon_detached_commit,
    "references of its own": lambda repo, tree: git(tree, "update-ref", "refs/worktree/x", "HEAD"),
    "modified": lambda repo, tree: write(tree / "app.py", "changed\n"),
    "modified, deleted": lambda repo, tree: (tree / "app.py").unlink(),
    "modified, mode": lambda repo, tree: (git(repo, "config", "core.fileMode", "0"), (tree / "app.py").chmod(0o755)),
    "modified, stat hidden": lambda repo, tree: (git(repo, "config", "core.trustctime", "0"), edit_unseen(tree)),
    "modified, assumed": lambda repo, tree: (
        git(tree, "update-index", "--assume-unchanged", "app.py"),
        edit_unseen(tree),
    ),
    "modified, skipped": lambda repo, tree: (git(tree, "update-index", "--skip-worktree", "app.py"), edit_unseen(tree)),
    "staged": stage_only,
    "untracked": lambda repo, tree: (git(repo, "config", "status.showUntrackedFiles", "no"), write(tree / "notes")),
    "untracked, named like output": lambda repo, tree: write(tree / "target/notes.txt"),
    "ignored file .env": lambda repo, tree: write(tree / ".env"),
    "ignored file dist/.env": lambda repo, tree: write(tree / "dist/.env"),
    "ignored file dist/deploy/signing.pem": lambda repo, tree: write(tree / "dist/deploy/signing.pem"),
    "ignored file vendor/target": lambda repo, tree: write(tree / "vendor/target/labels.csv"),
    "nested repository, bare": lambda repo, tree: git(tree, "init", "-q", "--bare", "dist/mirror"),
    "on no branch, after a reset": lambda repo, tree: (
        git(tree, "checkout", "-q", "--detach"),
        commit(tree, "lost.py"),
        git(tree, "reset", "--hard", "main"),
    ),
    "base branch, by another name": lambda repo, tree: git(tree, "checkout", "-qb", "trunk"),
    "ignored file vendor": lambda repo, tree: write(tree / "vendor/patched.c"),
    "ignored file notes": lambda repo, tree: (write(repo / ".git/info/exclude", "*"), write(tree / "notes")),
    "agent memory": lambda repo, tree: write(tree / ".claude/agent-memory/a/MEMORY.md"),
    "nested repository": lambda repo, tree: repository(tree / "vendor/lib"),
    "nested repository, in output": lambda repo, tree: repository(tree / "node_modules/a/b"),
    "a rebase is under way": start_rebase,
    "a bisect is under way": lambda repo, tree: git(tree, "bisect", "start"),
    "a merge is under way": lambda repo, tree: (
        git(repo, "commit", "-qm", "Empty", "--allow-empty"),
        git(tree, "merge", "--no-ff", "--no-commit", "main"),
    ),
    "in use, as a working folder": lambda repo, tree: real.child(["sleep", "600"], cwd=tree),
    "in use, an open file": lambda repo, tree: real.child(["sleep", "600"], stdin=os.open(tree / "app.py", 0)),
    "locked": lambda repo, tree: git(repo, "worktree", "lock", tree),
    "locked, with no pid": lambda repo, tree: git(repo, "worktree", "lock", "--reason", "rapid 99999 test", tree),
    "locked, by a live pid": lambda repo, tree: git(repo, "worktree", "lock", "--reason", "agent (pid 2)", tree),
    "base branch": lambda repo, tree: git(tree, "checkout", "-q", "--ignore-other-worktrees", "main"),
    "protect list": lambda repo, tree: write(repo.parent / "home/.heimdall/protect", "agent-1"),
    "protect list, inside": lambda repo, tree: (
        write(repo.parent / "home/.heimdall/protect", "*.patched"),
        write(tree / "node_modules/a.patched"),
    ),
    "mount": lambda repo, tree: ((tree / "dist").mkdir(), mount("tmpfs", tree / "dist", "tmpfs")),
    "another user's": lambda repo, tree: (real.as_nobody(), os.chown(write(tree / "dist/a"), real.NOBODY, -1)),
    "could not be checked": lambda repo, tree: write(repo / ".git/worktrees/agent-1/index", "damaged"),
    "no longer points": lambda repo, tree: (tree / ".git").unlink(),
}


@pytest.mark.parametrize("after_the_plan", [False, True])
@pytest.mark.parametrize("work", WORK)
def test_a_worktree_that_holds_anything_is_kept_and_says_why(repo, work, after_the_plan):
    tree = worktree(repo)
    early_plan = plan(repo)
    assert item_for(early_plan, tree).is_taken
    WORK[work](repo, tree)
    before = snapshot(repo)
    assert not item_for(plan(repo), tree).is_taken
    item = item_for(apply(early_plan if after_the_plan else plan(repo)), tree)
    assert item.decision == "keep" and work.partition(",")[0] in item.reason and item.next_step, item
    assert snapshot(repo) == before


def test_a_finished_worktree_goes_with_its_output_and_can_be_brought_back(repo, tmp_path):
    tree, outside = worktree(repo), write(tmp_path / "outside/precious")
    tip = commit(tree, "package.json")
    git(repo, "merge", "-q", "agent-1")
    git(repo, "worktree", "lock", "--reason", f"claude agent (pid {real.dead_pid()})", tree)
    write(tree / "node_modules/a/index.js", bytes(100_000))
    write(tree / "src/__pycache__/a.pyc")
    write(tree / ".venv/.gitignore", "*")
    (tree / "node_modules/link").symlink_to(outside.parent)

    item = gc("worktrees", "--repo", repo)["by_path"][tree]
    assert item["decision"] == "reap" and item["bytes"] > 100_000 and outside.exists()
    assert (
        os.listdir(tree.parent) == [] and branches(repo) == ["main"] and "agent-1" not in git(repo, "worktree", "list")
    )
    restore = run("heimdall-cleanup", "--history").stdout.partition("Bring it back: ")[2]
    subprocess.run(restore, shell=True, check=True, capture_output=True)
    assert git(tree, "rev-parse", "HEAD", "--abbrev-ref", "HEAD").split() == [tip, "agent-1"]


def test_only_an_idle_worktree_goes(repo):
    del os.environ["HMD_GC_WORKTREE_MIN_AGE_MIN"]
    built, visited, idle = (worktree(repo, f"agent-{n}") for n in range(3))
    write(built / "node_modules/a/b")
    age_tree(repo)
    write(built / "node_modules/a/b")
    git(visited, "checkout", "-q", "--detach")
    new = worktree(repo, "agent-new")
    receipt = collect(repo)
    assert not idle.exists() and all("activity" in item_for(receipt, tree).reason for tree in (built, visited, new))


def squash(repo, tips):
    git(repo, "merge", "--squash", tips[-1])
    git(repo, "commit", "-qm", "Squash")


@pytest.mark.parametrize("merge", [squash, lambda repo, tips: git(repo, "cherry-pick", *tips)])
def test_a_squash_or_rebase_merge_counts_but_the_branch_stays(repo, merge):
    tree, ahead = worktree(repo), worktree(repo, "agent-2")
    tips = [commit(tree, "a.py"), commit(tree, "logo.png", b"\0\1"), commit(tree, "a.py", "y\n")]
    git(ahead, "merge", "-q", "agent-1")
    commit(ahead, "more.py")
    commit(repo, "before.py")
    merge(repo, tips)
    commit(repo, "a.py", "edited again\n")
    collect(repo)
    assert not tree.exists() and ahead.exists() and "agent-1" in branches(repo)


@pytest.mark.parametrize(("ours", "theirs"), [("if a:\n    b\n", "if a:\nb\n"), (b"\0ours", b"\0theirs")])
def test_a_similar_change_is_no_merge(repo, ours, theirs):
    tree = worktree(repo)
    commit(tree, "a", ours)
    commit(repo, "a", theirs)
    assert not item_for(plan(repo), tree).is_taken


def test_a_squash_on_the_forge_counts_before_a_pull_and_beside_other_edits(repo, tmp_path):
    lines = [f"{number}\n" for number in range(20)]
    commit(repo, "a.py", "".join(lines))
    git(repo, "clone", "-q", repo, tmp_path / "clone")
    tree = worktree(tmp_path / "clone")
    tip = commit(tree, "a.py", "".join([*lines[:10], "ours\n", *lines[11:]]))
    commit(repo, "a.py", "".join([*lines[:12], "theirs\n", *lines[13:]]))
    git(repo, "fetch", "-q", tree, "agent-1")
    squash(repo, [tip])
    git(tree, "fetch", "-q")
    assert "squash" in item_for(collect(tmp_path / "clone"), tree).reason and not tree.exists()


def test_a_branch_whose_reflog_holds_dropped_commits_stays(repo):
    tree = worktree(repo)
    dropped = commit(tree, "a.py")
    git(tree, "reset", "--hard", "main")
    collect(repo)
    assert not tree.exists() and git(repo, "rev-parse", "agent-1@{1}") == dropped


def test_a_vanished_worktree_with_staged_work_is_not_pruned(repo):
    tree = worktree(repo)
    stage_only(repo, tree)
    shutil.rmtree(tree)
    assert "staged" in item_for(collect(repo), tree).reason and (repo / ".git/worktrees/agent-1/index").exists()


def test_a_removal_that_git_cannot_record_is_undone(repo):
    tree = worktree(repo)
    mount(repo / ".git", repo / ".git", flags=0x1000)
    subprocess.run(["mount", "-o", "remount,bind,ro", repo / ".git"], check=True)
    assert item_for(collect(repo), tree).decision == "failed" and (tree / "app.py").exists() and not read_entries()


def test_re_applying_what_the_base_reverted_is_no_merge(repo):
    commit(worktree(repo, "agent-early"), "other.py")
    commit(repo, "a.py")
    git(repo, "revert", "--no-edit", "HEAD")
    tree = worktree(repo)
    commit(tree, "a.py")
    assert not item_for(plan(repo), tree).is_taken


def test_peoples_worktrees_keep_their_branch_and_auto_leaves_them_alone(repo):
    mine, agents = worktree(repo, "feature"), worktree(repo)
    run("heimdall-cleanup", "--auto", "--repo", repo)
    assert mine.exists() and not agents.exists()
    run("heimdall-cleanup", "--apply", "--repo", repo)
    assert not mine.exists() and branches(repo) == ["feature", "main"]


def test_the_callers_worktree_and_those_out_of_scope_stay(repo, tmp_path):
    others = [tmp_path / "elsewhere", repo / ".claude/mine", repo / ".worktrees-old/a"]
    for path in others:
        git(repo, "worktree", "add", "-q", path)
    caller = worktree(repo)
    assert [item.path for item in collect(caller).items] == [str(caller)]
    assert all(path.exists() for path in (*others, caller))


def test_only_entries_in_scope_that_lose_nothing_are_pruned(repo, tmp_path):
    gone, detached, moved, locked = (
        worktree(repo, f"agent-{name}") for name in ("gone", "detached", "moved", "locked")
    )
    git(repo, "worktree", "add", "-q", tmp_path / "unmounted")
    commit(gone, "unmerged.py")
    git(detached, "checkout", "-q", "--detach")
    commit(detached, "only-here.py")
    git(repo, "worktree", "lock", locked)
    moved.rename(moved.with_name("renamed"))
    for path in (gone, detached, locked, tmp_path / "unmounted"):
        shutil.rmtree(path)
    collect(repo)
    listed = {path.parent.name for path in repo.glob(".git/worktrees/*/gitdir")}
    assert listed == {"agent-detached", "agent-moved", "agent-locked", "unmounted"}
    assert "agent-gone" in branches(repo)


def test_a_worktree_swapped_for_a_symlink_is_not_followed(repo, tmp_path):
    tree = worktree(repo)
    tree.parent.rename(tmp_path / "elsewhere")
    tree.parent.symlink_to(tmp_path / "elsewhere")
    assert "symlink" in item_for(collect(repo), tree).reason and (tree / "app.py").exists()


@pytest.mark.parametrize(
    "work",
    [
        None,
        lambda module: write(module / "app.py", "changed\n"),
        lambda module: write(module / ".env"),
        lambda module: (write(module / "app.py", "stashed\n"), git(module, "stash")),
        lambda module: (git(module, "checkout", "-qb", "x"), commit(module, "a"), git(module, "checkout", "-q", "@~")),
    ],
)
def test_a_submodule_goes_only_when_it_holds_no_work(repo, tmp_path, work):
    git(repo, "submodule", "add", repository(tmp_path / "library"), "lib")
    git(repo, "commit", "-qm", "Add the library")
    git(repo, "config", "submodule.lib.ignore", "all")
    tree = worktree(repo)
    git(tree, "submodule", "update", "--init")
    if work:
        work(tree / "lib")
    assert item_for(collect(repo), tree).is_taken == (not tree.exists()) == (work is None)


def test_line_end_conversion_is_no_change_but_what_a_filter_strips_is(repo):
    git(repo, "config", "filter.strip.clean", "grep -v output")
    commit(repo, ".gitattributes", "*.py text eol=crlf\n*.ipynb filter=strip\n")
    commit(repo, "a.ipynb", "cell\n")
    clean, with_output = worktree(repo), worktree(repo, "agent-2")
    write(with_output / "a.ipynb", "cell\noutput\n")
    git(with_output, "add", "a.ipynb")
    assert git(with_output, "status", "--porcelain") == "" and b"\r\n" in (clean / "app.py").read_bytes()
    collect(repo)
    assert not clean.exists() and with_output.exists()


def test_no_program_that_the_config_names_is_run(repo, tmp_path):
    commit(repo, ".gitattributes", "* filter=x diff=x\n")
    merged, squashed = worktree(repo), worktree(repo, "agent-2")
    squash(repo, [commit(squashed, "a.py")])
    spy = write(tmp_path / "hooks/reference-transaction", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    spy.chmod(0o755)
    for key in ("core.fsmonitor", "diff.external", "diff.x.textconv", "diff.x.command", "filter.x.clean", "core.pager"):
        git(repo, "config", key, spy)
    git(repo, "config", "core.hooksPath", spy.parent)
    age_tree(repo)
    collect(repo)
    assert not merged.exists() and not squashed.exists() and not (tmp_path / "ran").exists()


def test_inherited_git_variables_redirect_nothing(repo, tmp_path):
    other = repository(tmp_path / "other")
    theirs, dirty, clean = worktree(other), worktree(repo), worktree(repo, "agent-2")
    stage_only(repo, dirty)
    variables = {"GIT_DIR": other / ".git", "GIT_WORK_TREE": other, "GIT_INDEX_FILE": other / ".git/index"}
    gc("worktrees", "--repo", repo, env=variables)
    assert theirs.exists() and dirty.exists() and not clean.exists()


def test_the_base_branch_can_be_named(repo):
    git(repo, "branch", "release")
    commit(repo, "a.py")
    tree = worktree(repo)
    assert not item_for(plan(repo, base_branch="release"), tree).is_taken
    assert "no branch nope" in plan(repo, base_branch="nope").problems[0]


def test_sizing_that_runs_out_of_time_gives_a_lower_bound_and_the_action_still_looks_everywhere(repo):
    tree = worktree(repo)
    repository(tree / "node_modules/a")
    planned = plan(repo, sizing_seconds=-1)
    assert item_for(planned, tree).is_lower_bound and item_for(planned, tree).is_taken
    assert apply(planned).taken() == [] and tree.exists()


def test_read_only_output_is_removed_by_an_unprivileged_user(repo, tmp_path):
    tree = worktree(repo)
    write(tree / "dist/locked/a").parent.chmod(0o555)
    real.hand_to_nobody(tmp_path)
    gc("worktrees", "--repo", repo, **real.as_nobody())
    assert os.listdir(tree.parent) == []


@pytest.mark.parametrize(("call", "nth"), [("renameat", 1), ("unlink", 1), ("unlink", 30)])
def test_killed_at_any_point_the_next_run_finishes_the_job(repo, call, nth):
    commit(repo, "package.json")
    tree = worktree(repo)
    for number in range(40):
        write(tree / f"node_modules/{number}.o")
    calls = {"renameat": "?renameat,renameat2", "unlink": "?unlink,unlinkat"}.get(call, call)
    kill = ["strace", "-o", os.devnull, "-e", f"inject={calls}:signal=KILL:when={nth}"]
    assert run_argv([*kill, script("heimdall-gc"), "run", "--repo", repo]).returncode in (-9, 137)
    collect(repo)
    assert os.listdir(tree.parent) == [] and "agent-1" not in git(repo, "worktree", "list")
    assert collect(repo).taken() == [] and read_entries() and not list(repo.glob(".git/**/node_modules"))
