import errno
import fcntl
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from heimdall.logs.audit import AuditLog, read_entries
from heimdall.reclaim.act.restore import restore
from heimdall.reclaim.undo.choice import choose
from support.collector import collect, item_for, plan
from support.commands import run, run_argv
from support.garbage import age_tree, commit, gc, git, repository, snapshot, worktree, write
from support.isolation import mount

pytestmark = pytest.mark.isolated
BULK = bytes(range(256)) * 1024
TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("HMD_GC_WORKTREE_MIN_AGE_MIN", "0")
    return project(tmp_path / "my repo")


def project(folder):
    commit(repository(folder), "package.json", "{}")
    write(folder / ".git/info/exclude", "build\ntarget\nvenv\n")
    return folder


def undo(*paths):
    chosen, errors = choose(tuple(map(str, paths)), ())
    assert not errors
    return [restore(hold, AuditLog("test")) for hold in chosen]


def contents(tree):
    paths = [path for path in tree.rglob("*") if not path.is_dir() and "node_modules/a/" not in str(path)]
    return {
        path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.read_bytes()) for path in paths
    }


def collect_git_garbage(repo):
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "worktree", "prune")
    git(repo, "gc", "-q", "--prune=now")


def holds(repo):
    return [*repo.glob(".git/heimdall-undo/*"), *git(repo, "for-each-ref", "refs/heimdall").splitlines()]


def furnished(repo, name="agent-1"):
    tree = worktree(repo, name)
    write(tree / "node_modules/a/index.js", BULK)
    write(tree / "build/notes.md", "by hand").chmod(0o640)
    return tree


def test_what_is_rebuildable_is_freed_and_all_else_comes_back(repo):
    tree = furnished(repo)
    for name in ("venv/notes.md", "node_modules/notes.md", "dist/app.js", "dist/caf\udce9\n"):
        os.utime(write(tree / name, "by hand"), (5, 5))
    (tree / "dist/link").symlink_to("/nowhere")
    (tree / "app.py").chmod(0o600)
    git(repo, "config", "branch.agent-1.description", "two\nlines")
    before, log = contents(tree), git(repo, "reflog", "agent-1")

    done = run("heimdall-gc", "--repo", repo)
    # Blocks, whose size depends on the file system.
    assert re.search(r"in use\); 2[5-9]\d KB freed, 52 B held for undo\n\Z", done.stdout) and not tree.exists()
    assert not any(path.is_file() and path.stat().st_size == len(BULK) for path in repo.rglob("*"))
    git(repo, "clean", "-ffdx")
    collect_git_garbage(repo)
    [held] = json.loads(run("heimdall-cleanup", "--json").stdout)["held"]
    assert held["path"] == str(tree) and "until 20" in run("heimdall-cleanup").stdout

    assert run("heimdall-cleanup", "--undo", ".claude/worktrees/agent-1/", cwd=repo).returncode == 0
    assert contents(tree) == before and (tree / "dist/app.js").stat().st_mtime == 5 and holds(repo) == []
    assert git(tree, "status", "-sb") == "## agent-1" and not (tree / "node_modules/a").exists()
    assert log.split(": ", 1)[1] in git(repo, "reflog", "agent-1")
    assert git(repo, "config", "branch.agent-1.description") == "two\nlines"
    assert [entry["event"] for entry in read_entries()] == ["deleted", "restored"]
    assert "--undo" in item_for(collect(repo, unattended=True), tree).reason and tree.exists()


@pytest.mark.parametrize("name", ["target/deploy/app-keypair.json", "build/release.keystore", "dist/id_ed25519"])
def test_a_key_keeps_its_worktree_in_place(repo, name):
    tree = worktree(repo)
    write(tree / "target/CACHEDIR.TAG", TAG)
    key = write(tree / name)
    assert "key" in item_for(collect(repo), tree).reason and key.exists()


