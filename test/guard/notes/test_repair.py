import pytest

from heimdall.guard.notes.repair import repaired
from support.memory_roots import note

START = "---\nname: a\ndescription: b\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff\n--- " + note()[3:], note()),
        (note(kind="'Project'"), note()),
        (note(kind="user # why"), note(kind="user\n# why")),
        (note().replace("name:", "Name :"), note()),
        (note(name=""), note("file")),
        (START + "metadata:\n  type: user\n---\n", START + "metadata:\n  type: user\ntype: user\n---\n"),
        ("---\ntitle: T\ntype: user\n---\n", "---\nname: T\ntitle: T\ntype: user\n---\n"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_certain_repairs(before, after, ending):
    assert repaired("file.md", before.replace("\n", ending), "qwen") == after.replace("\n", ending)


@pytest.mark.parametrize(
    "text",
    [
        "No frontmatter.",
        START + "---\n",
        START + "type: user\n",
        note(kind="users"),
        note(description=""),
        START + 'type: "user"\nmetadata:\n  type: project\n---\n',
        "---\ntitle: A blog post\n---\n",
    ],
)
def test_nothing_is_guessed(text):
    assert repaired("feedback/user_a.md", text, "qwen") == text


def test_what_claude_reads_is_left_alone():
    text = "\ufeff" + START + "metadata:\n  type: 'user'\n---\n"
    assert repaired("a.md", text, "claude") == text
