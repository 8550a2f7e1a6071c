"""The named pipe, within what macOS allows."""

import os
import select
import sys
import threading

import pytest

from heimdall.watcher import channel
from support.commands import run_argv


@pytest.fixture
def pipe():
    os.makedirs(os.path.dirname(path := channel.pipe_path()))
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)


def test_on_macos_a_message_fits_the_pipe(pipe):
    code = """import heimdall.system; heimdall.system.IS_MACOS = True
from heimdall.watcher.channel import Announcement, tell
tell(Announcement(command="make", parts=[["x" * 9000]]), may_start=False)"""
    run_argv([sys.executable, "-c", code])
    message = os.read(pipe, 1 << 16)
    os.close(pipe)
    assert len(message) <= 8192 and channel.decode(message.strip()).command == "make"


def test_a_dismissal_waits_for_the_watcher_without_poll(pipe, monkeypatch):
    heard = []

    def leave():
        heard.append(os.read(pipe, 100))
        os.close(pipe)

    monkeypatch.delattr(select, "poll")
    threading.Thread(target=leave, daemon=True).start()
    channel.dismiss_all()
    assert channel.LEAVE in heard[0] and not channel.is_watched(channel.pipe_path())
