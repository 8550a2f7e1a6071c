import json
import os
import pickle
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heimdall.base import fastjson
from heimdall.base.files import program_on_path, read_bytes, write_atomically
from heimdall.base.git_files import is_tracked
from heimdall.base.project import project_root
from heimdall.base.text import printable, shell_join
from heimdall.system.disks import Volume
from support.garbage import git, repository, worktree, write

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
DOCUMENTS = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(DOCUMENTS)
def test_fastjson_agrees_with_json(document):
    assert fastjson.dumps(document) == json.dumps(document, separators=(",", ":"))
    assert fastjson.loads("\ufeff" + json.dumps(document, indent=1) + "\r\n") == document


@pytest.mark.parametrize("text", ["", "{", "[1,]", "1 2", "[" * 100_000, b"\xff"], ids=len)
def test_bad_json_is_a_value_error(text):
    with pytest.raises(ValueError):
        fastjson.loads(text)


@given(st.binary())
def test_printable_text_has_no_control_character_and_encodes(raw):
    shown = printable(os.fsdecode(raw)).encode().decode()
    assert not any(char < " " or "\x7f" <= char <= "\x9f" for char in shown)


@settings(max_examples=40)
@given(st.binary().filter(lambda raw: b"\0" not in raw))
def test_a_quoted_word_reaches_the_command_unchanged(raw):
    line = shell_join("printf", "%s", os.fsdecode(raw))
    assert printable(line) == line and subprocess.check_output(["bash", "-c", line]) == raw


def test_a_record_is_a_named_tuple():
    volume = Volume("/", used_pct=5)
    assert volume == ("/", None, None, 5, None) == pickle.loads(pickle.dumps(volume))
    assert volume._replace(used_pct=7).fullest_pct == 7
    for misuse in (lambda: Volume(), lambda: Volume("/", path="/"), lambda: Volume("/", nope=1)):
        with pytest.raises(TypeError):
            misuse()
    with pytest.raises(AttributeError):
        volume.path = "/x"


def test_reading_refuses_a_fifo_and_an_oversize_file(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path in (tmp_path / "fifo", write(tmp_path / "large", "12345")):
        with pytest.raises(OSError):
            read_bytes(str(path), 4)


def test_an_atomic_write_follows_a_link_and_keeps_the_mode(tmp_path):
    write(tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    write_atomically(str(tmp_path / "link"), b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


def test_linked_worktrees_share_the_project_root(tmp_path):
    repo = repository(tmp_path / "repo")
    assert project_root(str(worktree(repo) / "src")) == project_root(str(repo)) == str(repo)


def test_a_folder_on_the_path_is_no_program(tmp_path, monkeypatch):
    (tmp_path / "first/notify-send").mkdir(parents=True)
    program = write(tmp_path / "second/notify-send", "")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/first:{tmp_path}/second")
    assert program_on_path("notify-send") == str(program)


def test_a_projects_own_file_called_git_is_not_run(tmp_path, monkeypatch):
    repo = repository(tmp_path / "repo")
    git(repo, "update-index", "--index-version", "4")  # Only git can read this one.
    write(repo / "git", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.chdir(repo)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    assert is_tracked(str(repo / "app.py")) and not is_tracked(str(repo / "git"))
