"""Each JSON output still has every key of its frozen sample, with its type and a value. Samples are never edited."""

import json
import os
from pathlib import Path

import pytest

from heimdall.health.strays import session_owners
from heimdall.logs.audit import read_entries
from heimdall.reclaim.undo import holds
from support import real_processes as real
from support.commands import run
from support.garbage import claude_versions, old, repository, worktree, write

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
    for sample, line in COMMANDS.items():
        name, *arguments = (word.replace("_", " ") for word in line.split())
        yield sample, json.loads(run(f"heimdall-{name}", *arguments, "--json", env=STRAINED).stdout)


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
def test_every_json_output_keeps_its_keys(home):
    samples = {path.stem: json.loads(path.read_text()) for path in (FROZEN / "json").glob("*.json")}
    assert [found for name, now in outputs(home) for found in breaks(samples[name], now, name)] == []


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
    monkeypatch.setattr(session_owners, "pid_space", lambda: "0b5c8a1e-7d0f-4a52-9d55-3f6c2e9b7a10 pid:[4026531836]")
    assert session_owners.read_owners() == {"9b761896-a352-4539-b874-08f90c83a304": [(4242, 108792, "claude")]}
