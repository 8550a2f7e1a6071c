"""Large files and finished worktrees for `--deep` and `--all-repos` to find, and their reports."""

import json
import os
import time

from heimdall.base.units import MIB
from support.commands import run
from support.garbage import commit, git, repository, write

DAY = 86400


def large(path, megabytes=64, age=90 * DAY):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        os.posix_fallocate(file.fileno(), 0, megabytes * MIB)
    os.utime(path, (time.time() - age,) * 2)
    return path


def old(path, text="x"):
    os.utime(write(path, text), (time.time() - 90 * DAY,) * 2)
    return path


def deep(*arguments, **options):
    done = run("heimdall-cleanup", "--deep", "--json", *arguments, **options)
    return json.loads(done.stdout) | {"code": done.returncode}


def item_for(path, report=None):
    covering = (item for item in (report or deep())["items"] if path.is_relative_to(item["path"]))
    return max(covering, key=lambda item: (len(item["path"]), not item["caution"]))


def existing(paths):
    return [path for path in paths if os.path.lexists(path)]


def tasks(scratch, session):
    return scratch / f"tmp/claude-{os.getuid()}/project/{session}/tasks"


def finished_worktree(repo, path, *how):
    git(repo, "worktree", "add", "-q", *(how or ("-b", f"worktree-{path.name}")), str(path))
    large(path / "node_modules/a/blob.bin", 2)
    return path


def project(folder):
    repo = repository(folder)
    commit(repo, "package.json", "{}")
    return repo