@pytest.mark.parametrize(
    "abandon",
    [
        ("checkout", "-B", "agent-1", "main"),
        ("switch", "-C", "agent-1", "main"),
        ("rebase", "--onto", "main", "HEAD", "agent-1"),
        ("commit", "--amend", "-m", "Better"),
    ],
    ids=lambda words: words[0],
)
def test_a_commit_that_only_reflogs_hold_outlives_git_gc(repo, abandon):
    tree = worktree(repo)
    lost = commit(tree, "lost.py")
    git(tree, *abandon)
    git(repo, "merge", "-q", "agent-1")
    assert item_for(collect(repo), tree).is_taken
    collect_git_garbage(repo)
    undo(tree)
    git(repo, "gc", "-q", "--prune=now")
    assert lost in git(tree, "reflog", "--format=%H") and git(tree, "show", f"{lost}:lost.py") == "x"


def test_a_submodule_comes_back_with_its_commits_although_the_name_was_reused(repo, tmp_path):
    git(repo, "submodule", "add", repository(tmp_path / "library"), "lib")
    git(repo, "commit", "-qm", "Add the library")
    tree = worktree(repo)
    git(tree, "submodule", "update", "--init")
    lost = commit(tree / "lib", "lost.py")
    git(tree, "submodule", "update")
    assert item_for(collect(repo), tree).held_bytes and not list(repo.glob(".git/heimdall-undo/*/lib/app.py"))
    git(repo, "worktree", "add", "-q", "--detach", tmp_path / "agent-1")
    collect_git_garbage(repo)
    undo()
    assert git(tree, "status", "-sb") == "## agent-1" and git(tree / "lib", "show", f"{lost}:lost.py") == "x"
    assert (tree / "lib/app.py").exists() and git(tmp_path / "agent-1", "status", "-sb") == "## HEAD (no branch)"


@pytest.mark.parametrize("since", ["has moved", "checked out elsewhere"])
def test_a_branch_that_is_another_s_now_is_left_alone(repo, since):
    tree = worktree(repo, "spike")
    tip = git(tree, "rev-parse", "HEAD")
    collect(repo)
    git(repo, "checkout", "-q", "spike")
    now = commit(repo, "new.py") if since == "has moved" else tip
    [outcome] = undo(tree)
    assert since in outcome.notes[0] and git(repo, "rev-parse", "spike") == now
    assert git(tree, "status", "-sb") == "## HEAD (no branch)" and git(tree, "rev-parse", "HEAD") == tip


def test_two_removals_of_one_path_both_come_back_and_nothing_is_overwritten(repo, tmp_path):
    for text in ("first", "second"):
        notes = write((tree := worktree(repo)) / "build/notes.md", text)
        collect(repo)
    assert undo(tree)[0].is_restored and notes.read_text() == "second"
    before = snapshot(repo)
    for arguments, complaint in (([tree], "something else is there"), ([], "already undone"), (["x"], "nothing is")):
        done = run("heimdall-cleanup", "--undo", *arguments)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1) and complaint in done.stderr
    assert snapshot(repo) == before
    git(repo, "worktree", "move", tree, tmp_path / "second")
    assert undo(tree)[0].is_restored and notes.read_text() == "first"


def test_what_was_held_once_is_not_freed_later_for_want_of_the_records(repo):
    tree = worktree(repo)
    weights = write(tree / "node_modules/weights.bin", BULK)
    write(tree / "node_modules/.package-lock.json", '{"packages": {"node_modules/a": {}}}')
    for _ in range(2):
        assert item_for(collect(repo), tree).held_bytes == len(BULK)
        undo(tree)
    assert weights.read_bytes() == BULK


