import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.hosts.formats.edits import DoesNotApply
from heimdall.hosts.formats.patch import patch_changes


def changes(body):
    return patch_changes({"command": f"*** Begin Patch\n{body}\n*** End Patch\n"})


def updated(text, hunks):
    [change] = changes(f"*** Update File: a.md\n{hunks}")
    return change.result(text)


@pytest.mark.parametrize(
    ("text", "hunks", "expected"),
    [
        ("a\nb\n", "@@\n-a\n+c", "c\nb\n"),
        ("a\nb", " a\n-b", "a\n"),
        ("x\nh\nx\n", "@@ h\n-x\n+y", "x\nh\ny\n"),
        ("x\nx\n", "@@\n-x\n+y\n*** End of File", "x\ny\n"),
        ("x\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\n2\n"),
        ("a\nb\n", "@@ a\n+c", "a\nb\nc\n"),
        ("a\n\nb\n", "@@\n a\n\n-b\n+c", "a\n\nc\n"),
        ("a\n", "@@\n-a\n+b\n", "b\n"),
        ("a\n", "@@\n+b\n", "a\nb\n"),
        ("  a \na\n", "@@\n-a\n+b", "  a \nb\n"),
        ("  a \r\n", "@@\n-a\n+b", "b\n"),
        ("a — b\n", "@@\n-a - b\n+c", "c\n"),
        ("*** Add File: x\n", "@@\n *** Add File: x\n+y", "*** Add File: x\ny\n"),
    ],
)
def test_updates(text, hunks, expected):
    assert updated(text, hunks) == expected


@pytest.mark.parametrize(("text", "hunks"), [("ab\n", "@@\n-a"), ("a\n", "@@ gone\n-a"), (None, "@@\n+a")])
def test_a_patch_that_does_not_match_has_no_result(text, hunks):
    with pytest.raises(DoesNotApply):
        updated(text, hunks)


def test_several_files():
    found = changes("*** Add File: new one\n+a\n+\n*** Delete File: b\n*** Update File: c\n*** Move to: d\n@@\n-x\n+y")
    assert [(change.path, change.source, change.result("x\n")) for change in found] == [
        ("new one", None, "a\n\n"),
        ("b", None, None),
        ("d", "c", "y\n"),
        ("c", None, None),
    ]


@given(st.lists(st.integers(0, 40), min_size=1, unique=True), st.lists(st.integers(0, 40), unique=True))
def test_a_diff_applies(old, new):
    old, new = ([f"line {number}" for number in sorted(numbers)] for numbers in (old, new))
    diff = ["@@" if line.startswith("@@") else line for line in difflib.unified_diff(old, new, n=1, lineterm="")]
    assert updated("\n".join(old) + "\n", "\n".join(diff[2:])).splitlines() == new
