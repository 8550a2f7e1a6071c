import errno
import fcntl
import os
import time

import pytest

from heimdall.base.locks import FolderLock, is_locked


def is_taken(folder):
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return is_locked(descriptor)
    finally:
        os.close(descriptor)


def test_a_folder_is_locked_for_the_block_and_a_second_caller_gives_up(tmp_path):
    with FolderLock(str(tmp_path)) as has_it:
        assert has_it and is_taken(tmp_path)
        began, descriptors = time.monotonic(), os.listdir("/dev/fd")
        with pytest.raises(BlockingIOError), FolderLock(str(tmp_path), 0.05):
            pass
        assert time.monotonic() - began >= 0.05 and os.listdir("/dev/fd") == descriptors
    assert not is_taken(tmp_path)


def test_a_link_is_refused_only_if_asked(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    with FolderLock(f"{tmp_path}/link"):
        assert is_taken(tmp_path)
    with pytest.raises(OSError), FolderLock(f"{tmp_path}/link", follows_link=False):
        pass


def test_the_block_runs_on_a_file_system_without_locks(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with FolderLock(str(tmp_path)) as has_it:
        assert not has_it