def test_a_repeated_repo_covers_each_once_and_one_undo_reverses_that_run(repo, tmp_path):
    earlier = worktree(repo, "agent-0")
    collect(repo)
    other = project(tmp_path / "other")
    trees = [worktree(repo), worktree(other)]
    flags = [word for folder in (repo, tmp_path / "none", other, repo / ".claude") for word in ("--repo", folder)]
    assert [item["path"] for item in gc("-n", *flags)["items"]] == list(map(str, trees))
    assert "freed 2 worktree(s)" in run("heimdall-cleanup", "--apply", *flags).stdout
    assert run("heimdall-cleanup", "--undo", "-n").stdout.count("Would restore") == 2 and not trees[0].exists()
    assert len(json.loads(run("heimdall-cleanup", "--undo", "--json").stdout)["items"]) == 2
    assert all(tree.exists() for tree in trees) and not earlier.exists()


def test_a_repository_that_was_moved_takes_its_holds_along(repo, tmp_path):
    furnished(repo)
    collect(repo)
    tree = repo.rename(tmp_path / "moved") / ".claude/worktrees/agent-1"
    assert undo(tree)[0].is_restored and git(tree, "status", "-sb") == "## agent-1"


@pytest.mark.parametrize(
    ("command", "days"),
    [
        (("heimdall-cleanup", "--auto", "--quick"), 0),
        (("heimdall-gc", "temp"), 0),
        (("heimdall-cleanup", "--empty-undo"), 7),
    ],
    ids=["auto", "gc", "empty"],
)
def test_a_hold_waits_and_then_expires_from_any_folder(repo, command, days):
    tree = furnished(repo)
    collect(repo)
    assert not collect().taken() and holds(repo)
    assert run(*command, env={"HMD_GC_UNDO_DAYS": days}).returncode == 0 and holds(repo) == []
    assert read_entries()[-1].items() >= {"event": "deleted", "kind": "hold", "worktree": str(tree), "bytes": 7}.items()


