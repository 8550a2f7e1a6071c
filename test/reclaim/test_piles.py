import json
import os
import subprocess

import pytest

from support import real_processes as real
from support.commands import run
from support.garbage import age_tree, commit, repository, worktree, write

pytestmark = pytest.mark.isolated
KB = 1024


def deep(*arguments):
    return json.loads(run("heimdall-cleanup", "--deep", "--json", *arguments).stdout)["items"]


def test_each_pile_is_sized_as_du_does_and_its_command_clears_only_it(tmp_path, home):
    tree = worktree(repository(tmp_path / "it's a repo"))
    commit(tree, "build/tracked.py")
    commit(tree, "package.json", "{}")
    piles = {
        "debug logs": home / ".claude/debug/a.txt",
        "MCP logs": home / ".cache/claude-cli-nodejs/p/mcp-logs-x/a.jsonl",
        "task output": tmp_path / f"tmp/claude-{os.getuid()}/p/tasks/a.output",
        "OpenCode snapshots": home / ".local/share/opencode/snapshot/p/pack",
        "transcripts": home / ".claude/projects/p/s.jsonl",
        "browser profile": tmp_path / "tmp/playwright_chromiumdev_profile-$(touch x)/Default/a",
        "build output": tree / "node_modules/a/index.js",
        "package cache": home / ".npm/_npx/1/a",
    }
    for rank, path in enumerate(piles.values()):
        write(path, bytes((800 - 100 * rank) * KB))
    os.link(piles["debug logs"], home / ".claude/debug/same.txt")
    names = (".claude/projects/p/memory/note.md", ".claude/settings.json", ".claude/.credentials.json", "real/a")
    precious = [write(home / name, bytes(900 * KB)) for name in names]
    (home / ".cache/pip").symlink_to(home / "real")
    for folder in (home, tmp_path / "tmp", tree.parents[2]):
        subprocess.run(["find", folder, "-exec", "touch", "-hd", "40 days ago", "{}", "+"], check=True)

    rows = deep("--repo", tree.parents[2])
    assert [(row["kind"], row["bytes"]) for row in rows] == [
        (kind, pytest.approx(path.stat().st_blocks * 512, abs=16 * KB)) for kind, path in piles.items()
    ]
    assert not any(row["in_use"] or row["growing"] for row in rows)
    for row in rows:
        subprocess.run(row["command"], shell=True, check=True)
    assert [kind for kind, path in piles.items() if path.exists()] == ["OpenCode snapshots", "transcripts"]
    assert os.listdir() == []
    assert all(path.exists() for path in (*precious, tree / "build/tracked.py"))


@pytest.mark.parametrize("name", ["dist/deploy/.env", "node_modules/a/.git/HEAD"])
def test_build_output_that_hides_work_gets_no_delete_command(tmp_path, name):
    write(worktree(repository(tmp_path / "work")) / name)
    assert [row["command"][:3] for row in deep()] == ["du "]


def test_what_is_in_use_growing_protected_or_deleted_gets_no_delete_command(tmp_path, home):
    output = write(tmp_path / f"tmp/claude-{os.getuid()}/p/tasks/a.output", bytes(900 * KB))
    writer = real.child(["sh", "-c", 'exec >>"$0"; while echo more; do sleep 0.01; done', output])
    with open(write(home / "gone.log", bytes(500 * KB))) as deleted:
        holder = real.child(["sleep", "600"], stdin=deleted)
    (home / "gone.log").unlink()
    write(home / ".claude/debug/keep.txt")
    write(home / ".heimdall/protect", "keep.txt")
    age_tree(home)

    growing, open_file, protected = deep()
    assert (growing["growing"], growing["in_use"], growing["pid"]) == (True, True, writer.pid)
    assert (open_file["path"], open_file["pid"], open_file["bytes"]) == (f"{home}/gone.log", holder.pid, 500 * KB)
    assert all(row["command"].startswith(("ps ", "du ")) for row in (growing, open_file, protected))


def test_running_every_command_loses_nothing_and_frees_the_rest(tmp_path, home):
    repo, tasks = repository(tmp_path / "work"), tmp_path / f"tmp/claude-{os.getuid()}/p/s"
    tree, served = worktree(repo, "spike"), worktree(repo, "served")
    for checkout in (tree, served):
        commit(checkout, "package.json", "{}")
    commit(tree, ".gitignore", "target\nbuild\n")
    write(tree / "target/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
    npx, browsers = home / ".npm/_npx", home / ".cache/ms-playwright"
    server = write(npx / "1/node_modules/server/cli.py", real.SLEEPER)
    (home / "server").symlink_to(server)
    stay = [
        *(tasks / "scratchpad" / name for name in ("draft.md", "tasks/a.output")),
        home / ".local/share/opencode/snapshot/p/pack",
        home / ".claude/projects/p/s.jsonl",
        home / ".claude/debug/notes.md",
        npx / "2/node_modules/.bin/retitled",
        *(browsers / name for name in ("mcp-chrome-1234567/Default/a", "chromium-1100/Default/Cookies", "mine/a")),
        tmp_path / "tmp/puppeteer_dev_chrome_profile-a/Default/a",
        *(tree / name for name in ("target/deploy/app-keypair.json", "build/notes.md")),
        served / "node_modules/a/index.js",
    ]
    go = [home / ".claude/debug/a.txt", npx / "3/a", browsers / "chromium-1200/chrome", tasks / "tasks/a.output"]
    for path in (*stay, *go):
        write(path)
    real.child(real.python(home / "server"), True)
    real.child(["sleep", "600"], env={"PATH": f"{npx}/2/node_modules/.bin:{os.defpath}"})
    real.child(["sleep", "600"], cwd=served)
    profile = f"--user-data-dir={tmp_path}/tmp/puppeteer_dev_chrome_profile-a"
    opencode = real.child(real.python(real.write_script(tmp_path / "opencode"), profile), True)
    for folder in (home, tmp_path / "tmp"):
        age_tree(folder)

    rows = deep()
    assert [row["pid"] for row in rows if row["kind"] == "OpenCode snapshots"] == [opencode.pid]
    for row in rows:
        subprocess.run(row["command"], shell=True, capture_output=True)
    assert [path for path in (server, *stay, *go) if path.exists()] == [server, *stay]


def test_a_name_like_a_tools_does_not_make_a_folder_disposable(tmp_path, home):
    browsers = home / ".cache/ms-playwright"
    kept = [tmp_path / "tmp/lighthouse.reports/a.html", browsers / "chromium-profile-2024/a"]
    kept.append(home / ".cache/puppeteer/chrome/Default/Bookmarks")
    freed = [tmp_path / "tmp/lighthouse.Ab3dE9x/chrome-out.log", browsers / "firefox-1/firefox"]
    for path in kept + freed:
        write(path, "x")
    for pile in deep():
        subprocess.run(pile["command"], shell=True, check=True, capture_output=True)
    assert [path for path in kept + freed if path.exists()] == kept
