import pytest

from heimdall.base.errors import HeimdallError
from heimdall.hosts.formats.edits import DoesNotApply, tool_changes
from heimdall.known.hosts import EDIT


def edit(old, new, **flags):
    return {"old_string": old, "new_string": new, **flags}


def result(text, arguments):
    [change] = tool_changes(EDIT, {"file_path": "a.md", **arguments})
    return change.result(text)


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("a b", edit("a", r"\1 $&"), r"\1 $& b"),
        ("a a", edit("a", "b", replace_all=True), "b b"),
        ("a a", edit("a", "b", allow_multiple=True), "b b"),
        ("a a", edit("a", "b", expected_replacements=2), "b b"),
        ("a\r\nb\r\n", edit("a\nb", "c"), "c\n"),
        (None, edit("", "new"), "new"),
        ("a", {"edits": [edit("a", "b b"), edit("b", "c", replace_all=True)]}, "c c"),
    ],
)
def test_results(text, arguments, expected):
    assert result(text, arguments) == expected


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("a", edit("b", "c")),
        ("a a", edit("a", "b", replace_all=False)),
        ("a", edit("", "b")),
        (None, edit("a", "b")),
        ("a", {"edits": [edit("a", "a" * 5000, replace_all=True)] * 9}),
    ],
)
def test_an_edit_that_cannot_be_followed_has_no_result(text, arguments):
    with pytest.raises(DoesNotApply):
        result(text, arguments)


@pytest.mark.parametrize(("arguments", "named"), [({"old_string": "a"}, "new_string"), ({"edits": [1]}, "edits")])
def test_malformed_input_is_named(arguments, named):
    with pytest.raises(HeimdallError, match=named):
        result("a", arguments)
