"""grower.py MB MB_PER_SECOND HOLD_SECONDS [WORKERS]: a job that grows steadily, holds its memory and ends."""

import os
import sys
import time

megabytes, rate, hold = map(float, sys.argv[1:4])
workers = int(sys.argv[4]) if len(sys.argv) > 4 and sys.argv[4].isdigit() else 0


def grow(megabytes, rate):
    held, due = [], time.monotonic()
    while len(held) * 2 < megabytes:
        held.append(b"x" * (2 << 20))
        # It does not catch up after a pause.
        due = max(due + 2 / rate, time.monotonic() - 0.02)
        time.sleep(max(due - time.monotonic(), 0))
    time.sleep(hold)


if not workers:
    grow(megabytes, rate)
for _ in range(workers):
    if not os.fork():
        os.setsid()
        grow(megabytes / workers, rate / workers)
        os._exit(0)
sys.exit(max((os.wait()[1] != 0 for _ in range(workers)), default=0))
