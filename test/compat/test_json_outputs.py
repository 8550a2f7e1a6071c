"""Each JSON output still has every key of its frozen sample, with its type and a value.

Samples are never edited: keys that an output gains are frozen in `NAME.2.json`, and so on.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from heimdall.health.strays import session_owners
from heimdall.logs.audit import read_entries
from heimdall.reclaim.undo import holds
from support import CHECKOUT, payloads
from support import real_processes as real
from support.commands import run
from support.garbage import age_tree, claude_versions, git, old, repository, worktree, write
from support.hooks import Agent, await_detached
from support.memory import restore

FROZEN = Path(__file__).parent
STRAINED = {"HMD_SYSMON_AVAIL_WARN_PCT": 100, "HMD_GATE_YELLOW_PCT": 0, "HMD_GATE_RED_PCT": 101}
# Not every kernel reports pressure, and not every file system counts inodes.
MAY_BE_UNKNOWN = (".psi_full_avg60", ".inodes_used_pct")
# In order: the later ones change what the earlier ones list.
COMMANDS = {
    "sysmon": "sysmon",
    "sysmon-agents": "sysmon --agents",
    "sysmon-reap": "sysmon --reap --dry-run",
    "cleanup": "cleanup",
    "cleanup-advise": "cleanup --advise",
    "cleanup-deep": "cleanup --deep",
    "cleanup-strays": "cleanup --strays",
    "gc": "gc --dry-run",
    "gate": "gate --need 1M",
    "gate-history": "gate history",
    "gate-status": "gate status",
    "cleanup-strays-apply": "cleanup --strays --apply --yes",
    "cleanup-apply": "cleanup --apply",
    "cleanup-history": "cleanup --history",
    "cleanup-held": "cleanup",
    "cleanup-empty-undo": "cleanup --empty-undo --dry-run",
    "cleanup-undo": "cleanup --undo",
    "guard-check": "guard check",
    "memory-add-insight": "memory add-insight s sre Billing_requires_Redis",
    "memory-add-interaction": "memory add-interaction s Does_Billing_work? Billing_requires_Redis",
    "memory-set-preference": "memory set-preference editor vim",
    "memory-core-set": "memory core set s goal Ship_it",
    "memory-core-show": "memory core show s",
    "memory-start": "memory start s",
    "memory-context": "memory context",
    "memory-complete": "memory complete s",
    "memory-query": "memory query redis",
    "memory-recall": "memory recall redis",
    "memory-query-graph": "memory query-graph Redis",
    "memory-query-preferences": "memory query-preferences",
    "memory-recent": "memory recent",
    "memory-stats": "memory stats",
    "memory-relate": "memory relate Redis uses Linux",
    "memory-check": "memory check",
    "memory-prune": "memory prune --older-than 90d",
    "memory-forget": "memory forget insight 1",
    "memory-restore": "memory restore",
    "memory-erase": "memory erase --yes",
    "setup-doctor": "setup doctor",
}
# These run where a session has been, and memory has run out.
LATER_COMMANDS = {
    "sysmon-incidents": "sysmon --incidents",
    "cleanup-all-repos": "cleanup --all-repos",
    "cleanup-deep-apply": "cleanup --deep --apply --yes --pile nowhere",
    "cleanup-auto": "cleanup --auto",
    "memory-init": "memory init",
    "memory-why": "memory why",
    "memory-show-insight": "memory show insight 3",
    "memory-show-interaction": "memory show interaction 1",
    "memory-correct": "memory correct 1 Billing_requires_Postgres",
    "memory-supersede": "memory supersede 4 5",
    "memory-retire": "memory retire 3",
    "memory-set-preference-global": "memory set-preference --global units metric",
    "memory-query-preferences-global": "memory query-preferences",
    "memory-core-drop": "memory core drop frozen goal",
    "memory-summary": "memory summary",
    "memory-export": "memory export",
    "memory-export-markdown": "memory export --format markdown",
    "memory-export-file": "memory export all.jsonl",
    "memory-import": "memory import all.jsonl",
    "memory-import-notes": "memory import notes",
    "memory-import-transcripts": "memory import --transcripts",
    "memory-restore-dismiss": "memory restore --dismiss",
    "setup-config": "setup config",
}
IN_A_TRACKED_STORE = {"memory-add-interaction-held": "memory add-interaction s Hello Hi"}
OUTSIDE_A_REPOSITORY = {"cleanup-outside": "cleanup"}


def outputs(home):
    os.environ.update(HMD_GC_WORKTREE_MIN_AGE_MIN="0", HMD_STRAY_AGE_MIN_SEC="0")
    worktree(repository(Path.cwd()))
    claude_versions(home)
    old(home / ".claude/debug/a.txt")
    write(home / ".qwen/memories/a.md", "no frontmatter")
    run("heimdall-setup", "install", "--host", "claude", "--yes")
    for name, owner in (("mock_cp.py", ""), ("mcp_server.py", "4000000"), ("mcp_server.py", "1"), ("claude", "")):
        real.orphan(real.python(real.write_script(home / name)), True, env={"CLAUDE_PID": owner})
    real.child(["heimdall-gate", "run", "--need", "1M", "--", "sh", "-c", "echo; sleep 600"], True)
    yield from answers(COMMANDS)


def later_outputs(home):
    os.environ.update(HMD_GC_WORKTREE_MIN_AGE_MIN="0")
    project = Path.cwd()
    worktree(repository(project))
    restore("memory-learned-v1.sql")
    run("heimdall-memory", "core", "set", "frozen", "goal", "Ship it")
    write(project / "notes/tabs.md", "Indent with tabs.")
    rows = (row | {"sessionId": "past"} for row in payloads.load("claude", "transcript-rows", home, project))
    write(home / ".claude/projects/-app/past.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    age_tree(old(home / ".claude/debug/a.txt").parent)
    shutil.copytree(FROZEN / "watcher-v1/flight", home / ".heimdall/flight")
    Agent("claude", home.parent).send("SessionStart", cwd=str(project))
    await_detached()
    yield from answers(LATER_COMMANDS)
    git(project, "add", "-f", "memory.db")
    yield from answers(IN_A_TRACKED_STORE)
    os.chdir(home)
    yield from answers(OUTSIDE_A_REPOSITORY)


def answers(commands):
    for sample, line in commands.items():
        name, *arguments = (word.replace("_", " ") for word in line.split())
        done = run(f"heimdall-{name}", *arguments, "--json", env=STRAINED)
        assert done.stdout, f"{line}: {done.stderr}"
        yield sample, json.loads(done.stdout)


def samples_of(name):
    paths = [FROZEN / f"json/{name}.json", *FROZEN.glob(f"json/{name}.*.json")]
    return [json.loads(path.read_text()) for path in paths]


def breaks(frozen, now, path):
    """Where `now` has lost a key, a value or a list's items, or changed a type."""
    if frozen is None:
        return []
    if now is None or (frozen and now == []):
        return [] if path.endswith(MAY_BE_UNKNOWN) else [f"{path} is empty"]
    if isinstance(frozen, dict) and isinstance(now, dict):
        lost = [f"{path}.{key} is gone" for key in frozen.keys() - now.keys()]
        return lost + [
            found for key in frozen.keys() & now.keys() for found in breaks(frozen[key], now[key], f"{path}.{key}")
        ]
    if isinstance(frozen, list) and isinstance(now, list):
        return [
            found
            for old_one in frozen
            for found in min((breaks(old_one, new, f"{path}[]") for new in now), key=len, default=[])
        ]
    is_same = type(frozen) is type(now) or {type(frozen), type(now)} == {float, int}
    return [] if is_same else [f"{path} was {type(frozen).__name__}"]


