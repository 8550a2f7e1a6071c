"""Full disks that people have, and what must stay on them. Each test builds the scenes of one kind side by side."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from heimdall.base.units import MIB
from heimdall.known.hosts import SESSION_START
from heimdall.logs.audit import read_entries
from heimdall.reclaim.all_repos import projects_in
from support import isolation
from support import real_processes as real
from support.commands import run
from support.disks import DAY, deep, existing, finished_worktree, item_for, large, old, project, tasks
from support.garbage import age_tree, commit, git, write
from support.sessions import Session
from support.terminal import Terminal

pytestmark = pytest.mark.isolated


def precious(home):
    names = (".claude/settings.json", ".claude/.credentials.json", ".claude/projects/p/memory/a.md", ".codex/auth.json")
    return [old(home / name, "{}") for name in names]


def test_yes_takes_expired_logs_and_what_rebuilds_itself_and_frees_what_it_promised(scratch, home):
    packs, staging = home / ".local/share/opencode/snapshot/id/objects/pack", home / ".codex/.tmp/marketplaces"
    go = [
        *(
            large(home / name, 2)
            for name in (".claude/debug/a.txt", ".copilot/logs/process-1.log", ".npm/_cacache/a/b")
        ),
        large(tasks(scratch, "dead") / "a.output", 2),
        large(packs / "tmp_pack_Ab12", 2),
        *(large(scratch / f"tmp/.{number:016x}-00000000.so", 1) for number in range(4)),
        large(staging / ".staging/marketplace-upgrade-1/.git/pack", 2),
        large(home / ".claude/plugins/cache/temp_git_1/.git/pack", 2),
    ]
    stay = [
        *precious(home),
        *(old(path) for path in (packs / "pack-1.pack", scratch / "tmp/libmine.so", staging / "installed/a")),
        *(old(home / name) for name in (".claude/plugins/cache/market/a/1/x", ".codex/sessions/2026/a.jsonl")),
        old(home / ".cache/ms-playwright/chromium-1200/chrome"),
        large(home / ".claude/debug/young.txt", 2, 1800),
        large(home / ".claude/plugins/cache/temp_git_2/cloning", 2, 60),
        large(home / ".claude/unheard-of/a"),
    ]
    promised = deep()["yes_bytes"]
    assert "no terminal" in run("heimdall-cleanup", "--deep", "--apply", stdin="y\n" * 20).stderr
    assert deep("--apply", "--yes", "--dry-run")["freed_bytes"] == promised and existing(go) == go
    receipt = deep("--apply", "--yes")
    assert existing(go + stay) == stay and receipt["code"] == 0
    assert receipt["freed_bytes"] == promised == pytest.approx(18 * MIB, rel=0.01)
    assert sum(line["bytes"] for line in read_entries()) == promised


def test_history_and_what_has_no_rule_is_listed_and_goes_only_when_it_is_chosen(scratch, home):
    transcript, output = old(home / ".claude/projects/p/s.jsonl"), tasks(scratch, "dead")
    browsers = home / ".cache/ms-playwright"
    chosen = [
        large(home / ".claude/debug/a.txt", 1, 1800),
        large(output / "x.output", 1, 1800),
        large(scratch / "tmp/run-17/copy/blob"),
        large(home / ".claude/unheard-of/deep/a"),
        large(home / ".cache/some-tool/a"),
        large(home / ".codex/sessions/2026/01/a.jsonl", 1),
        large(home / ".codex/archived_sessions/a.jsonl", 1),
        large(browsers / "chromium-1200/chrome", 1),
    ]
    (output / "agent.output").symlink_to(transcript)
    only_listed = [large(home / ".claude/plugins/cache/market/name/1.0/a"), large(home / ".copilot/pkg/universal/1/a")]
    stay = [
        transcript,
        old(browsers / "mcp-chrome-profile/Default/Cookies"),
        old(home / ".claude/unheard-of/auth.json"),
    ]
    stay += precious(home) + only_listed
    report = deep("--apply", "--yes")
    assert report["freed"] == [] and all(item_for(path, report)["bytes"] >= 64 * MIB for path in only_listed)
    assert item_for(chosen[2], report)["age_seconds"] // DAY == 90
    for path in (home, home / ".claude", stay[1].parents[1], only_listed[0].parents[1], chosen[2], ""):
        assert deep("--apply", "--pile", path)["code"] == 1
    assert existing(chosen) == chosen
    assert deep("--apply", *(f"--pile={item_for(path, report)['path']}" for path in chosen))["code"] == 0
    assert existing(chosen + stay) == stay and not (scratch / "tmp/run-17").exists()


def test_what_is_in_use_is_listed_with_its_holder_and_stays_while_the_rest_goes(scratch, home):
    session = Session()
    session.post(SESSION_START).answer()
    held = [large(home / ".codex/logs_2.sqlite-wal"), large(home / ".claude/debug/open.txt", 1)]
    holders = []
    for path in held:
        with open(path) as file:
            holders.append(real.child(["sleep", "600"], stdin=file).pid)
    live = large(tasks(scratch, session.id) / "a.output", 1, 9 * DAY)
    go = [large(tasks(scratch, "dead") / "a.output", 1), large(home / ".claude/debug/closed.txt", 1)]
    report = deep()
    found = [item_for(path, report) for path in (*held, live)]
    assert [(item["in_use"], item["pid"]) for item in found] == [(True, pid) for pid in (*holders, session.process.pid)]
    assert deep("--apply", *(f"--pile={item['path']}" for item in found))["code"] == 1
    assert deep("--apply", "--yes", env={"SANDBOX_RUNTIME": "1"})["freed"] == []
    for item in report["items"]:
        subprocess.run(item["command"] + "; :", shell=True, check=True, capture_output=True)
    assert existing([*held, live, *go]) == [*held, live]


def test_a_host_whose_sessions_are_unknown_keeps_all_of_its_task_output(scratch):
    output = large(tasks(scratch, "some") / "a.output", 1)
    agent = real.child(real.python(real.write_script(scratch / "claude")), True)
    assert item_for(output)["pid"] == agent.pid and deep("--apply", "--yes")["freed"] == []


def test_hard_links_count_only_where_the_last_of_them_goes(home):
    linked, both = large(home / ".local/share/pnpm/store/v3/a", 4), large(home / ".cache/uv/a", 2)
    os.link(linked, write(home / "project/x").with_name("a"))
    os.link(both, write(home / ".cache/pip/x").with_name("a"))
    age_tree(home)
    report = deep()
    assert [(item["bytes"] // MIB, item["shared_bytes"] // MIB) for item in (item_for(linked), item_for(both))] == [
        (0, 4),
        (0, 2),
    ]
    assert report["yes_bytes"] // MIB == 2 == deep("--apply", "--yes")["freed_bytes"] // MIB


def test_a_place_that_is_shared_out_among_processes_is_counted_whole(home):
    for folder in range(40):
        first = write(home / f".cache/uv/{folder}/0")
        for number in range(1, 250):
            os.link(first, first.with_name(str(number)))
    used = int(subprocess.check_output(["du", "-sk", home / ".cache/uv"]).split()[0])
    assert [(item["files"], item["bytes"]) for item in deep()["items"]] == [(10_000, used << 10)]


def test_on_a_terminal_it_asks_about_each_and_looks_again_after_the_answers(scratch, home):
    agreed, refused, changed, taken = (large(scratch / f"tmp/{n}/a", 70 - n) for n in range(4))
    terminal = Terminal("heimdall-cleanup", "--deep", "--apply")
    terminal.read(until="[y/N]")
    write(changed.with_name("new work"))
    real.child(["sleep", "600"], cwd=taken.parent)
    terminal.type("y\n\ny\ny\n")
    said = terminal.read()
    assert existing([agreed, refused, changed, taken]) == [refused, changed, taken]
    assert "it changed" in said and "in use" in said


def test_all_repos_collects_every_hosts_worktrees_from_outside_and_undo_brings_them_back(home):
    repos = {name: project(home / "src" / name) for name in ("listed", "told", "hooked", "codex", "unseen")}
    write(home / ".claude.json", json.dumps({"projects": {str(repos["listed"]): {}, "/gone": {}}}))
    write(
        home / ".claude/projects/p/s.jsonl",
        json.dumps({"x": "y" * 50000}) + "\n" + json.dumps({"cwd": str(repos["told"])}),
    )
    session = Session("gemini")
    session.post(SESSION_START, cwd=str(repos["hooked"])).answer()
    session.close()
    go = [
        finished_worktree(repos["listed"], repos["listed"] / ".claude/worktrees/agent-1"),
        finished_worktree(repos["told"], repos["told"] / ".claude/worktrees/feature/login"),
        finished_worktree(repos["hooked"], repos["hooked"] / ".gemini/worktrees/a"),
        finished_worktree(repos["hooked"], repos["hooked"] / ".qwen/worktrees/b"),
        finished_worktree(repos["codex"], home / ".codex/worktrees/1a2b/codex", "--detach"),
    ]
    write(repos["hooked"] / ".git/info/exclude", ".qwen-session\n"), write(go[3] / ".qwen-session", "ended")
    unmerged, edited = (finished_worktree(repos["listed"], repos["listed"] / f".claude/worktrees/{n}") for n in "ab")
    detached = finished_worktree(repos["codex"], home / ".codex/worktrees/3c4d/codex", "--detach")
    commit(unmerged, "work.py"), commit(detached, "work.py"), write(edited / "package.json", "edited")
    mine = write(unmerged / "node_modules/notes.md", "mine")
    unseen = finished_worktree(repos["unseen"], repos["unseen"] / ".claude/worktrees/agent-2")
    age_tree(home)
    new = finished_worktree(repos["listed"], repos["listed"] / ".claude/worktrees/new")
    stay = [unmerged, edited, detached, unseen, new]

    assert "--all-repos" in run("heimdall-cleanup").stdout
    table = run("heimdall-cleanup", "--all-repos").stdout.partition("REPOSITORY")[2]
    assert table.count(" stays ") == 4 and "is unmerged" in table and "4 repositories seen" in table
    report = json.loads(run("heimdall-cleanup", "--all-repos", "--json").stdout)
    assert sum(repo["bytes"] for repo in report["repositories"]) // MIB == 10
    run("heimdall-cleanup", "--auto", *(f"--repo={repos[name]}" for name in ("told", "hooked", "codex")))
    assert existing(go) == go and run("heimdall-cleanup", "--auto", "--all-repos").returncode == 2
    run("heimdall-cleanup", "--all-repos", "--apply")
    assert existing(go + stay) == stay
    run("heimdall-cleanup", "--undo")
    assert existing(go) == go and all(git(path, "status", "--porcelain") == "" for path in go)

    deep("--apply", "--yes")
    assert existing(path / "node_modules/a" for path in stay) == [path / "node_modules/a" for path in (unseen, new)]
    assert existing([mine, unmerged / "work.py"]) == [mine, unmerged / "work.py"]


def test_it_all_works_on_a_disk_with_no_free_byte(home):
    isolation.mount("tmpfs", home, "tmpfs", options="size=24m")
    repo = project(home / "repo")
    write(home / ".claude.json", json.dumps({"projects": {str(repo): {}}}))
    tree, log = finished_worktree(repo, repo / ".claude/worktrees/a"), large(home / ".claude/debug/a.txt", 4)
    age_tree(home)
    for flags, goes in (("--all-repos --apply", tree), ("--deep --apply --yes", log)):
        subprocess.run(f"cat /dev/zero >>{home}/filler", shell=True, capture_output=True)
        assert os.statvfs(home).f_bavail == 0
        assert run("heimdall-cleanup", *flags.split()).returncode == 0 and not goes.exists()
    assert [Path(line["path"]).name for line in read_entries()][-1] == "debug"


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf{"projects": {"/src/a b": {}}}',
        b'model = "x"\r\n[projects."/src/a b"]\r\ntrust_level = "trusted"\r\n',
        b"[ projects.'/src/a b' ]\n",
    ],
)
def test_a_hosts_list_of_projects(content):
    assert projects_in(content) == ["/src/a b"]
