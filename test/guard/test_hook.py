"""The guard as hosts run it: a process with a payload on stdin."""

import json
import os
import resource
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.cli.guard import hook
from support import payloads
from support.commands import HEAVY_MODULES, imported_modules, run, run_through_typer, script
from support.memory_roots import call, note, put, suggested_pointers

pytestmark = pytest.mark.isolated


def writing(path, content, cwd=None):
    return json.dumps(call("Write", cwd, file_path=path, content=content))


def denied(done):
    assert done.returncode == 0
    return bool(done.stdout) and json.loads(done.stdout)["decision"] == "block"


@pytest.mark.parametrize(
    ("file", "content", "marker", "expected"),
    [
        ("src/notes.md", "Anything", True, False),
        (".qwen/memory/b.md", "No frontmatter", True, True),
        (".qwen/memory/b.md", note(), True, False),
        (".qwen/memory/MEMORY.md", "# Index\n", True, True),
        (".qwen/memory/MEMORY.md", "- [A](a.md) — a note\n", True, False),
        (".qwen/memory/b.md", "No frontmatter", False, False),
    ],
    ids=["not memory", "no frontmatter", "valid", "unindexed", "all indexed", "no TODO.md"],
)
def test_memory_guard_py(tmp_path, file, content, marker, expected):
    project = tmp_path / "work"
    put(project / ".qwen/memory/a.md", note())
    if marker:
        put(project / "docs/TODO.md", "")
    assert denied(run("memory_guard.py", stdin=writing(project / file, content))) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"), [([], True), (["--require", "here"], True), (["--require=elsewhere"], False)]
)
def test_both_routes_agree(tmp_path, qwen, arguments, expected):
    put(tmp_path / "work/here", "")
    payload = writing(qwen / "a.md", "")
    fast, slow = (route("heimdall-guard", *arguments, stdin=payload) for route in (run, run_through_typer))
    assert denied(fast) == expected
    assert (fast.returncode, fast.stdout, fast.stderr) == (slow.returncode, slow.stdout, slow.stderr)


def test_gemini_gets_its_own_event_back(qwen):
    payload = payloads.load("gemini", "BeforeTool-write_file-relative", project=qwen)
    payload["tool_input"]["file_path"] = "a.md"
    answer = json.loads(run("heimdall-guard", stdin=json.dumps(payload)).stdout)
    assert answer["hookSpecificOutput"]["hookEventName"] == "BeforeTool"


@pytest.mark.parametrize(
    "stdin",
    ["", '{"tool_name": "Wri', "[]", "[" * 9999, '{"tool_name": "Teleport"}', "\udcff", '{"hook_event_name": "Stop"}'],
)
def test_bad_input_passes_with_one_line(stdin):
    done = run("heimdall-guard", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (0, "", 1)


def test_an_unreadable_folder_passes_with_one_line(home):
    put(home / ".qwen/memories/file", "")
    done = run("heimdall-guard", stdin=writing(home / ".qwen/memories/file/MEMORY.md", ""))
    assert (done.returncode, done.stdout) == (0, "") and "letting the call pass" in done.stderr


def test_a_bug_passes_with_one_line(qwen):
    code = "import heimdall.guard.denial as d, heimdall.cli.guard as g; d.judge = None; g.main()"
    done = subprocess.run(
        [sys.executable, "-c", code], input=writing(qwen / "a.md", ""), capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (0, "", 1)


def test_it_answers_while_stdin_stays_open(qwen):
    with subprocess.Popen([script("heimdall-guard")], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as guard:
        guard.stdin.write(writing(qwen / "a.md", "").encode())
        guard.stdin.flush()
        assert guard.wait(30) == 0 and b"no frontmatter" in guard.stdout.read()


def test_the_opt_out_passes_a_bad_note(qwen):
    assert not denied(run("heimdall-guard", stdin=writing(qwen / "a.md", ""), env={"HEIMDALL_NO_GUARD": "1"}))


def test_debug_names_the_root_and_the_reason(qwen):
    def explained(path, content):
        return run("heimdall-guard", stdin=writing(path, content), env={"HEIMDALL_LOG": "debug"}).stderr

    bad = explained(qwen / "a.md", "")
    assert f"root='{qwen}' host='qwen'" in bad and "decision='denied'" in bad and "no frontmatter" in bad
    assert "decision='passed' reason='it has no fault'" in explained(qwen / "a.md", note())
    assert "root=None" in explained("README.md", "") and "no Markdown file" in explained("main.py", "")


def test_a_closed_pipe_is_exit_0(qwen):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([script("heimdall-guard")], input=writing(qwen / "a.md", "").encode(), stdout=writer)
    os.close(writer)
    assert done.returncode == 0


@pytest.mark.parametrize(("megabytes", "expected"), [(10, True), (33, False)])
def test_large_payloads_in_little_memory(qwen, megabytes, expected):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20))

    payload = writing(qwen / "a.md", "x" * (megabytes << 20))
    assert denied(run("heimdall-guard", stdin=payload, preexec_fn=limit)) == expected


def test_an_ascii_locale(qwen):
    put(qwen / "café.md", note())
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    reason = json.loads(run("heimdall-guard", stdin=writing(qwen / "MEMORY.md", ""), env=ascii_only).stdout)["reason"]
    assert "(café.md)" in reason
    assert not denied(
        run("heimdall-guard", stdin=writing(qwen / "MEMORY.md", suggested_pointers(reason)), env=ascii_only)
    )


def test_the_hook_imports_little(qwen):
    put(qwen / "a.md", note())
    outside = imported_modules("heimdall-guard", stdin=writing("main.py", ""))
    assert "heimdall.hosts.hook.guard" in outside and "heimdall.guard.roots" not in outside
    inside = imported_modules("heimdall-guard", stdin=writing(qwen / "MEMORY.md", ""))
    assert not (outside | inside) & (HEAVY_MODULES | {"re", "json", "enum"})


WORDS = st.sampled_from(
    ["", "a", "~/.qwen/memories/a.md", "~/.qwen/memories/MEMORY.md", "\0.md", "\ud800.md", "x" * 5000 + ".md", "](a…"]
)
VALUES = st.recursive(WORDS | st.none() | st.integers(), lambda inner: st.lists(inner, max_size=2), max_leaves=3)
KEYS = st.sampled_from(["content", "old_string", "new_string", "edits", "command", "expected_replacements"])
PAYLOADS = st.fixed_dictionaries(
    {
        "tool_name": st.sampled_from(["Write", "Edit", "apply_patch"]) | VALUES,
        "tool_input": st.builds(lambda path, rest: {"file_path": path, **rest}, WORDS, st.dictionaries(KEYS, VALUES))
        | VALUES,
    },
    optional={"cwd": VALUES, "transcript_path": VALUES | WORDS.map("/{}/projects/-p/s".format)},
)


@given(PAYLOADS.map(json.dumps).map(str.encode) | st.binary(), st.sampled_from([None, "."]))
def test_no_input_makes_it_fail(home, monkeypatch, data, marker):
    """Without the launcher's catch-all, so that a bug shows."""
    put(home / ".qwen/memories/a.md", note())
    with put(home / "payload", data).open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert hook.run_hook(marker) == 0
