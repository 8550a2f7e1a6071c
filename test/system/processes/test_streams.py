import os
import socket
import subprocess

import pytest

from heimdall.system.processes.streams import (
    CHANNEL,
    NOTHING,
    holder_of_far_end,
    parse_lsof,
    read_streams,
    streams_from_lsof,
)


@pytest.mark.isolated
@pytest.mark.parametrize(
    "make", [os.pipe, lambda: [end.detach() for end in socket.socketpair()]], ids=["pipe", "socket"]
)
def test_a_closed_far_end_is_seen_and_nothing_is_read(make):
    near, far = make()
    child = subprocess.Popen(["sleep", "60"], stdin=near)
    os.write(far, b"request")
    streams = read_streams(child.pid)
    assert streams.is_input_closed is False and holder_of_far_end(streams, [child.pid, os.getpid()]) == os.getpid()
    os.close(far)
    assert read_streams(child.pid).is_input_closed and os.read(near, 99) == b"request"


@pytest.mark.isolated
def test_a_client_that_is_silent_or_may_yet_come_is_not_gone():
    near, far = socket.socketpair()
    far.shutdown(socket.SHUT_WR)
    os.mkfifo("fifo")
    listener, unaccepted = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    listener.bind("socket"), listener.listen(), unaccepted.connect("socket")
    for stdin in (near, unaccepted, os.open("fifo", os.O_RDONLY | os.O_NONBLOCK), subprocess.DEVNULL):
        assert not read_streams(subprocess.Popen(["sleep", "60"], stdin=stdin).pid).is_input_closed


@pytest.mark.parametrize(
    ("stdin", "kind", "is_closed"),
    [
        ("tPIPE\0n->0x1f2e", CHANNEL, False),
        ("tPIPE\0n", CHANNEL, True),
        ("tPIPE", CHANNEL, False),
        ("tunix\0n->0x1f2e", CHANNEL, False),
        ("tunix\0n->(none)", CHANNEL, True),
        ("tCHR\0n/dev/null", NOTHING, False),
    ],
)
def test_on_macos_lsof_says(stdin, kind, is_closed):
    streams = streams_from_lsof(parse_lsof(f"p7\0\nfcwd\0tDIR\0n/\0\nf0\0{stdin}\0\nf1\0tPIPE\0n\0\n"))
    assert (streams.kinds[:2], streams.is_input_closed) == ((kind, CHANNEL), is_closed)
