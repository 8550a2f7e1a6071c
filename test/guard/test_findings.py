import os

import pytest

from heimdall.guard.findings import audit
from heimdall.guard.notes.folder import MAX_FILE_BYTES
from heimdall.guard.roots import Root
from support.memory_roots import note, put


def faults(root):
    found = audit(Root(str(root), "claude")).findings
    return [f"{os.path.relpath(finding.path, root)}:{finding.line} {finding.code}" for finding in found]


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ("[A](a.md)", []),
        ("", ["a.md:1 unindexed"]),
        ("[A](a.md)\r\n\r\n[B](gone.md#x)", ["MEMORY.md:3 dead-pointer"]),
        ("[A](a.md)\n- [B](gone…", ["MEMORY.md:2 dead-pointer"]),
        ("[A](a.md)\n[A](./a.md)", ["MEMORY.md:2 doubled-pointer"]),
        ("[A](a.md#one) [A](a.md#two)", []),
        ("[[a]]\n- [[gone|Title]]", ["MEMORY.md:2 dead-pointer"]),
        ("[[a]]\n- [[release 1.2]]", ["MEMORY.md:2 dead-pointer"]),
        ("- [[a]] — see [[later]]\n- ![[chart.png]]\n- [[#Top]]\n- [[MEMORY]]\n- [[../TASKS]]", []),
        ("[A](a.md) [t](../../TASKS.md) [w](https://example.com/b.md) [h](#top) `[e](file.md)` [i](MEMORY.md)", []),
        ("[A](a.md)\n" + "x\n" * 199 + "\n\n", []),
        ("\n[A](a.md)\n" + "x\n" * 200, ["MEMORY.md:202 index-too-long"]),
        ("[A](a.md)\n" + "語" * 24_990, []),
        ("[A](a.md)\n" + "語" * 24_991, ["MEMORY.md:2 index-too-long"]),
        ("[A](a.md)\n" + "語" * 24_990 + "\nx", ["MEMORY.md:3 index-too-long"]),
        ("[A](a.md)\r\n" + "語" * 24_990 + "\r\nx", ["MEMORY.md:2 index-too-long"]),
        ("[A](a.md)\n" + "😀" * 12_496 + "\nx", ["MEMORY.md:2 index-too-long"]),
        ("[A](a.md)".encode("utf-16"), ["MEMORY.md:1 encoding"]),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_index_faults(claude, index, expected):
    put(claude / "a.md", note())
    put(claude / "MEMORY.md", index)
    assert faults(claude) == expected


@pytest.mark.parametrize(
    ("index", "doubled"),
    [
        ("- [A](a.md) — more in [the note](./a.md)", None),
        ("- [A](a.md)\n- [B](b.md) — narrows [A](a.md)", None),
        ("- [B](b.md) — narrows [[a]]\n- [[a]] — see [B](b.md)", None),
        ("- [A](a.md)\n- [B](b.md) — narrows\n  [A](a.md)", None),
        ("- [A](a.md)\n- [B](b.md)\n  - see also [A](a.md)", None),
        ("- [A](a.md)\n- [B][1] — narrows [A](a.md)\n\n[1]: b.md", None),
        ("- [A](a.md)\n- [B](b.md) — narrows [A][1]\n\n[1]: a.md", None),
        ("- [A](a.md)\n- [About [[a]]](b.md)", None),
        ("Read [A](a.md) first.\n[A](a.md) is short.\n\n- [A](a.md)", None),
        ("| [A](a.md) | x |\n| [B](b.md) | narrows [A](a.md) |", None),
        ("- [One](a.md#agents.md)\n- [Two](a.md#todo.md)", None),
        ("- [[a#Setup]]\n- [[a#Use]]\n- [[a]]", None),
        ("- [One](c#.md#one)\n- [Two](c%23.md#two)\n- [All](c#.md)", None),
        ("- [A](a.md)\n- [Again](./a.md)", 2),
        ("- [A](a.md)\n- [[A|Again]]", 2),
        ("- [[a#Set up]]\n- [A](a.md#set-up)", 2),
        ("- [One](a.md#todo.md)\n- [Two](./a.md#todo.md)", 2),
        ("- [One](c#.md)\n- [Two](c%23.md)", 2),
        ("1. **[A](a.md)** is short\n2. Tabs: [A](a.md)", 2),
        ("- [x] [A](a.md)\n- [B](b.md)\n  - [A](a.md)", 3),
        ("- Style\n  - Tabs: [A](a.md)\n  - Indents: [A](a.md)", 3),
        ("| Tabs | [[a\\|A]] |\n| Indents | [A](a.md) |", 2),
        ("- [A](a.md)\n- [Again][a]\n\n[A]: a.md", 4),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_a_second_entry_doubles_a_note(claude, index, doubled, ending):
    for name in ("a.md", "b.md", "c#.md"):
        put(claude / name, note())
    put(claude / "MEMORY.md", index.replace("\n", ending))
    found = [fault for fault in faults(claude) if "unindexed" not in fault]
    assert found == ([f"MEMORY.md:{doubled} doubled-pointer"] if doubled else [])


def test_a_nested_index_may_name_a_note_at_the_top(claude):
    put(claude / "a.md", note())
    put(claude / "MEMORY.md", "- [[a]]")
    put(claude / "sub/MEMORY.md", "- [[a]]")
    assert faults(claude) == []


def test_an_empty_root_is_clean(claude):
    assert faults(claude) == []


def test_one_bad_file_does_not_hide_the_others(claude):
    put(claude / "huge.md", b"x" * (MAX_FILE_BYTES + 1))
    put(claude / "sub/b.md", note(kind="idea"))
    put(claude / "sub/MEMORY.md", "")
    os.mkfifo(claude / "MEMORY.md")
    expected = ["MEMORY.md:1 unreadable", "huge.md:1 unreadable", "sub/b.md:1 unindexed", "sub/b.md:4 unknown-type"]
    assert faults(claude) == expected