def test_a_hold_is_found_from_any_folder_where_nothing_can_be_locked(repo, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    tree = furnished(repo)
    with monkeypatch.context() as patch:
        patch.setattr(fcntl, "flock", refuse)
        collect(repo)
    assert [hold.path for hold in choose((), ())[0]] == [str(tree)]


def test_a_hold_that_is_protected_or_unreadable_does_not_expire(repo, home):
    furnished(repo), furnished(repo, "agent-2")
    collect(repo)
    write(next(repo.glob(".git/heimdall-undo/*.held")), '{"version": 2}')
    write(home / ".heimdall/protect", "notes.md")
    os.environ["HMD_GC_UNDO_DAYS"] = "0"
    assert "later release" in collect().problems[0] and len(list(repo.glob(".git/**/notes.md"))) == 2


@pytest.mark.parametrize("then", ["moved back", "used there", "repaired", "named"])
def test_a_folder_that_was_moved_away_stays_a_checkout(repo, tmp_path, then):
    tree, away = worktree(repo, "spike"), tmp_path / "archive/2026/spike"
    write(tree / "app.py", "edited\n")
    os.renames(tree, away)
    assert item_for(collect(repo), tree).decision == "prune" and "spike" not in git(repo, "worktree", "list")
    collect_git_garbage(repo)
    assert git(away, "--no-optional-locks", "status", "-s") == "M app.py"
    if then == "moved back":
        os.renames(away, tree)
    elif then == "used there":
        git(away, "commit", "-qam", "Edit")
    elif then == "repaired":
        git(away, "worktree", "repair")
    else:
        undo(away)
    collect(repo), collect(repo)
    listed = git(repo, "worktree", "list")
    assert "[spike]" in listed and "locked" not in listed and holds(repo) == []


def test_a_held_file_is_protected_by_its_old_path(repo, home):
    tree = furnished(repo)
    collect(repo)
    write(home / ".heimdall/protect", f"{tree}/build/notes.md")
    assert not collect(repo, empties_undo=True).taken() and undo(tree)[0].is_restored


@pytest.mark.parametrize(
    "damage",
    [
        {"path": "OUTSIDE/new"},
        {"path": "REPO/.worktrees/../../outside/new"},
        {"branch": "../../../../../outside/new"},
        {"submodules": [["../../../../outside", "x"]]},
        {"branch_config": [["core.editor", "false"]]},
        {"outputs": [1]},
        {"removed_at": 1e300},
        "a linked pointer",
    ],
    ids=str,
)
def test_a_damaged_hold_changes_nothing_elsewhere(repo, tmp_path, damage):
    furnished(repo)
    collect(repo)
    precious, record = write(tmp_path / "outside/precious"), next(repo.glob(".git/heimdall-undo/*.held"))
    if isinstance(damage, dict):
        text = json.dumps(json.loads(record.read_text()) | damage)
        write(record, text.replace("OUTSIDE", str(precious.parent)).replace("REPO", str(repo)))
    else:
        (pointer := record.with_suffix(".files") / ".git").unlink()
        pointer.symlink_to(precious)
    before, done = snapshot(precious.parent), run("heimdall-cleanup", "--undo")
    assert done.returncode == 1 and snapshot(precious.parent) == before
    assert ("damaged" if isinstance(damage, dict) else "symlink") in done.stderr


def test_undo_waits_while_git_lists_another_worktree_at_its_path(repo, tmp_path):
    tree = furnished(repo)
    collect(repo)
    git(repo, "worktree", "add", "-b", "other", tree)
    other = tree.rename(tmp_path / "other")
    assert "git worktree repair" in undo(tree)[0].reason
    git(other, "worktree", "repair")
    assert undo(tree)[0].is_restored
    collect_git_garbage(repo)
    assert [git(one, "status", "-sb") for one in (tree, other)] == ["## agent-1", "## other"]


def test_a_moved_folder_is_not_listed_again_at_a_path_that_is_taken(repo, tmp_path):
    tree, away = worktree(repo, "spike"), tmp_path / "archive/2026/spike"
    os.renames(tree, away)
    collect(repo)
    git(repo, "worktree", "add", "-b", "other", tree)
    commit(tree, "new.py"), commit(away, "old.py")
    assert not collect(repo, empties_undo=True).taken()
    collect_git_garbage(repo)
    assert [git(one, "status", "-sb") for one in (away, tree)] == ["## spike", "## other"]
    assert undo(away)[0].is_restored and holds(repo) == []


def test_a_folder_that_stays_gone_is_forgotten_in_the_end(repo):
    shutil.rmtree(worktree(repo))
    collect(repo)
    collect(repo, empties_undo=True)
    assert holds(repo) == list(repo.glob(".git/worktrees/*")) == []


def test_a_worktree_on_a_drive_that_is_not_mounted_stays_listed(repo):
    (repo / ".worktrees").mkdir()
    mount("tmpfs", repo / ".worktrees", "tmpfs")
    tree = worktree(repo, "spike")
    subprocess.run(["umount", repo / ".worktrees"], check=True)
    assert "drive" in item_for(collect(repo), tree).reason


def test_committed_agent_memory_keeps_a_worktree_only_when_it_is_edited(repo):
    note = ".claude/agent-memory/reviewer/MEMORY.md"
    commit(repo, note)
    unchanged, edited = worktree(repo), worktree(repo, "agent-2")
    write(edited / note, "learnt")
    collect(repo)
    assert not unchanged.exists() and edited.exists()


def test_the_leftover_of_a_release_without_undo_is_collected(repo):
    leftover = write(repo / ".worktrees/.heimdall-removing-0123456789abcdef/a").parent
    assert item_for(collect(repo), leftover).is_taken and not leftover.exists()


def small_drive(folder):
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder], check=True)
    return folder


def fill(drive):
    subprocess.run(["dd", "if=/dev/zero", f"of={drive}/filler", "bs=4k"], capture_output=True)
    return drive / "filler"


