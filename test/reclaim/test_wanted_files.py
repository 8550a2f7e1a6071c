"""What lies in or beside a pile, and must not go with it."""

import json
import os
import shutil

import pytest

from heimdall.known.hosts import SESSION_START
from support import real_processes as real
from support.commands import run
from support.disks import deep, existing, finished_worktree, item_for, large, old, project, tasks
from support.garbage import age_tree, commit, write
from support.sessions import Session
from support.terminal import Terminal

pytestmark = pytest.mark.isolated
UUID = "0a1b2c3d-1111-4222-8333-444455556666"


def pick(*paths, **options):
    return deep("--apply", *(f"--pile={path}" for path in paths), **options)


def pick_everything(**options):
    return pick(*(item["path"] for item in deep(**options)["items"]), **options)


def live_session(*host):
    session = Session(*host)
    session.id = UUID
    session.post(SESSION_START).answer()
    return session


def test_a_live_sessions_files_stay_when_its_id_lies_below_the_pile(scratch, home):
    session, history = live_session(), home / ".claude/file-history"
    stay = [old(history / session.id / "a@v1"), old(history / f"{session.id}.txt"), large(scratch / "tmp/run/a")]
    stay += [old(scratch / f"tmp/run/logs/{session.id}.log"), history / session.id / "empty"]
    stay[-1].mkdir()
    dead = large(history / "dead/a@v1")
    assert item_for(stay[0])["pid"] == item_for(stay[2])["pid"] == session.process.pid
    pick_everything()
    assert existing([*stay, dead]) == stay


@pytest.mark.parametrize("is_a_root_too", [True, False])
def test_task_output_keeps_its_rule_where_it_is_the_temp_folder(scratch, is_a_root_too):
    live, dead = (large(tasks(scratch, name) / "a.output") for name in (live_session().id, "dead"))
    notes, temp = old(dead.parents[1] / "scratchpad/plan.md"), str(dead.parents[3])
    pick_everything(env={"TMPDIR": temp, "HMD_GC_TMP_ROOTS": str(scratch / "tmp") if is_a_root_too else temp})
    assert existing([live, dead, notes]) == [live, notes]


def test_a_repository_is_never_split(scratch, home):
    repo = project(scratch / "tmp/project")
    write(home / ".claude.json", json.dumps({"projects": {str(repo): {}}}))
    commit(tree := finished_worktree(repo, repo / ".claude/worktrees/a"), "work.py")
    objects = [large(top / ".git/lfs/a") for top in (repo, project(home / ".claude"), project(home / ".cache"))]
    data = large(home / ".cache/data/a")
    age_tree(scratch / "tmp")
    assert item_for(objects[0])["path"] == str(repo)
    assert len(pick(*(path.parents[1] for path in objects), data.parent)["refused"]) == 4
    assert pick(repo)["code"] == 0 and existing([objects[0], tree / "node_modules/a"]) == [tree / "node_modules/a"]


def test_a_part_of_a_split_folder_is_in_use_while_a_process_works_in_that(scratch):
    data, folder = large(scratch / "tmp/run/data/a"), write(scratch / "tmp/run/cache/x").parent
    worker = real.child(["sleep", "600"], cwd=data.parents[1])
    real.child(["sleep", "600"], cwd=scratch / "tmp")
    other, report = large(scratch / "tmp/other/a"), deep(env={"XDG_CACHE_HOME": str(folder)})
    assert item_for(data, report).items() >= {"path": str(data.parent), "pid": worker.pid}.items()
    assert item_for(other, report)["caution"] is None


def test_yes_deletes_nothing_on_its_name_alone(scratch, home):
    plugins, shared = home / ".claude/plugins/cache", scratch / "tmp"
    stay = [project(shared / "uv") / "app.py", old(shared / "pip/mine.whl"), old(plugins / "temp_tools/lint/1/a")]
    stay += [project(home / name) / "app.py" for name in (".cache/uv", ".cache/pip/fork")]
    stay.append(project(plugins / "temp_git_2") / "app.py")
    write(plugins.with_name("installed_plugins.json"), json.dumps({"installPath": str(plugins / "temp_git_2")}))
    go = [old(shared / "go-build/0f/a"), old(plugins / "temp_npm_1776118948424_yi6h5o/a")]
    go.append(project(home / ".cache/yarn/v6/git/clone") / "app.py")
    age_tree(scratch), age_tree(home)
    deep("--apply", "--yes", env={"XDG_CACHE_HOME": str(shared)}), deep("--apply", "--yes")
    assert existing(stay + go) == stay


