"""Old files, Claude versions and git repositories for the collector to judge."""

import json
import os
import subprocess
import time
from pathlib import Path

from support.commands import run

MONTH = 30 * 86400


def age(path, seconds=MONTH):
    os.utime(path, (time.time() - seconds,) * 2, follow_symlinks=False)
    return path


def age_tree(root):
    for parent, folders, files in os.walk(root):
        for name in (".", *folders, *files):
            age(os.path.join(parent, name))


def write(path, content="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def old(path, content="x"):
    return age(write(path, content))


def claude_versions(home, count=5, content="binary"):
    """Oldest first. The launcher points to the newest."""
    folder = home / ".local/share/claude/versions"
    versions = [age(write(folder / f"2.1.{n}", content), MONTH - n * 60) for n in range(count)]
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/claude").symlink_to(versions[-1])
    return versions


def git(folder, *arguments, check=True):
    command = ["git", "-c", "protocol.file.allow=always", "-C", folder, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
    assert not (check and done.returncode), done.stderr
    return done.stdout.strip()


def commit(folder, name, content="x\n"):
    write(folder / name, content)
    git(folder, "add", "-f", name)
    git(folder, "commit", "-qm", f"Change {name}")
    return git(folder, "rev-parse", "HEAD")


def mark_as_repository(folder):
    """The least that counts as one, where no git command is run."""
    (folder / ".git/objects").mkdir(parents=True, exist_ok=True)
    write(folder / ".git/HEAD", "ref: refs/heads/main\n")


def repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-qb", "main")
    write(folder / "app.py", "print(1)\n")
    git(folder, "add", "app.py")
    commit(folder, ".gitignore", ".env\n*.db\nnode_modules\ndist/\nvendor/\n__pycache__/\n.worktrees/\n.claude/\n")
    return folder


def worktree(repo, name="agent-1", *options):
    path = repo / (".claude/worktrees" if name.startswith("agent-") else ".worktrees") / name
    git(repo, "worktree", "add", "-q", *options, path)
    return path


def gc(*arguments, **options):
    """The JSON of one run of heimdall-gc, with its items by path."""
    done = run("heimdall-gc", "--json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    document = json.loads(done.stdout)
    return document | {"by_path": {Path(item["path"]): item for item in document["items"]}}


def snapshot(*roots):
    """Everything about a tree that a write would change."""
    state = {}
    for parent, folders, files in (entry for root in roots for entry in os.walk(root)):
        for path in (parent, *(os.path.join(parent, name) for name in (*folders, *files))):
            info = os.lstat(path)
            state[path] = (info.st_ino, info.st_mode, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
    return state