def test_a_lost_key_or_changed_type_is_a_break_and_a_new_key_is_not():
    assert breaks({"a": [{"b": 1}], "c": 1}, {"a": [{"b": "1"}], "new": 1}, "") == [".c is gone", ".a[].b was int"]


def test_a_lost_value_is_a_break_unless_the_platform_may_not_know_it():
    frozen = {"a": 0, "b": [1], "c": [], "d": None, "psi_full_avg60": 0.0}
    now = {"a": None, "b": [], "c": [], "d": 1, "psi_full_avg60": None}
    assert sorted(breaks(frozen, now, "")) == [".a is empty", ".b is empty"]


@pytest.mark.isolated
@pytest.mark.parametrize("scene", [outputs, later_outputs])
def test_every_json_output_keeps_its_keys(scene, home):
    assert [found for name, now in scene(home) for was in samples_of(name) for found in breaks(was, now, name)] == []


def test_every_command_that_prints_json_has_a_sample():
    sections = re.split(r"(?m)^#+ heimdall-", (CHECKOUT / "docs/cli.md").read_text())[1:]
    commands = {section.partition("\n")[0] for section in sections if "| `--json` | Print" in section}
    lines = [*COMMANDS.values(), *LATER_COMMANDS.values()]
    assert [command for command in commands if not any(f"{line} ".startswith(f"{command} ") for line in lines)] == []


def test_a_version_1_audit_log_opens(home):
    write(home / ".heimdall/audit.jsonl", (FROZEN / "audit-v1.jsonl").read_bytes())
    assert [entry["kind"] for entry in read_entries()] == ["stray", "orphan", "version", "version", "worktree"]


def test_a_version_1_hold_is_found_through_a_version_1_index(home, tmp_path):
    for frozen, path in (("undo.json", home / ".heimdall"), ("0123456789abcdef.held", tmp_path / ".git/heimdall-undo")):
        write(path / frozen, (FROZEN / "undo-v1" / frozen).read_text().replace("/src/app", str(tmp_path)))
    [hold], errors = holds.read_holds(*holds.read_index())
    assert (hold.path, hold.branch, hold.outputs) == (f"{tmp_path}/.worktrees/spike", "spike", ["dist"]) and not errors


def test_version_1_owner_records_open(home, monkeypatch):
    write(home / ".heimdall/owners.jsonl", (FROZEN / "owners-v1.jsonl").read_bytes())
    assert session_owners.read_owners() == {}  # They are from another boot.
    monkeypatch.setattr(
        session_owners, "session_space", lambda: "0b5c8a1e-7d0f-4a52-9d55-3f6c2e9b7a10 pid:[4026531836]"
    )
    assert session_owners.read_owners() == {"9b761896-a352-4539-b874-08f90c83a304": [(4242, 108792, "claude")]}
