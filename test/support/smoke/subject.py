"""subject.py LIFELINE [TRAIT...]: a process to read, pause and end. It ends when the descriptor LIFELINE closes."""

import fcntl
import json
import os
import signal
import sys
import termios

HELD_BYTES = 48 << 20


def main(lifeline, traits):
    kept = []
    signal.signal(signal.SIGTERM, signal.SIG_IGN if "stubborn" in traits else signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    if "large" in traits:
        kept.append(os.urandom(HELD_BYTES))  # macOS would compress a pattern.
    if "holding" in traits:
        kept.append(os.open("held file", os.O_CREAT | os.O_WRONLY, 0o600))
    if "listening" in traits:
        import socket

        kept.append(socket.create_server(("127.0.0.1", 0)))
    if "terminal" in traits:
        fcntl.ioctl(os.openpty()[1], termios.TIOCSCTTY, 0)
    if "orphan" in traits and os.fork():
        os._exit(0)
    print(json.dumps({"pid": os.getpid()}), flush=True)
    if "host" in traits:
        run_hooks()
    os.read(lifeline, 1)


def run_hooks():
    """A line of input is a command and its payload."""
    import subprocess

    for line in sys.stdin:
        argv, payload = json.loads(line)
        done = subprocess.run(argv, input=json.dumps(payload), capture_output=True, text=True)
        print(json.dumps([done.returncode, done.stdout, done.stderr]), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
