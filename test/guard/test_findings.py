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
        ("[A](a.md) [t](../../TASKS.md) [w](https://example.com/b.md) [h](#top) `[e](file.md)` [i](MEMORY.md)", []),
        ("[A](a.md)\n" + "x\n" * 199 + "\n\n", []),
        ("\n[A](a.md)\n" + "x\n" * 200, ["MEMORY.md:202 index-too-long"]),
        ("[A](a.md)\n" + "語" * 24_990, []),
        ("[A](a.md)\n" + "語" * 24_991, ["MEMORY.md:2 index-too-long"]),
        ("[A](a.md)".encode("utf-16"), ["MEMORY.md:1 encoding"]),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_index_faults(claude, index, expected):
    put(claude / "a.md", note())
    put(claude / "MEMORY.md", index)
    assert faults(claude) == expected


def test_an_empty_root_is_clean(claude):
    assert faults(claude) == []


def test_one_bad_file_does_not_hide_the_others(claude):
    put(claude / "huge.md", b"x" * (MAX_FILE_BYTES + 1))
    put(claude / "sub/b.md", note(kind="idea"))
    put(claude / "sub/MEMORY.md", "")
    os.mkfifo(claude / "MEMORY.md")
    expected = ["MEMORY.md:1 unreadable", "huge.md:1 unreadable", "sub/b.md:1 unindexed", "sub/b.md:4 unknown-type"]
    assert faults(claude) == expected
