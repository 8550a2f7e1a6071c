import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.errors import HeimdallError
from heimdall.guard.notes import frontmatter
from heimdall.guard.notes.folder import MAX_FILE_BYTES, Note, parse_note, read_notes
from support.memory_roots import note, put


@pytest.mark.parametrize(
    ("line", "description"),
    [
        ("description: deploy: use staging", "deploy: use staging"),
        ('description: "say \\"hi\\": C:\\\\new"', 'say "hi": C:\\new'),
        ("description: 'it''s'", "it's"),
        ('description: "a" or "b"', '"a" or "b"'),
        ("description: >-\n  folded: over\n  lines", "folded: over lines"),
        ("description: |\n  one\n\n  two", "one two"),
        ("description: starts here\n  and goes on", "starts here and goes on"),
        ("description: see PR #12", "see PR #12"),
        ("Description : 日本語", "日本語"),
        ("description:", None),
        ('description: ""', None),
        ("description: >", None),
        ("other:\n  description: nested", None),
    ],
)
def test_descriptions(line, description):
    assert parse_note("a.md", f"---\n{line}\ntype: user\n---\n")[2:4] == (description, "user")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_note_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    path = put(tmp_path / "notes/a.md", note("Café").replace("\n", ending).encode(encoding))
    body = f"{ending}Body.{ending}"
    assert read_notes(str(path.parent)) == [Note(str(path), "Café", "Indent with tabs", "project", body)]


def test_only_notes_are_read(claude):
    for name in ("b.md", "sub/a.md", "MEMORY.md", "sub/MEMORY.md", ".draft.md", ".trash/c.md", "d.txt", "e.md/f.json"):
        put(claude / name, "Just words.\n")
    os.mkfifo(claude / "pipe.md")
    (claude / "dangling.md").symlink_to("gone")
    (claude / "self.md").symlink_to("self.md")
    (claude / "loop").symlink_to(".")
    expected = [Note(str(claude / name), None, None, None, "Just words.\n") for name in ("b.md", "sub/a.md")]
    assert read_notes(str(claude)) == expected


def test_an_oversize_note_or_a_missing_folder_is_named(claude):
    put(claude / "huge.md", b"x" * (MAX_FILE_BYTES + 1))
    with pytest.raises(HeimdallError, match=r"limit.*huge\.md"):
        read_notes(str(claude))
    with pytest.raises(HeimdallError, match="nowhere"):
        read_notes(str(claude / "nowhere"))


@given(st.lists(st.sampled_from(["---", "\n", "\r\n", "\r", " ", "a:", "metadata:", "{", "'", '"', ">", "\ufeff"])))
def test_head_and_body_make_up_the_note(pieces):
    text = "---\n" + "".join(pieces) + "\n---\nbody"
    head = frontmatter.parse(text)
    assert head.head + head.body == text and head.body.endswith("body")
