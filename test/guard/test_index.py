import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from heimdall.guard.denial import MAX_REASON_CHARS
from heimdall.guard.findings import audit
from heimdall.guard.roots import Root
from support.memory_roots import note, put, qwen_index, suggested_pointers, write


def fill(root, count, description="About it"):
    """Notes as `(path, name, description)`, newest first."""
    entries = [(f"n{number:03}.md", f"Note {number}", description) for number in range(count)]
    for age, (path, name, _) in enumerate(entries):
        os.utime(put(root / path, note(name, description)), (10**9 - age,) * 2)
    return entries


def pointers(entries):
    return "".join(f"- [{name}]({path})\n" for path, name, _ in entries)


@pytest.mark.parametrize(
    ("name", "index"),
    [
        ("a.md", "- [A](a.md) — no final newline"),
        ("a.md", "\ufeff# Index\r\n\r\n> Prose.\r\n\r\n* [A](./a.md)\r\n"),
        ("a.md", "| Note | About |\n|---|---|\n| [A](a.md) | it |\n"),
        ("a.md", "[tasks](../../TASKS.md), [web](https://example.com/(x)), [A](a.md#why)"),
        ("a.md", '[A]( a.md "A title" )'),
        ("a.md", "[`A`](a.md) — see `code`"),
        ("a.md", "[A [draft]](a.md) — " + "long " * 60),
        ("a.md", "See [A][1].\n\n[1]: a.md\n"),
        ("a.md", "[A](../memory/a.md)"),
        ("a.md", "[A]({root}/a.md)"),
        ("a.md", "[A](file://{root}/a.md)"),
        ("a.md", "```\nnever closed\n[A](a.md)"),
        ("a.md", "<!-- note --> [A](a.md)"),
        ("feedback/a.md", "[A](feedback/a.md)"),
        ("feedback/a.md", "[A](feedback\\a.md)"),
        ("my note.md", "[A](my%20note.md)"),
        ("my note.md", "[A](<my note.md>)"),
        ("my note.md", "[A](my note.md)"),
        ("a (1).md", "[A](a (1).md) (more)"),
        ("a).md", "[A](a\\).md)"),
        ("c#.md", "[A](c#.md)"),
        ("c#.md", "[A](c%23.md#top)"),
        ("100%25.md", "[A](100%25.md)"),
        ("日本.md", "[A](日本.md)"),
        ("日本.md", "[A](%e6%97%a5%E6%9C%AC.md)"),
        ("日本.md", "- [Tabs](%E6%97%A5%E6%9…"),
        ("feedback/long.md", "- [Another title](feedback/lo…"),
        ("a.md", "- [Tabs](a.md…"),
        ("a.md", "- [Tabs](…"),
        ("a.md", "- [Tabs]…"),
        ("a.md", "- [Ta…"),
        *(("a.md", f"- [[{target}]] — x") for target in ("a", "a|Title", "a#Part", "a#^id|T", "a.md", "A", "A.MD")),
        *(("sub/a.md", f"[[{target}]]") for target in ("a", "sub/a", "Sub/A.md", "./sub/a", "/sub/a", "memory/sub/a")),
        ("a.md", "\ufeff![[a]]\r\n"),
        ("a.md", "| [[a\\|Title]] | x |"),
        ("a.md", "[[a]]: about it"),
        ("a.md", "- [[ a | `Title` [draft]]] — cut…"),
        ("a.md", "[[b]][[a]] `code`"),
        ("a.md", "[[../memory/a]]"),
        ("My Note.md", "[[my note]]"),
        ("v1.2.md", "[[v1.2]]"),
        ("École.md", "[[école]]"),
    ],
)
def test_these_are_pointers(claude, name, index):
    put(claude / name, note())
    assert write(claude / "MEMORY.md", index.replace("{root}", str(claude))) is None


@pytest.mark.parametrize(
    "index",
    [
        "",
        "Prose that names a.md, with no links.",
        "[A](sub/a.md) [B](aa.md) [C](../a.md) [D](https://example.com/a.md) [E](a.md%00)",
        "[A](a.md",
        "- [Other](b…",
        "```\n[A](a.md)\n```",
        "Write `- [A](a.md)` like this.",
        "<!--\n[A](a.md)\n-->",
        "<!-- [A](a.md) -->",
        "`[[a]]`, ``[[a]]`` and `` ` [A](a.md) ``",
        "~~~\n[[a]]\n~~~",
        "- [[b]] <!-- [[a]] -->",
        "[[sub/a]] [[aa]] [[b|a]] [[b#a]] [[a.png]] [[../a]] [[a]](b.md) \\[[a]] [[a\0]] [[a",
    ],
)
def test_these_are_not(root, index):
    put(root / "a.md", note())
    reason = write(root / "MEMORY.md", index)
    assert suggested_pointers(reason) == "- [Tabs](a.md) — Indent with tabs\n"
    assert "delete its note first" in reason


def test_a_note_needs_no_pointer_yet_and_an_index_no_frontmatter(root):
    assert write(root / "MEMORY.md", "- [Soon](soon.md)\n") is None
    assert write(root / "new.md", note()) is None


def test_a_nested_index_answers_for_its_own_subtree(root):
    put(root / "top.md", note())
    put(root / "sub/a.md", note())
    assert write(root / "sub/MEMORY.md", "[A](a.md)") is None
    assert "(sub/a.md)" in write(root / "MEMORY.md", "[Top](top.md)")


def test_a_wikilink_stands_for_one_note_the_nearest(claude):
    for name in ("a.md", "A.md", "sub/a.md", "x/y/b.md", "z/b.md"):
        put(claude / name, note())
    lacking = suggested_pointers(write(claude / "MEMORY.md", "[[a]] [[b]]"))
    assert [line.split("(")[1].split(")")[0] for line in lacking.splitlines()] == ["A.md", "sub/a.md", "x/y/b.md"]


