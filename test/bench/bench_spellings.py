"""Other spellings of a call, against the usual one."""

import json
import subprocess
from pathlib import Path

from harness import medians_ms, report, script

from support import payloads
from support.spellings import SPELLINGS

subprocess.run(["git", "init", "-qb", "main"], check=True)
payload = json.dumps(payloads.load("claude", "PreToolUse-Write", Path.home(), Path.cwd())).encode()
for usual, calls in SPELLINGS.items():
    times = medians_ms({call: [script(call.split()[0]), *call.split()[1:]] for call in calls}, 15, payload)
    slowest = max(calls[1:], key=times.get)
    detail = f"{times[slowest]:.1f} ms against {times[usual]:.1f} ms: {slowest.partition(' ')[2]}"
    report(f"slowest spelling of {usual}", times[slowest] / times[usual], at_most=1.6, detail=detail)
