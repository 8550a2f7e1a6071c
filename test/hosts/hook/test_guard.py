import pytest

from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.guard import project_has
from heimdall.known.hosts import QWEN
from support import payloads
from support.memory_roots import call, denial_reason, make_root, note, put, write


@pytest.fixture
def root(home):
    root = make_root(home, "qwen")
    put(root / "a.md", note())
    put(root / "MEMORY.md", "- [Tabs](a.md)\n")
    return root


def patch(root, body):
    return denial_reason(call("apply_patch", root, command=f"*** Begin Patch\n{body}\n*** End Patch"))


def add(name, text):
    return "\n".join([f"*** Add File: {name}", *("+" + line for line in text.splitlines())])


@pytest.mark.parametrize(("host", "name"), payloads.recorded())
def test_every_recorded_payload_passes(home, host, name):
    put(home / "my_app/a.txt", "hello\n")
    put(make_root(home, "claude") / "flat.md", note())
    assert denial_reason(payloads.load(host, name, home)) is None


@pytest.mark.parametrize(
    ("host", "name"),
    [
        *(("claude", f"PreToolUse-{tool}") for tool in ("Write", "Edit")),
        *(("qwen", f"PreToolUse-{tool}") for tool in ("write_file", "edit")),
        *(("gemini", f"BeforeTool-{tool}") for tool in ("write_file", "write_file-relative", "replace")),
        *(("codex", f"PreToolUse-{tool}") for tool in ("apply_patch", "apply_patch-update")),
    ],
)
def test_every_recorded_write_is_denied_when_it_makes_a_bad_note(home, root, host, name):
    put(root / "b.md", note())
    payload = payloads.load(host, name, home, project=root)
    arguments = payload["tool_input"]
    key = "command" if host == "codex" else "file_path"
    arguments[key] = arguments[key].replace("a.txt", "b.md")
    arguments |= {
        key: text.replace("hello", "type: project") for key, text in arguments.items() if "hello" in str(text)
    }
    assert "would not be recalled" in denial_reason(payload)
    assert denial_reason(payload | {"hook_event_name": "PostToolUse"}) is None


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        ("a.md", "Body.", "Other words.", None),
        ("a.md", "type: project", "type: idea", "idea"),
        ("MEMORY.md", "Tabs", "Indents", None),
        ("MEMORY.md", "- [Tabs](a.md)\n", "", "(a.md)"),
    ],
)
def test_an_edit_is_judged_by_its_result(root, file, old, new, fault):
    reason = denial_reason(call("Edit", file_path=root / file, old_string=old, new_string=new))
    assert fault in reason if fault else reason is None


def test_only_the_end_of_a_multi_edit_counts(root):
    edits = [{"old_string": "project", "new_string": "idea"}, {"old_string": "idea", "new_string": "user"}]
    assert denial_reason(call("MultiEdit", file_path=root / "a.md", edits=edits)) is None
    assert denial_reason(call("MultiEdit", file_path=root / "a.md", edits=edits[:1]))


def test_the_files_of_one_patch_are_judged_together(root):
    index = "*** Update File: MEMORY.md\n@@\n"
    assert patch(root, f"{index}+- [B](b.md)\n{add('b.md', note())}") is None
    assert "- [Bee](b.md)" in patch(root, f"{index}+Prose\n{add('b.md', note('Bee'))}")
    assert patch(root, f"{index}-- [Tabs](a.md)\n*** Delete File: a.md") is None
    assert patch(root, f"*** Update File: a.md\n*** Move to: c.md\n{index}-- [Tabs](a.md)\n+- [Tabs](c.md)") is None
    reason = patch(root, f"{add('b.md', 'x')}\n{add('c.md', 'y')}\n{index}-- [Tabs](a.md)")
    assert reason.count("no frontmatter") == 2 and "(a.md)" in reason


def test_a_file_moved_into_a_root_becomes_a_note(tmp_path, root):
    outside = put(tmp_path / "draft.txt", "words\n")
    assert "no frontmatter" in patch(root, f"*** Update File: {outside}\n*** Move to: b.md\n@@\n+more")


def test_a_denial_of_many_files_stays_within_the_hosts_limit(root):
    reason = patch(root, "\n".join(add(f"{number}.md", "x") for number in range(100)))
    assert len(reason) <= 8000 and "more files" in reason


def test_turning_it_off(home, root, monkeypatch):
    assert write(root / "b.md", "")
    monkeypatch.setenv("HEIMDALL_NO_GUARD", "Yes")
    assert write(root / "b.md", "") is None
    monkeypatch.delenv("HEIMDALL_NO_GUARD")
    put(home / ".heimdall/no-guard", "")
    assert write(root / "b.md", "") is None


def test_a_marker_is_looked_for_up_to_the_top_of_the_project(home, monkeypatch):
    for path in ("docs/TODO.md", "app/docs/TODO.md", "app/vendored/.git/HEAD", "app/vendored/.git/objects/x"):
        put(home / path, "")
    marked = {
        cwd: project_has("docs/TODO.md", Event(QWEN, {"cwd": str(home / cwd)}))
        for cwd in ("app/src", "app/vendored", "other")
    }
    assert marked == {"app/src": True, "app/vendored": False, "other": False}
    monkeypatch.setenv("QWEN_PROJECT_DIR", str(home / "app"))
    assert project_has("docs/TODO.md", Event(QWEN, {"cwd": "/"}))
