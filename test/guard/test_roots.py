import json

import pytest

from heimdall.base.errors import UsageError
from heimdall.guard.discovery import find_roots
from heimdall.guard.roots import Root
from support.garbage import mark_as_repository
from support.memory_roots import call, denial_reason, note, put, write


def rules_at(path, cwd=None):
    """Whose rules apply: only Qwen Code minds a quoted type."""
    if write(path, "No frontmatter.", cwd) is None:
        return None
    return "qwen" if write(path, note(kind='"user"'), cwd) else "claude"


@pytest.mark.parametrize(
    ("path", "host"),
    [
        (".qwen/projects/-p/memory/a.md", "qwen"),
        (".qwen/projects/-p/memory/pinned/a.md", "qwen"),
        (".qwen/memories/a.md", "qwen"),
        ("app/.qwen/memory/a.md", "qwen"),
        ("app/.qwen/team-memory/a.md", "qwen"),
        (".claude/projects/-p/memory/a.md", "claude"),
        (".claude/agent-memory/reviewer/a.md", "claude"),
        ("app/.claude/agent-memory-local/reviewer/a.md", "claude"),
        ("app/../.qwen/memories/new/../a.md", "qwen"),
        (".qwen/memories/../QWEN.md", None),
        (".qwen/memories-old/a.md", None),
        (".qwen/memories/a.json", None),
        (".qwen/memories/.a.md", None),
        (".qwen/memories/.trash/a.md", None),
        (".qwen/projects/-p/chats/a.md", None),
        (".qwen/projects/-p/workflows/memory/a.md", None),
        (".qwen/projects/memory/a.md", None),
        (".claude/projects/-p/session/session-memory/summary.md", None),
        (".claude/projects/-p/session/tool-results/a.md", None),
        (".claude/agent-memory/README.md", None),
        (".claude/CLAUDE.md", None),
        ("app/docs/memory/a.md", None),
        ("app/projects/-p/memory/a.md", None),
    ],
)
def test_what_is_guarded(home, path, host):
    assert rules_at(f"{home}/{path}") == rules_at(path, cwd=home) == rules_at(f"~/{path}") == host


@pytest.mark.parametrize(
    ("variable", "below", "host"),
    [
        ("CLAUDE_CONFIG_DIR", "projects/-p/memory", "claude"),
        ("CLAUDE_CODE_REMOTE_MEMORY_DIR", "projects/-p/memory", "claude"),
        ("CLAUDE_COWORK_MEMORY_PATH_OVERRIDE", "", "claude"),
        ("QWEN_CODE_MEMORY_BASE_DIR", "memories", "qwen"),
        ("QWEN_RUNTIME_DIR", "projects/-p/memory", "qwen"),
        ("QWEN_HOME", "projects/-p/memory", "qwen"),
    ],
)
def test_overrides(tmp_path, monkeypatch, variable, below, host):
    path = put(tmp_path / "base" / below / "a.md", note())
    assert rules_at(path) is None
    monkeypatch.setenv(variable, f"{tmp_path}/base/")
    assert rules_at(path) == host
    assert find_roots([]) == [Root(str(path.parent), host)]


@pytest.mark.parametrize("file", ["home/.claude/settings.json", "work/.claude/settings.local.json"])
@pytest.mark.parametrize(
    ("value", "host"), [("~/vault", "claude"), ("~/", None), ("/", None), (7, None), ("/\0", None)]
)
def test_the_memory_folder_in_claudes_settings(tmp_path, home, file, value, host):
    put(tmp_path / file, json.dumps({"autoMemoryDirectory": value}))
    assert rules_at(home / "vault/a.md") == host
    assert rules_at(home / ".qwen/memories/a.md") == "qwen"


@pytest.mark.parametrize("transcript", ["s.jsonl", "chats/s.jsonl"])
def test_the_transcript_tells_where_the_host_keeps_memory(tmp_path, transcript):
    payload = call("Write", file_path=tmp_path / "base/projects/-p/memory/a.md", content="")
    assert denial_reason(payload) is None
    assert denial_reason(payload | {"transcript_path": f"{tmp_path}/base/projects/-p/{transcript}"})


def test_a_write_is_judged_where_it_lands(tmp_path, qwen):
    (tmp_path / "door").symlink_to(qwen)
    (tmp_path / "alias.txt").symlink_to(qwen / "a.md")
    (qwen / "out").symlink_to(tmp_path / "work")
    assert rules_at(tmp_path / "door/a.md") == rules_at(tmp_path / "door/../memory/a.md") == "qwen"
    assert rules_at(tmp_path / "alias.txt") == "qwen"
    assert rules_at(qwen / "out/README.md") is None


@pytest.mark.parametrize("link", [".claude", ".claude/projects/-p", ".claude/projects/-p/memory"])
def test_a_root_behind_a_symlink_is_guarded_under_both_names(tmp_path, home, link):
    (home / link).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "synced").mkdir()
    (home / link).symlink_to(tmp_path / "synced")
    path = put(home / ".claude/projects/-p/memory/a.md", note())
    assert rules_at(path) == rules_at(path.resolve()) == "claude"


def test_a_linked_index_is_still_the_index(tmp_path, qwen):
    put(qwen / "a.md", note())
    (qwen / "MEMORY.md").symlink_to(put(tmp_path / "dotfiles/index.md", "[A](a.md)"))
    assert "(a.md)" in write(qwen / "MEMORY.md", "")


def test_finding_roots(tmp_path, home, claude, qwen):
    local = put(tmp_path / "work/.qwen/memory/sub/a.md", note()).parents[1]
    loose = put(tmp_path / "loose/a.md", note()).parent
    mark_as_repository(tmp_path / "repo")
    plans = put(home / ".claude/plans/a.md", "").parent

    def found(*folders):
        return [(root.path, root.host) for root in find_roots(list(map(str, folders)))]

    assert found() == [(str(claude), "claude"), (str(qwen), "qwen"), (str(local), "qwen")]
    assert found(home) == found()[:2]
    assert found(".") == found(local / "sub", local) == [(str(local), "qwen")]
    assert found(qwen.parent) == found(qwen.parents[1]) == [(str(qwen), "qwen")]
    assert found(loose) == [(str(loose), "claude")]
    assert find_roots([str(loose)], "qwen") == [Root(str(loose), "qwen")]
    assert found(tmp_path / "repo", plans) == []
    with pytest.raises(UsageError, match="nowhere"):
        found("nowhere")