def test_a_cut_line_stands_for_one_note_and_the_title_says_which(claude):
    put(claude / "topic-1.md", note("One"))
    put(claude / "topic-2.md", note("Two"))
    assert suggested_pointers(write(claude / "MEMORY.md", "- [One](topic…")).startswith("- [Two](topic-2.md)")


NAMES = st.text(st.sampled_from("a ()[]<>#%?\\`\"':~&*\n\t\x1b2é…\udcff"), min_size=1, max_size=6)
WORDING = st.lists(
    st.sampled_from(["a", " ", "`", "[", "]", "](", "b.md)", "<!--", "-->", "\\", "…", "<x>", "[[", "]]"])
)


@given(st.lists(st.tuples(NAMES, WORDING.map("".join), WORDING.map("".join)), min_size=1, max_size=4), WORDING)
@example(notes=[("a", "", "<!---->")], prose=["<!--"])
def test_suggested_pointers_always_pass(tmp_path, notes, prose):
    root = Path(tempfile.mkdtemp(dir=tmp_path)) / ".qwen/memory"
    for name, title, description in notes:
        put(root / f"{name}.md", note(title, description))
    index = "".join(prose) + "\n"
    reason = write(root / "MEMORY.md", index)
    assert reason is None or all(line.isprintable() and "<x>" not in line for line in reason.split("\n"))
    assert write(root / "MEMORY.md", index + suggested_pointers(reason or "")) is None


@given(st.lists(st.tuples(NAMES, st.integers(0, 60), WORDING, st.integers(1, 130)), min_size=1, max_size=4))
def test_an_index_that_qwen_makes_always_passes(tmp_path, notes):
    root = Path(tempfile.mkdtemp(dir=tmp_path)) / ".qwen/memory"
    entries = {}
    for name, padding, wording, title_length in notes:
        path = f"{'folder ' * (padding // 2)}x/{name.replace(chr(0xDCFF), '')}n.md"
        entries[path] = (path, "T" * title_length + "".join(wording), "d" + "".join(wording))
        put(root / path, note(*entries[path][1:]))
    put(root / "dropped.md", note(kind='"user"'))
    assert write(root / "MEMORY.md", qwen_index(entries.values())) is None


def test_only_qwens_own_wording_may_leave_out_a_broken_note(qwen):
    put(qwen / "a.md", note())
    put(qwen / "broken.md", "No frontmatter.")
    assert write(qwen / "MEMORY.md", "- [Tabs](a.md) — Indent with tabs") is None
    assert "(broken.md)" in write(qwen / "MEMORY.md", "- [Tabs](a.md) — my own words")


def test_qwens_index_is_empty_when_it_can_read_no_note(qwen):
    put(qwen / "broken.md", "No frontmatter.")
    assert write(qwen / "MEMORY.md", "") is None
    assert "(broken.md)" in write(qwen / "MEMORY.md", "# Index\n")


@pytest.mark.parametrize("description", ["short", "long " * 40], ids=["lines", "characters"])
def test_qwen_may_push_its_oldest_notes_out_of_a_full_index(qwen, description):
    entries = fill(qwen, 205, description)
    put(qwen / "MEMORY.md", qwen_index(entries[3:]))
    assert write(qwen / "MEMORY.md", qwen_index(entries)) is None
    assert "(n003.md)" in write(qwen / "MEMORY.md", qwen_index(entries[4:]))
    put(qwen / "MEMORY.md", qwen_index(entries))
    assert audit(Root(str(qwen), "qwen")).findings == []


def test_one_line_of_team_memory_stands_for_notes_with_one_description(tmp_path):
    root = tmp_path / "repo/.qwen/team-memory"
    put(root / "a.md", note())
    put(root / "b.md", note("Other"))
    assert write(root / "MEMORY.md", "- [Tabs](a.md) — Indent with tabs (also: b.md)") is None


def test_where_no_complete_index_fits_only_a_drop_is_denied(claude):
    entries = fill(claude, 210)
    assert write(claude / "MEMORY.md", pointers(entries[:5])) is None
    put(claude / "MEMORY.md", pointers(entries[:5]))
    assert write(claude / "MEMORY.md", pointers(entries[:6])) is None
    reason = write(claude / "MEMORY.md", pointers(entries[1:9]))
    assert suggested_pointers(reason) == "- [Note 0](n000.md) — About it\n"
    (claude / "n000.md").unlink()
    assert write(claude / "MEMORY.md", pointers(entries[1:9])) is None


def test_the_limit_counts_characters_not_bytes(claude):
    put(claude / "a.md", note())
    assert write(claude / "MEMORY.md", "語" * 24_000)
    assert write(claude / "MEMORY.md", "語" * 24_990) is None


@pytest.mark.parametrize("count", [34, 150])
def test_a_backlog_is_listed_whole_if_it_can_be(claude, count):
    fill(claude, count, "words " * 30)
    reason = write(claude / "MEMORY.md", "")
    assert len(reason) <= MAX_REASON_CHARS and f"heimdall-guard fix --apply {claude}" in reason
    assert write(claude / "MEMORY.md", suggested_pointers(reason)) is None


def test_a_backlog_too_large_to_list_says_so(claude):
    for number in range(150):
        put(claude / f"{'long-name-' * 6}{number}.md", note())
    reason = write(claude / "MEMORY.md", "")
    assert len(reason) <= MAX_REASON_CHARS and "of the 150 lines" in reason and "heimdall-guard fix" in reason