def test_a_relative_pattern_protects_what_is_reached_through_a_symlink(scratch, home):
    for name in (".cache", ".codex", ".cargo"):
        (home / name).symlink_to(write(scratch / f"drive/{name[1:]}/x").parent)
    stay = [old(home / ".cache/uv/a"), large(home / ".cache/tool/models/a"), old(home / ".cargo/registry/a")]
    stay.append(finished_worktree(project(home / "repo"), scratch / "drive/codex/worktrees/1/repo") / "node_modules/a")
    goes = old(home / ".cache/pip/a")
    write(home / ".heimdall/protect", ".cache/uv\n.cache/tool/models\n.cargo/registry\n.codex/worktrees\n")
    age_tree(scratch), age_tree(home)
    pick_everything(), run("heimdall-cleanup", "--all-repos", "--apply")
    assert existing([*stay, goes]) == stay


def test_credentials_settings_and_notes_stay(scratch, home):
    secrets = ("mcp-auth.json", "mcp-oauth-tokens.json", ".git-credentials", ".pypirc", "a/pki/ca", "a/signing/k")
    written = ("CLAUDE.md", "AGENTS.md", "mcp.json", "mcp-config.json", "opencode.json", "s/SKILL.md", "s/run.py")
    in_host, in_temp = home / ".codex/unknown", scratch / "tmp/run"
    stay, go = [old(in_host / name) for name in (*written, "settings.json.bak", "agent.toml")], []
    for pile in (in_host, in_temp):
        stay += [old(pile / name) for name in secrets]
        stay.append(old(pile / "deploy_key", "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAA\n"))
        stay.append(old(pile / "state", '{"refresh_token": "0123456789abcdefghij"}'))
        go += [large(pile / "tokens.bin"), *(old(pile / name) for name in ("auth/auth.py", "run-17.json"))]
    stay += [large(home / f".claude/{name}/mine/model.bin") for name in ("skills", "agents", "commands")]
    stay += [old(home / ".claude/projects/p/memory/a/b/facts.jsonl"), large(home / ".claude/projects/p/memory/a/b/c")]
    go += [old(home / ".claude/projects/p/s.jsonl"), old(in_temp / "README.md")]
    pick_everything()
    assert existing(stay + go) == stay


def test_an_old_file_that_is_moved_in_while_the_question_is_open_stays(scratch, home):
    whole, log, replaced = (
        large(scratch / "tmp/run/a"),
        large(home / ".claude/debug/a.txt"),
        home / ".claude/debug/b.txt",
    )
    mine = [old(home / name) for name in ("thesis.tex", "diary.txt", "letters/a.txt", "draft.txt")]
    old(replaced), age_tree(home), age_tree(scratch / "tmp")
    for path in mine:
        os.utime(path, (0, 0))
    terminal = Terminal("heimdall-cleanup", "--deep", "--apply")
    terminal.read(until="[y/N]")
    moved = [mine[0].rename(whole.with_name("thesis.tex")), mine[1].rename(log.with_name("diary.txt"))]
    moved += [mine[2].parent.rename(log.with_name("letters")) / "a.txt", shutil.copy2(mine[3], replaced)]
    terminal.type("y\ny\n")
    assert "it changed" in terminal.read() and existing([whole, log, *moved]) == [whole, *moved]


def test_a_large_file_is_judged_with_its_surroundings(scratch, home):
    real.child(real.python(real.write_script(scratch / "claude")), True)
    scratchpad = tasks(scratch, "unknown").with_name("scratchpad")
    stay = [large(scratchpad / "data.bin"), large(scratchpad / "copy/a"), large(home / f".claude/history/{UUID}/a")]
    stay += [large(home / ".local/share/opencode/opencode.db"), large(scratch / "tmp/store")]
    stay += [old(stay[-2].with_name("opencode.db-wal")), old(scratch / "tmp/store-journal")]
    goes = large(scratch / "tmp/closed.db")
    pick_everything()
    assert existing([*stay, goes]) == stay


def test_geminis_chats_can_be_picked_but_for_a_live_sessions(home):
    live_session("gemini")
    folder = home / ".gemini/tmp/hash"
    stay = [old(folder / f"chats/session-2026-01-01T10-00-{UUID[:8]}.json"), old(folder / "checkpoint-mine.json")]
    goes = old(folder / "chats/session-2026-01-01T09-00-ffffffff.json")
    assert pick(folder.parent)["code"] == 0 and existing([*stay, goes]) == stay