@pytest.mark.parametrize("has_output", [True, False])
def test_a_full_disk_loses_nothing(repo, tmp_path, has_output):
    repo = project(small_drive(tmp_path / "drive") / "repo")
    tree = furnished(repo)
    if not has_output:
        shutil.rmtree(tree / "node_modules")
    before = contents(tree)
    fill(tmp_path / "drive")
    assert item_for(collect(repo), tree).decision == ("reap" if has_output else "failed")
    if has_output:
        filler = fill(tmp_path / "drive")
        assert "still held" in undo(tree)[0].reason
        filler.unlink()
        undo(tree)
    assert contents(tree) == before and holds(repo) == []


@pytest.mark.parametrize("has_room", [True, False])
def test_a_worktree_on_another_file_system_is_held_too(repo, tmp_path, has_room):
    repo = project(small_drive(tmp_path / "drive") / "repo")
    (repo / ".worktrees").mkdir()
    mount("tmpfs", repo / ".worktrees", "tmpfs")
    tree = furnished(repo, "spike")
    write(tree / "dist/video", BULK * (1 if has_room else 12))
    before = contents(tree)
    assert item_for(collect(repo), tree).is_taken and len(os.listdir(tree.parent)) == (not has_room)
    undo(tree)
    assert contents(tree) == before and os.listdir(tree.parent) == ["spike"] and holds(repo) == []


# Copies the scene before each rename, deletion and write by git: each copy is what KILL would leave there.
STOPPING = """
import os, sys
from heimdall.cli.cleanup import main
import heimdall.reclaim.act.restore
scene, copies = sys.argv.pop(1), sys.argv.pop(1)
def stop(event, arguments):
    is_git = event == "subprocess.Popen" and {"update-ref", "--add", "--remove-section"} & set(arguments[1])
    if is_git or event in ("os.rename", "os.remove"):
        os.spawnlp(os.P_WAIT, "cp", "cp", "-a", scene, f"{copies}/{len(os.listdir(copies))}")
sys.addaudithook(stop)
main()
"""


@pytest.mark.parametrize("mode", ["--apply", "--undo"])
def test_killed_at_any_step_nothing_is_lost_and_the_next_run_settles_it(repo, tmp_path, mode):
    scene, copies = tmp_path / "scene", tmp_path / "copies"
    os.environ["HEIMDALL_HOME"] = str(scene / "heimdall")
    repo = project(scene / "repo")
    shutil.rmtree(repo / ".git/hooks")
    tree = furnished(repo)
    lost = commit(tree, "lost.py")
    git(tree, "checkout", "-qB", "agent-1", "main")
    before = contents(tree)
    if mode == "--undo":
        collect(repo)
    copies.mkdir()
    assert run_argv([sys.executable, "-c", STOPPING, scene, copies, mode, "--repo", repo]).returncode == 0
    assert len(os.listdir(copies)) > 8
    for copy in copies.iterdir():
        for runs_again in (False, True):
            shutil.rmtree(scene)
            shutil.copytree(copy, scene, symlinks=True)
            assert tree.exists() or str(tree) in [entry["path"] for entry in read_entries()]
            git(repo, "worktree", "prune")
            if runs_again:
                assert {item.decision for item in collect(repo, unattended=True).items} <= {"reap", "keep"}
                assert {path.suffix for path in repo.glob(".git/heimdall-undo/*")} <= {
                    ".held",
                    ".files",
                    ".git",
                    ".tmp",
                }
            if list(repo.glob(".git/heimdall-undo/[!.]*")):
                assert undo(tree)[0].is_restored and not (repo / ".git/heimdall-undo").exists()
            found = {path: file for path, file in contents(tree).items() if path in before}
            assert found == before and git(tree, "status", "-sb") == "## agent-1", copy
            assert lost in git(tree, "reflog", "--format=%H") and "locked" not in git(repo, "worktree", "list")


def test_a_restored_worktree_counts_as_active(repo):
    del os.environ["HMD_GC_WORKTREE_MIN_AGE_MIN"]
    tree = furnished(repo)
    age_tree(repo)
    assert item_for(collect(repo), tree).is_taken
    undo()
    assert "activity" in item_for(plan(repo), tree).reason
