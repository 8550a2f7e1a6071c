"""The collector against `find -delete` and a shell loop over git, and `--deep` against `du`."""

import json
import os
import statistics
from pathlib import Path

from harness import medians_ms, report, script, time_ms

from support.garbage import age_tree, commit, git, repository, worktree, write

TEMP = Path(os.environ["TMPDIR"])
CHECKS = 'git -C "$w" status --porcelain; git -C "$w" merge-base --is-ancestor HEAD main'


def make_files(folder, count, content=b"", ending=""):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        descriptor = os.open(f"{folder}/hmd-{number}{ending}", os.O_WRONLY | os.O_CREAT)
        os.write(descriptor, content)
        os.utime(descriptor, (0, 0))
        os.close(descriptor)


def sweep_ms(argv, count):
    make_files(TEMP, count, b"x")
    elapsed = time_ms(argv)
    assert os.listdir(TEMP) == []
    return elapsed


def sweep(count, runs):
    find = ["find", TEMP, "-maxdepth", "1", "-type", "f", "-name", "hmd-*", "-mmin", "+60", "-delete"]
    rounds = [[sweep_ms(argv, count) for argv in ([script("heimdall-gc"), "temp"], find)] for _ in range(runs)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    detail = f"{ours:.0f} ms against {theirs:.0f} ms"
    report(f"sweeping {count} temp files: times find -delete", ours / theirs, at_most=3, detail=detail)
    return ours


def worktrees():
    repo = repository(Path.home() / "repo")
    for number in range(200):
        write(repo / f"src/{number % 10}/{number}.py", f"print({number})\n")
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Add sources")
    for number in range(50):
        tree = worktree(repo, f"agent-{number}")
        commit(tree, f"{number}.py")
        if number % 5:
            git(repo, "merge", "-q", f"agent-{number}")
    age_tree(repo)
    loop = f'for w in "$0"/.claude/worktrees/*; do {CHECKS}; done'
    os.environ["HMD_GC_WORKTREE_MIN_AGE_MIN"] = "0"
    ours = [script("heimdall-gc"), "worktrees", "--dry-run", "--repo", repo]
    times = medians_ms({"loop": ["sh", "-c", loop, repo], "ours": ours}, runs=7)
    detail = f"{times['ours']:.0f} ms against {times['loop']:.0f} ms"
    report("planning 50 worktrees: times a git loop", times["ours"] / times["loop"], at_most=2, detail=detail)


def all_repos():
    repos = [repository(Path.home() / f"src/{number}") for number in range(30)]
    for number in range(100):
        repo = repos[number % 30]
        commit(worktree(repo, f"agent-{number}"), f"{number}.py")
        if number % 5:
            git(repo, "merge", "-q", f"agent-{number}")
    write(Path.home() / ".claude.json", json.dumps({"projects": {str(repo): {} for repo in repos}}))
    age_tree(Path.home() / "src")
    loop = f'for w in "$0"/src/*/.claude/worktrees/*; do {CHECKS}; done'
    times = medians_ms(
        {"loop": ["sh", "-c", loop, Path.home()], "ours": [script("heimdall-cleanup"), "--all-repos"]}, 7
    )
    detail = f"{times['ours']:.0f} ms against {times['loop']:.0f} ms"
    report(
        "--all-repos, 30 repositories, 100 worktrees: times a git loop",
        times["ours"] / times["loop"],
        at_most=1,
        detail=detail,
    )
    os.unlink(Path.home() / ".claude.json")


def deep():
    debug = Path.home() / ".claude/debug"
    for number in range(400):
        make_files(debug / str(number), 500, ending=".txt")
    times = medians_ms({"ours": [script("heimdall-cleanup"), "--deep"], "du": ["du", "-s", debug]}, runs=5)
    detail = f"{times['ours']:.0f} ms against {times['du']:.0f} ms"
    report("--deep on 200000 files: times du", times["ours"] / times["du"], at_most=1.5, detail=detail)


if __name__ == "__main__":
    small, large = sweep(10_000, 5), sweep(100_000, 3)
    report("sweeping ten times the files: times as long", large / small, at_most=10)
    worktrees()
    all_repos()
    deep()
