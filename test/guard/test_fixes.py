import errno
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.errors import HeimdallError
from heimdall.guard import fixes, rewrite
from heimdall.guard.findings import audit
from heimdall.guard.roots import Root
from support import isolation
from support.commands import run, script
from support.memory_roots import note, put, write

pytestmark = pytest.mark.isolated

POINTER = "- [Tabs](a.md) — Indent with tabs".encode()


def plan(folder):
    return fixes.plan(Root(str(folder), "qwen"))


def fix(folder):
    for each in plan(folder):
        rewrite.apply(each)


def codes(folder):
    return {finding.code for finding in audit(Root(str(folder), "qwen")).findings}


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"", POINTER + b"\n"),
        (b"# Index\n\n[Gone](gone.md)", b"\n" + POINTER + b"\n"),
        (b"\xef\xbb\xbf# Index\r\nProse\r\n", POINTER + b"\r\n"),
        (b"- [[a]] - x\n", b""),
        (b"Caf\xe9\n", POINTER + b"\n"),
        ("# Index\n".encode("utf-16"), b""),
        ("# Index\n".encode("utf-16-le"), b""),
    ],
)
def test_an_index_is_only_added_to(qwen, before, added):
    put(qwen / "a.md", note())
    put(qwen / "MEMORY.md", before)
    fix(qwen)
    assert (qwen / "MEMORY.md").read_bytes() == before + added


def test_a_wikilink_in_a_description_does_not_become_a_pointer(qwen):
    put(qwen / "a.md", note(description="Narrows [[[b]]]"))
    fix(qwen)
    put(qwen / "b.md", note())
    assert codes(qwen) == {"unindexed"}


def test_notes_in_other_encodings_keep_their_bytes(qwen):
    latin = put(qwen / "a.md", note("Café", kind='"user"', body="naïve\r\n").encode("latin-1"))
    wide = put(qwen / "b.md", note(kind='"user"').encode("utf-16"))
    fix(qwen)
    assert latin.read_bytes() == note("Café", kind="user", body="naïve\r\n").encode("latin-1")
    assert wide.read_bytes() == note(kind='"user"').encode("utf-16")
    assert "(a.md)" in (qwen / "MEMORY.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("count", "description", "listed"), [(230, "short", 200), (190, "long " * 40, 190)])
def test_the_index_never_outgrows_what_the_host_loads(claude, count, description, listed):
    for number in range(count):
        os.utime(put(claude / f"{number}.md", note(description=description)), (number, number))
    fix(claude)
    text = (claude / "MEMORY.md").read_text(encoding="utf-8")
    assert text.count("\n") == listed and f"({count - 1}.md)" in text
    assert "index-too-long" not in codes(claude) and plan(claude) == []


def test_symlinks_and_modes_survive(tmp_path, qwen):
    real = put(tmp_path / "vault/real.md", note(kind='"project"'))
    real.chmod(0o640)
    (qwen / "a.md").symlink_to(real)
    (qwen / "b.md").symlink_to("a.md")
    (qwen / "MEMORY.md").symlink_to(put(tmp_path / "vault/index.md", "# Mine\n"))
    fix(qwen)
    assert all(path.is_symlink() for path in qwen.iterdir()) and codes(qwen) == set()
    assert (real.read_text(), real.stat().st_mode & 0o777) == (note(), 0o640)
    assert sorted(os.listdir(real.parent)) == ["index.md", "real.md"]


@pytest.mark.parametrize("target", [".bashrc", "a.md", "missing.md"])
def test_an_index_that_links_to_something_else_is_not_written(qwen, target):
    put(qwen / "a.md", note())
    put(qwen / "b.md", note())
    put(qwen / ".bashrc", "true\n")
    (qwen / "MEMORY.md").symlink_to(target)
    assert plan(qwen) == []


def test_a_read_only_note_is_respected(qwen):
    put(qwen / "a.md", note(kind='"user"')).chmod(0o444)
    with pytest.raises(HeimdallError, match="read-only"):
        fix(qwen)


@pytest.mark.parametrize("hard_links", [True, False])
@pytest.mark.parametrize("before", [None, "Old\n"])
def test_a_write_after_the_plan_wins(qwen, monkeypatch, before, hard_links):
    def refuse(*_):
        raise OSError(errno.EPERM, "no hard links here")

    if not hard_links:
        monkeypatch.setattr(os, "link", refuse)
    put(qwen / "a.md", note())
    if before:
        put(qwen / "MEMORY.md", before)
    [planned] = plan(qwen)
    put(qwen / "MEMORY.md", "Theirs\n")
    with pytest.raises(rewrite.ChangedMeanwhile):
        rewrite.apply(planned)
    assert sorted(os.listdir(qwen)) == ["MEMORY.md", "a.md"]
    fix(qwen)
    assert (qwen / "MEMORY.md").read_bytes() == b"Theirs\n" + POINTER + b"\n"


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_write_during_the_rename_wins(qwen, monkeypatch, interrupted):
    put(qwen / "a.md", note())
    index = put(qwen / "MEMORY.md", "Old\n")
    replace = os.replace
    with index.open("ab", buffering=0) as writer:

        def write_and_replace(*paths):
            monkeypatch.setattr(os, "replace", replace)
            writer.write(b"During\n")
            replace(*paths)
            if interrupted:
                raise KeyboardInterrupt

        monkeypatch.setattr(os, "replace", write_and_replace)
        with pytest.raises(KeyboardInterrupt if interrupted else rewrite.ChangedMeanwhile):
            fix(qwen)
        writer.write(b"After\n")
    assert index.read_text() == "Old\nDuring\nAfter\n"


def test_a_note_deleted_meanwhile_stays_deleted(qwen):
    path = put(qwen / "a.md", note(kind='"user"'))
    planned = plan(qwen)[0]
    path.unlink()
    with pytest.raises(FileNotFoundError):
        rewrite.apply(planned)
    assert os.listdir(qwen) == []


def test_a_full_disk_loses_nothing(qwen):
    isolation.mount("tmpfs", str(qwen), "tmpfs", options="size=8k")
    files = {"a.md": note(kind='"user"'), "MEMORY.md": "# Mine\n"}
    for name, text in files.items():
        put(qwen / name, text)
    done = run("heimdall-guard", "fix", "--apply")
    assert done.returncode == 1 and "No space left" in done.stderr
    assert {path.name: path.read_text() for path in qwen.iterdir()} == files


def test_copies_at_once_agree(qwen):
    for number in range(20):
        put(qwen / f"{number}.md", note(kind='"user"'))
    command = [script("heimdall-guard"), "fix", "--apply"]
    copies = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [copy.wait() for copy in copies] == [0] * 3
    assert codes(qwen) == set() and len(os.listdir(qwen)) == 21


LINES = st.sampled_from(
    [
        *("name: n", "Name: n", "name:", "  name: n", "description: d: e", "DESCRIPTION: >", "  more", "# remark", ""),
        *("type: user", "type: 'user' # c", "Type: User", "type:", "type: idea", "metadata:", "  type: user"),
    ]
)
NOTES = st.tuples(st.sampled_from(["", "\ufeff", "\n"]), st.lists(LINES, max_size=6), st.sampled_from(["\n", "\r\n"]))


@given(st.lists(NOTES, min_size=1, max_size=3), st.binary(max_size=20), st.text("a\n\r`[]()<!->", max_size=20))
def test_fix_keeps_its_word_and_every_byte(tmp_path, notes, body, prose):
    folder = Path(tempfile.mkdtemp(dir=tmp_path)) / ".qwen/memory"
    for number, (opening, lines, ending) in enumerate(notes):
        put(folder / f"{number}.md", (opening + ending.join(["---", *lines, "---", ""])).encode() + body)
    put(folder / "MEMORY.md", prose)
    root = Root(str(folder), "qwen")
    before, promised = audit(root), audit(root, fixes.outcome(plan(folder)))
    fix(folder)
    assert audit(root) == promised and plan(folder) == []
    assert {(f.path, f.code) for f in promised.findings} <= {(f.path, f.code) for f in before.findings}
    assert "unindexed" not in codes(folder)
    assert all((folder / f"{number}.md").read_bytes().endswith(b"\n" + body) for number in range(len(notes)))
    index = (folder / "MEMORY.md").read_bytes().decode()
    assert index.startswith(prose) and write(folder / "MEMORY.md", index) is None
